"""`manifest.json`."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.programs import LinkedProgram
from vkgen.emit.signatures import manifest_entry
from vkgen.spirv.interface import to_json
from vkgen.spirv.requirements import Requirements

FORMAT = 1
NAME = "manifest.json"
_WIDTH = 120


class ManifestRows(NamedTuple):
    """What a family gives to the manifest, as JSON text."""

    family: str
    interfaces: list[str]
    variants: dict[str, str]  # by name


def spirv_path(shader: BuiltVariant) -> str:
    return f"spirv/{shader.variant.name}.spv"


def family_rows(
    built: BuiltFamily, grid_functions: Mapping[str, str], taken: set[str]
) -> tuple[ManifestRows, set[str]]:
    """`grid_functions` gives the C name of each variant's grid rule. Also gives the interface names that it tried."""
    interfaces, tried = [], set()
    names: dict[str, str] = {}
    for (interface, grid), name, shaders in built.interfaces:
        while name in taken:  # the family `a_b`, and the family `a` with a value `b`
            tried.add(name)
            name += "_"
        tried.add(name)
        taken.add(name)
        function = grid_functions.get(shaders[0].variant.name)
        interfaces.append(_row(name, to_json(interface) | {"grid": list(grid) or None, "grid_function": function}, 4))
        names |= {shader.variant.name: name for shader in shaders}
    variants = {shader.variant.name: _variant(shader, names[shader.variant.name]) for shader in built.shaders}
    return ManifestRows(_row(built.family.name, manifest_entry(built.family), 4), interfaces, variants), tried


def program_rows(programs: Iterable[LinkedProgram]) -> list[str]:
    return [_row(program.name, program.to_json(), 4) for program in programs]


def manifest(
    families: Sequence[ManifestRows],
    programs: Sequence[str],
    prefix: str,
    compiler: Mapping[str, str],
    debug: bool,
    files: Iterable[str],
) -> bytes:
    """`files` are the other committed files."""
    settings = {"format": FORMAT, "prefix": prefix, "compiler": compiler, "debug": debug}
    pieces = [
        "{\n",
        *(f"  {_row(key, value, 2)},\n" for key, value in settings.items()),
    ]  # joined once, being megabytes
    pieces += _mapping("families", [each.family for each in families])
    pieces += _mapping("interfaces", [row for each in families for row in each.interfaces])
    pieces += _mapping("programs", programs) if programs else []
    pieces += ['  "files": [\n', *_lines(map(json.dumps, files)), "\n  ],\n"]
    pieces += ['  "variants": [\n', *_lines(row for each in families for row in each.variants.values()), "\n  ]\n}\n"]
    return "".join(pieces).encode()


def _mapping(key: str, rows: Sequence[str]) -> list[str]:
    if sum(len(row) + 2 for row in rows) + len(key) + 6 < _WIDTH and not any("\n" in row for row in rows):
        return [f'  "{key}": {{{", ".join(rows)}}},\n']
    return [f'  "{key}": {{\n', *_lines(rows), "\n  },\n"]


def _lines(rows: Iterable[str]) -> list[str]:
    return [piece for row in rows for piece in (",\n", "    ", row)][1:]


def _row(key: str, value: Any, indent: int) -> str:
    label = f"{json.dumps(key)}: "
    return label + _layout(value, indent, indent + len(label))


def _variant(shader: BuiltVariant, interface: str) -> str:
    """What changes together shares a line, so an edit to a shader's body is one line of diff per variant."""
    variant, source, module = shader
    lines = [  # names and paths hold nothing that JSON escapes
        f'"name": "{variant.name}", "family": "{variant.family}"',
        f'"axes": {json.dumps(variant.axes)}',
        f'"glsl": "{source.path}", "spirv": "{spirv_path(shader)}"',
        f'"size": {len(module.spirv)}, "sha256": "{module.spirv.sha256}"',
        f'"stage": "{variant.stage}", "entry_point": "main", "target": "{variant.target}", '
        f'"optimize": "{variant.optimize}"',
        f'"interface": {json.dumps(interface)}, {_needs(module.requirements)}',
    ]
    return "{" + ",\n     ".join(lines) + "}"


@functools.cache
def _needs(requirements: Requirements) -> str:
    return json.dumps(to_json(requirements))[1:-1]


def _layout(value: Any, indent: int, column: int) -> str:
    """JSON that stays on one line where it fits, holds nothing nested, or is the binding of a plain array."""
    flat = json.dumps(value)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if column + len(flat) < _WIDTH or not any(isinstance(item, dict | list) for item in items):
        return flat
    if isinstance(value, dict) and "block" in value and flat.count('"offset"') == flat.count('"array": [0'):
        return flat
    inner = indent + 2
    labels = [f"{json.dumps(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    rows = [
        " " * inner + label + _layout(item, inner, inner + len(label))
        for label, item in zip(labels, items, strict=True)
    ]
    return flat[0] + "\n" + ",\n".join(rows) + "\n" + " " * indent + flat[-1]
