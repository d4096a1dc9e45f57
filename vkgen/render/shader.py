"""Makes one variant's GLSL: the template's text, with a banner, extensions and defines."""

import contextlib
import difflib
import functools

from vkgen.errors import Location, ProjectError
from vkgen.project.inputs import display
from vkgen.render import glsl
from vkgen.render.banner import banner
from vkgen.render.finder import File, Finder
from vkgen.render.includes import Includes
from vkgen.render.jinja import Templates, TracingTemplates
from vkgen.render.model import Origins, Source
from vkgen.render.tidy import tidy
from vkgen.spec.defines import resolve
from vkgen.spec.model import Family, Variant
from vkgen.spec.variables import Variables

DEFAULT_VERSION = "450"


# Text, after its origin: the index of a line that the template printed, a place in the variant file, or vkgen itself.
_Line = tuple[int | Location | None, str]


class FamilyRenderer:
    def __init__(self, family: Family, finder: Finder, templates: Templates) -> None:
        self._family, self._finder, self._templates = family, finder, templates
        self._find = functools.cache(functools.partial(finder.family_file, family))
        self._banner = functools.cache(lambda path: banner(finder.shown_name(path)))
        for name in (*family.templates, *family.prelude):  # a missing file is the family's fault, and no variant's
            self._find(name)
        self._variables = Variables(family)
        self._blocks = family.code.visible_blocks() if family.code else {}
        self._includes = Includes(finder)
        self._counts_lines = functools.cache(self._uses_line_macro)

    def source(self, variant: Variant) -> Source:
        text = self.text(variant)

        def locate(line: int) -> Location:
            return self._shader_origins(variant, TracingTemplates())[line - 1][0]

        return Source(self._path(variant), *self._includes.link(text, self._file(variant).path, locate))

    def text(self, variant: Variant) -> str:
        """The GLSL with its `#include` lines as typed."""
        lines = self._assemble(variant, self._print(variant, self._templates).split("\n"))
        return "\n".join([line[1] for line in lines]) + "\n"

    def origins(self, variant: Variant, path: str, tracer: TracingTemplates) -> Origins:
        if path == self._path(variant):
            return self._shader_origins(variant, tracer)
        self.source(variant)
        return self._includes.origins(path)

    def why_missing(self, variant: Variant, header: str, wanted_at: Location) -> ProjectError | None:
        self.source(variant)
        return self._includes.why_missing(header, wanted_at)

    def _uses_line_macro(self, file: File) -> bool:
        texts = [file.text]
        with contextlib.suppress(ProjectError):  # `source` reports it
            _, includes = self._includes.link(file.text, file.path, lambda _line: self._family.location)
            texts += [include.text for include in includes.values()]
        return any("__LINE__" in text for text in texts)

    def _file(self, variant: Variant) -> File:
        return self._find(variant.template)

    def _is_jinja(self, variant: Variant) -> bool:
        return variant.template.text.endswith(".j2")

    def _path(self, variant: Variant) -> str:
        return f"glsl/{variant.family}/{variant.name}.{variant.stage}"

    def _print(self, variant: Variant, templates: Templates) -> str:
        variables = self._variables.of(variant.axes)
        if self._family.fusion:
            from vkgen.render.fused import fused_variables  # most projects need no formula's writer

            variables["fused"] = fused_variables(self._family, variant.axes)
        templates.use(self._finder)
        templates.start(variables)
        templates.helpers.blocks = self._blocks
        file = self._file(variant)
        return templates.run(file, variables) if self._is_jinja(variant) else file.text

    def _assemble(self, variant: Variant, printed: list[str]) -> list[_Line]:
        """Must follow `_print`, whose helpers have gathered the extensions."""
        body: list[_Line] = [*(tidy(printed) if self._is_jinja(variant) else enumerate(printed))]
        while body and not body[-1][1].strip():
            body.pop()
        split, version = _find_version("\n".join([text for _, text in body]))
        head, body = body[:split] or [(None, f"#version {version}")], body[split:]

        header: list[_Line] = [(None, self._banner(self._file(variant).path))]
        if variant.axes:
            header.append((None, "// " + " ".join(f"{axis}={text}" for axis, text in variant.axes.items())))
        # In an ES shader not even a comment may come before #version.
        head = [*head, *header] if version.endswith("es") else [*header, (None, ""), *head]

        defines: list[_Line] = []
        given = self._family.defines_of(variant)
        run = functools.partial(
            self._templates.run_snippet, variables=self._variables.of(variant.axes) if given else {}
        )
        for macro, (value, location) in resolve(given, run).items():
            if "\n" in value:  # a comment would swallow the lines after it
                value = glsl.without_comments(value).strip()
            definition = f"#define {macro} " + " \\\n  ".join(line.rstrip(" \\") for line in value.split("\n"))
            defines += [(location, line.rstrip()) for line in definition.split("\n")]
        defines += [(location, f'#include "{name}"') for name, location in self._family.prelude]
        extensions: list[_Line] = [
            (None, f"#extension {name} : require") for name in self._templates.helpers.extensions
        ]
        for section in (extensions, defines):
            if section:
                head += [(None, ""), *section]
        if (extensions or defines) and body and body[0][1]:
            head.append((None, ""))
        if not self._is_jinja(variant) and self._counts_lines(self._file(variant)):
            head.append((None, f"#line {split + 1}"))  # __LINE__ must not count the lines that vkgen adds
        return head + body

    def _shader_origins(self, variant: Variant, tracer: TracingTemplates) -> Origins:
        whole_file = (Location(display(self._file(variant).path)),)
        printed = self._print(variant, self._templates).split("\n")
        lines = self._assemble(variant, printed)
        if self._is_jinja(variant):
            traced = self._trace(variant, printed, tracer)
        else:
            traced = {index: (Location(whole_file[0].file, index + 1),) for index in range(len(printed))}
        return [
            (origin,) if isinstance(origin, Location) else traced.get(-1 if origin is None else origin) or whole_file
            for origin, _ in lines
        ]

    def _trace(self, variant: Variant, printed: list[str], tracer: TracingTemplates) -> dict[int, tuple[Location, ...]]:
        try:
            lines, origins = tracer.unmark(self._print(variant, tracer))
        except ProjectError:  # a template that examines a macro's text can trip over a marker
            return {}
        if len(lines) == len(printed):
            return dict(enumerate(origins))
        blocks = difflib.SequenceMatcher(None, printed, lines).get_matching_blocks()
        return {index + step: origins[other + step] for index, other, size in blocks for step in range(size)}


def _find_version(text: str) -> tuple[int, str]:
    """How many lines there are up to the end of `#version`, if that comes first; and the version and profile."""
    if not (directive := glsl.version(text)):
        return 0, DEFAULT_VERSION
    is_first = not glsl.without_comments(text[: directive.start]).strip()
    return directive.last_line if is_first else 0, directive.rest
