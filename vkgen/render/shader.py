"""Makes one variant's GLSL: the template's text, with a banner, extensions and defines."""

import difflib
import functools
import re

from vkgen.errors import Location, ProjectError
from vkgen.project.inputs import display
from vkgen.render.banner import banner
from vkgen.render.finder import File, Finder
from vkgen.render.includes import Includes
from vkgen.render.jinja import Templates, TracingTemplates
from vkgen.render.model import Origins, Source
from vkgen.render.tidy import tidy
from vkgen.spec.defines import resolve
from vkgen.spec.model import Family, Variant
from vkgen.spec.variables import Variables

DEFAULT_VERSION = "#version 450"
_VERSION = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*+#[ \t]*version[^\n]*", re.DOTALL)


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
        self._includes = Includes(finder)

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
        file = self._includes.files[path]
        # The banner is line 0 of the file: the file as a whole.
        return [(Location(display(file.path), line),) for line in range(file.text.count("\n") + 2)]

    def _file(self, variant: Variant) -> File:
        return self._find(variant.template)

    def _is_jinja(self, variant: Variant) -> bool:
        return variant.template.text.endswith(".j2")

    def _path(self, variant: Variant) -> str:
        return f"glsl/{variant.family}/{variant.name}.{variant.stage}"

    def _print(self, variant: Variant, templates: Templates) -> str:
        variables = self._variables.of(variant.axes)
        templates.use(self._finder)
        templates.start(variables)
        file = self._file(variant)
        return templates.run(file, variables) if self._is_jinja(variant) else file.text

    def _assemble(self, variant: Variant, printed: list[str]) -> list[_Line]:
        """Must follow `_print`, whose helpers have gathered the extensions."""
        body: list[_Line] = [*(tidy(printed) if self._is_jinja(variant) else enumerate(printed))]
        while body and not body[-1][1].strip():
            body.pop()
        if version := _VERSION.match("\n".join([text for _, text in body])):
            split = version[0].count("\n") + 1
            head, body = body[:split], body[split:]
        else:
            head = [(None, DEFAULT_VERSION)]

        header: list[_Line] = [(None, self._banner(self._file(variant).path))]
        if variant.axes:
            header.append((None, "// " + " ".join(f"{axis}={text}" for axis, text in variant.axes.items())))
        # In an ES shader not even a comment may come before #version.
        head = [*head, *header] if head[-1][1].split()[-1] == "es" else [*header, (None, ""), *head]

        defines: list[_Line] = []
        given = self._family.defines_of(variant)
        run = functools.partial(
            self._templates.run_snippet, variables=self._variables.of(variant.axes) if given else {}
        )
        for macro, (value, location) in resolve(given, run).items():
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
