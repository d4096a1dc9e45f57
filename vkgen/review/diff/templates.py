"""The way back from a snapshot's GLSL to the files that the user wrote."""

import functools
from collections.abc import Mapping
from typing import Any

from vkgen.errors import ProjectError
from vkgen.project.inputs import display
from vkgen.render.model import Origins
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.project import Project


class Templates:
    def __init__(self, project: Project, front: NativeFrontEnd) -> None:
        self._project, self._front = project, front
        self._families = {family.name: family for family in project.families}
        self._variants = {variant.name: variant for variant in project.variants()}
        self.origins = functools.lru_cache(maxsize=256)(self._origins)

    def _origins(self, name: str, text: str) -> Origins | None:
        """None unless the templates give this very text, as they need not where the output was committed stale."""
        if not (variant := self._variants.get(name)):
            return None
        family, root = self._families[variant.family], f"{display(self._project.root)}/"
        try:
            if self._front.expansion(family, variant) != text:
                return None
            origins = self._front.origins(family, variant, f"glsl/{family.name}/{name}.{variant.stage}")
        except ProjectError:
            return None
        return [tuple(at._replace(file=at.file.removeprefix(root)) for at in each) for each in origins]

    def params(self, family: str, axis: str, value: str) -> Mapping[str, Any]:
        try:
            return self._families[family].axes[axis].values[value].params
        except KeyError:
            return {}

    def source_text(self, file: str) -> str | None:
        return self._project.inputs.read(self._project.root / file)
