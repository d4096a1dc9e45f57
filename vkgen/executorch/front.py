"""The front end for ExecuTorch's templates."""

import copy
import functools
import posixpath
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from vkgen.caching.store import Cache, make_key
from vkgen.errors import Location, ProjectError, Report, fault, suggest
from vkgen.executorch.request import TreeRequest
from vkgen.executorch.tree import Output, Tree, Unit, read
from vkgen.project.inputs import Inputs, display
from vkgen.render import glsl
from vkgen.render.memo import remembered
from vkgen.render.model import Include, Origins, Source
from vkgen.spec.model import Family, Variant
from vkgen.spec.tally import Tally

if TYPE_CHECKING:
    from vkgen.executorch.template import Template

SUBGROUP_SIZE_COMMENT = "// REQUIRED_SUBGROUP_SIZE = "
_WITHOUT_16_BIT_INTEGERS = {
    "#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require": "",
    "u16vec": "ivec",
    "uint16_t": "int",
}


class ExecuTorchFrontEnd:
    def __init__(self, request: TreeRequest, tree: Tree, inputs: Inputs, cache: Cache) -> None:
        self._request, self._tree, self._inputs, self._cache = request, tree, inputs, cache
        self._inputs_of = functools.cache(lambda _template: inputs.branch())
        self._reached_by: dict[str, set[str]] = {}
        self._reach = functools.cache(self._reached_headers)
        self._named_in = functools.cache(lambda path: _header_names(self.headers[path].text))

    @functools.cached_property
    def headers(self) -> dict[str, Include]:
        """Every header, rendered, by its path under the output folder."""
        report, sources = Report(), []
        for unit in self._tree.headers:
            with report.collect():
                sources += self._sources(unit, list(unit.outputs))
        report.raise_if_failed()
        return {source.path: Include(source.text, make_key(source.text)) for source in sources}

    def render(self, family: Family) -> list[Source]:
        # Remembered without their headers, so that an edit to one renders no shader again.
        sources = self._sources(self._tree.shaders[family.name], [each.name for each in family.variants], family)
        folders = _own_and_outer_folders(family.name)
        linked = [Source(path, text, self._reach(folders, *_header_names(text)), folders) for path, text, *_ in sources]
        self._reached_by[family.name] = {path for source in linked for path in source.includes}
        return linked

    def fingerprints(self, family: Family) -> dict[str, str]:
        """Of the files that a family was rendered from, and of those that it includes."""
        own = self._inputs_of(self._tree.shaders[family.name].file).fingerprints
        return own | self.header_fingerprints(self._reached_by.get(family.name, ()))

    def header_fingerprints(self, paths: Collection[str]) -> dict[str, str]:
        units = [unit for unit in self._tree.headers if any(each.path in paths for each in unit.outputs.values())]
        return {name: digest for unit in units for name, digest in self._inputs_of(unit.file).fingerprints.items()}

    def expansion(self, family: Family, variant: Variant) -> str:
        """The variant's GLSL, even if a header has a fault."""
        return self._sources(self._tree.shaders[family.name], [variant.name])[0].text

    def origins(self, family: Family, variant: Variant, path: str) -> Origins:
        from vkgen.executorch.helpers import variables

        units = [self._tree.shaders[family.name], *self._tree.headers]
        unit, output = next((unit, each) for unit in units for each in unit.outputs.values() if each.path == path)
        file = display(unit.file)
        lines = self._template(unit, self._inputs).trace(variables(_own_copy(output.params)))
        return [(Location(file, line),) for line in [0] * bool(_subgroup_size_line(output, file)) + lines + [0]]

    def why_missing(self, family: Family, variant: Variant, header: str, wanted_at: Location) -> ProjectError | None:
        return fault(f"cannot find '{header}'{suggest(header, self.headers)}", wanted_at)

    def _sources(self, unit: Unit, names: list[str], family: Family | None = None) -> list[Source]:
        outputs = [unit.outputs[name] for name in names]
        description = repr((str(unit.file), self._request.replace_u16vecn, outputs))
        inputs = self._inputs_of(unit.file)
        return remembered(self._cache, description, inputs, lambda own: self._render(unit, outputs, family, own))

    def _render(self, unit: Unit, outputs: list[Output], family: Family | None, inputs: Inputs) -> list[Source]:
        from vkgen.executorch.helpers import variables

        template, file = self._template(unit, inputs), display(unit.file)
        if not template.is_pure:
            inputs.distrust()
        sources, faults = [], Tally([family] if family else [])
        for index, output in enumerate(outputs):
            try:
                text = _subgroup_size_line(output, file) + template.render(variables(_own_copy(output.params)))
                sources.append(Source(output.path, text, {}))
            except ProjectError as error:
                if not family:
                    raise
                faults.add(family.variants[index], error.diagnostics)
        if diagnostics := faults.diagnostics():
            raise ProjectError(*diagnostics)
        return sources

    def _template(self, unit: Unit, inputs: Inputs) -> "Template":
        text = read(unit.file, inputs)
        if self._request.replace_u16vecn and "codegen-nosub" not in text:
            for old, new in _WITHOUT_16_BIT_INTEGERS.items():
                text = text.replace(old, new)
        return _compiled(text, display(unit.file))

    def _reached_headers(self, folders: tuple[str, ...], *names: str) -> dict[str, Include]:
        """Every header that the compiler could take for these names, and for the names in those."""
        reached: dict[str, Include] = {}
        wanted = [(folders[0], name) for name in names]
        for beside, name in wanted:
            for path in {posixpath.normpath(posixpath.join(folder, name)) for folder in {beside, *folders}}:
                if path in self.headers and path not in reached:
                    reached[path] = self.headers[path]
                    wanted += [(posixpath.dirname(path), inner) for inner in self._named_in(path)]
        return dict(sorted(reached.items()))


@functools.lru_cache(maxsize=16)  # each variant with a message asks for its template again
def _compiled(text: str, file: str) -> "Template":
    from vkgen.executorch.template import Template

    return Template(text, file)


def _header_names(text: str) -> list[str]:
    return [header.name for header in glsl.headers(text)]


def _own_and_outer_folders(path: str) -> tuple[str, ...]:
    parts = path.split("/")
    return tuple("/".join(parts[:depth]) for depth in reversed(range(len(parts))))


def _own_copy(params: Mapping[str, Any]) -> dict[str, Any]:
    """A template may change a list that it is given; the next variant must not see that."""
    return {key: copy.deepcopy(value) if isinstance(value, list | dict) else value for key, value in params.items()}


def _subgroup_size_line(output: Output, file: str) -> str:
    given = output.params.get("SUBGROUP_SIZE")
    try:
        size = 0 if given is None else int(given)
    except (TypeError, ValueError, OverflowError):
        raise fault(f"SUBGROUP_SIZE must be an integer, not {given!r}", Location(file)) from None
    return f"{SUBGROUP_SIZE_COMMENT}{size}\n" if size > 0 else ""
