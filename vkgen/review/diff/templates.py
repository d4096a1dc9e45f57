"""The way back from a snapshot's GLSL to the files that the user wrote."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vkgen.errors import Location, ProjectError
from vkgen.project.inputs import relative
from vkgen.render.model import Origins
from vkgen.render.native import NativeFrontEnd
from vkgen.spec import document
from vkgen.spec.project import Project
from vkgen.spec.search import LIBRARY_NAME, LIBRARY_TEMPLATES


class Templates:
    def __init__(self, project: Project, front: NativeFrontEnd) -> None:
        self._project, self._front = project, front
        self._families = {family.name: family for family in project.families}
        self._variants = {variant.name: variant for variant in project.variants()}
        self._name = functools.cache(self._shown_name)
        self.origins = functools.lru_cache(maxsize=256)(self._origins)

    def _origins(self, name: str, text: str) -> Origins | None:
        """None unless the templates give this very text, as they need not where the output was committed stale."""
        if not (variant := self._variants.get(name)):
            return None
        family = self._families[variant.family]
        try:
            if self._front.expansion(family, variant) != text:
                return None
            origins = self._front.origins(family, variant, f"glsl/{family.name}/{name}.{variant.stage}")
        except ProjectError:
            return None
        return [tuple(at._replace(file=self._name(at.file)) for at in each) for each in origins]

    def _shown_name(self, file: str) -> str:
        """The same on both sides of a diff, and on every machine."""
        path, root = Path(os.path.abspath(file)), self._project.root
        if path.is_relative_to(LIBRARY_TEMPLATES) and root != LIBRARY_TEMPLATES.parent:
            return LIBRARY_NAME + relative(path, LIBRARY_TEMPLATES)
        return relative(path, root)

    def parameter_lines(self, name: str) -> Iterator[tuple[str, Location]]:
        """Each line of each of a variant's parameters, with the place in a variant file where it was typed."""
        variant = self._variants[name]
        family = self._families[variant.family]
        mappings = [family.axes[axis].values[text].node for axis, text in variant.axes.items()]
        for mapping in filter(None, [*mappings, family.node.entries.get("params")]):
            for scalar in _scalars(mapping):
                file, first = self._name(scalar.location.file), scalar.location.line
                typed = (self.source_text(file) or "").split("\n")
                for text in filter(None, map(str.strip, scalar.text.split("\n"))):
                    # A block scalar's lines follow its first; one with escapes is not found, and goes by that.
                    line = next((at for at, each in enumerate(typed[first - 1 :], first) if text in each), first)
                    yield text, Location(file, line)

    def has_formula(self, name: str) -> bool:
        return self._families[self._variants[name].family].fusion is not None

    def params(self, family: str, axis: str, value: str) -> Mapping[str, Any]:
        try:
            return self._families[family].axes[axis].values[value].params
        except KeyError:
            return {}

    def source_text(self, file: str) -> str | None:
        with contextlib.suppress(ProjectError):
            return self._project.inputs.read(Path(os.path.normpath(self._project.root / file)))
        return None


def _scalars(node: document.Node) -> Iterator[document.Scalar]:
    if isinstance(node, document.Scalar):
        yield node
    else:
        for inner in node.entries.values() if isinstance(node, document.Mapping) else document.as_list(node):
            yield from _scalars(inner)
