"""The front end for vkgen's own projects."""

import functools
from typing import TYPE_CHECKING

from vkgen.caching.store import Cache
from vkgen.errors import ProjectError, fault
from vkgen.project.inputs import Inputs
from vkgen.render.finder import Finder
from vkgen.render.memo import remembered
from vkgen.render.model import Origins, Source
from vkgen.spec.model import Family, Variant
from vkgen.spec.project import Project
from vkgen.spec.tally import Tally

if TYPE_CHECKING:  # Jinja is imported only when something has to be rendered
    from vkgen.render.jinja import Templates, TracingTemplates
    from vkgen.render.shader import FamilyRenderer

MOST_CHARACTERS = 250_000_000  # over all of a family's variants


class NativeFrontEnd:
    def __init__(self, project: Project, cache: Cache) -> None:
        self._project, self._cache = project, cache
        self._renderers: dict[str, FamilyRenderer] = {}

    def render(self, family: Family) -> list[Source]:
        project = self._project
        axes = [
            (name, [(each.text, each.params) for each in axis.values.values()]) for name, axis in family.axes.items()
        ]
        variants = [(variant.name, variant.axes) for variant in family.variants]
        defines = {macro: value.text for macro, value in family.defines.items()}
        places = project.root, project.settings.include_paths, family.root
        description = repr(
            (places, family.name, family.template.text, family.stage, axes, family.params, defines, variants)
        )
        return remembered(self._cache, description, project.inputs, lambda inputs: self._render(family, inputs))

    def origins(self, family: Family, variant: Variant, path: str) -> Origins:
        return self._renderer(family).origins(variant, path, self._tracer)

    def expansion(self, family: Family, variant: Variant) -> str:
        """The variant's GLSL, even if a file that it includes is missing."""
        renderer = self._renderer(family)
        try:
            return renderer.source(variant).text
        except ProjectError:
            return renderer.text(variant)

    def _renderer(self, family: Family) -> "FamilyRenderer":
        if family.name not in self._renderers:
            self._renderers[family.name] = self._new_renderer(family, self._project.inputs)
        return self._renderers[family.name]

    def _new_renderer(self, family: Family, inputs: Inputs) -> "FamilyRenderer":
        from vkgen.render.shader import FamilyRenderer

        return FamilyRenderer(family, Finder(self._project, inputs), self._templates)

    def _render(self, family: Family, inputs: Inputs) -> list[Source]:
        from vkgen.render.jinja import FamilyError

        renderer = self._new_renderer(family, inputs)
        sources, characters = [], 0
        faults = Tally([family])
        for variant in family.variants:
            try:
                sources.append(renderer.source(variant))
                characters += len(sources[-1].text)
            except FamilyError:
                raise
            except ProjectError as error:
                faults.add(variant, error.diagnostics)
            if characters > MOST_CHARACTERS:
                raise fault(f"the family's GLSL passes the limit of {MOST_CHARACTERS:,} characters", family.location)
        if diagnostics := faults.diagnostics():
            raise ProjectError(*diagnostics)
        return sources

    @functools.cached_property
    def _templates(self) -> "Templates":
        from vkgen.render.jinja import Templates

        return Templates()

    @functools.cached_property
    def _tracer(self) -> "TracingTemplates":
        from vkgen.render.jinja import TracingTemplates

        return TracingTemplates()
