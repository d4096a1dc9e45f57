"""The front end for vkgen's own projects."""

import functools
from typing import TYPE_CHECKING

from vkgen.caching.store import Cache
from vkgen.errors import Location, ProjectError, fault
from vkgen.project.inputs import Inputs
from vkgen.render.finder import Finder
from vkgen.render.memo import remembered
from vkgen.render.model import Origins, Source
from vkgen.spec.model import Define, Family, Variant
from vkgen.spec.project import Project
from vkgen.spec.tally import Tally

if TYPE_CHECKING:  # Jinja is imported only when something has to be rendered
    from vkgen.render.jinja import Templates, TracingTemplates
    from vkgen.render.shader import FamilyRenderer

MOST_CHARACTERS = 250_000_000  # over all of a family's variants


def _description(family: Family) -> tuple[object, ...]:
    """All that a family's GLSL depends on but files. It has no line numbers, so a new comment renders nothing again."""

    def macros(defines: tuple[Define, ...]) -> list[tuple[str, str | None]]:
        return [(define.name, define.value) for define in defines]

    axes = [
        (name, [(each.text, each.params, macros(each.defines)) for each in axis.values.values()])
        for name, axis in family.axes.items()
    ]
    files = [(name, family.root_of(location)) for name, location in (*family.templates, *family.prelude)]
    variants = [
        (each.name, each.axes, each.template.text, each.stage, macros(each.defines)) for each in family.variants
    ]
    blocks = family.code and family.code.visible_blocks()
    fusion = family.fusion and family.fusion.description
    return (
        family.name,
        family.include_paths,
        files,
        axes,
        blocks,
        fusion,
        family.params,
        macros(family.defines),
        variants,
    )


class NativeFrontEnd:
    def __init__(self, project: Project, cache: Cache) -> None:
        self._project, self._cache = project, cache
        self._renderers: dict[str, FamilyRenderer] = {}

    def render(self, family: Family) -> list[Source]:
        project = self._project
        description = repr((project.root, project.settings.include_paths, _description(family)))
        return remembered(
            self._cache, description, project.inputs_of(family.name), lambda inputs: self._render(family, inputs)
        )

    def origins(self, family: Family, variant: Variant, path: str) -> Origins:
        return self._renderer(family).origins(variant, path, self._tracer)

    def why_missing(self, family: Family, variant: Variant, header: str, wanted_at: Location) -> ProjectError | None:
        return self._renderer(family).why_missing(variant, header, wanted_at)

    def expansion(self, family: Family, variant: Variant) -> str:
        """The variant's GLSL, even if a file that it includes is missing."""
        renderer = self._renderer(family)
        try:
            return renderer.source(variant).text
        except ProjectError:
            return renderer.text(variant)

    def _renderer(self, family: Family) -> "FamilyRenderer":
        if family.name not in self._renderers:
            self._renderers[family.name] = self._new_renderer(family, self._project.inputs_of(family.name))
        return self._renderers[family.name]

    def _new_renderer(self, family: Family, inputs: Inputs) -> "FamilyRenderer":
        from vkgen.render.shader import FamilyRenderer

        return FamilyRenderer(family, Finder(self._project, inputs).preferring(family.include_paths), self._templates)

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
