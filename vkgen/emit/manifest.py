"""`manifest.json`."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.programs import LinkedProgram
from vkgen.emit.signatures import manifest_entry
from vkgen.spirv.interface import to_json

FORMAT = 1
NAME = "manifest.json"
_WIDTH = 120


def spirv_path(shader: BuiltVariant) -> str:
    return f"spirv/{shader.variant.name}.spv"


def manifest(
    built: Sequence[BuiltFamily],
    prefix: str,
    compiler: Mapping[str, str],
    debug: bool,
    grid_functions: Mapping[str, str],
    files: Sequence[str],
    programs: Sequence[LinkedProgram],
) -> bytes:
    """`grid_functions` gives the C name of each variant's grid rule. `files` are the other committed files."""
    interfaces: dict[str, Any] = {}
    variants = []
    for each in built:
        names: dict[str, str] = {}
        for (interface, grid), name, shaders in each.interfaces:
            while name in interfaces:  # the family `a_b`, and the family `a` with a value `b`
                name += "_"
            function = grid_functions.get(shaders[0].variant.name)
            interfaces[name] = to_json(interface) | {"grid": list(grid) or None, "grid_function": function}
            names |= {shader.variant.name: name for shader in shaders}
        variants += [_variant(shader, names[shader.variant.name]) for shader in each.shaders]
    document = {
        "format": FORMAT,
        "prefix": prefix,
        "compiler": compiler,
        "debug": debug,
        "families": {each.family.name: manifest_entry(each.family) for each in built},
        "interfaces": interfaces,
    }
    if programs:
        document["programs"] = {program.name: program.to_json() for program in programs}
    sections = [f'  "{key}": {_layout(value, 2, len(key) + 6)}' for key, value in document.items()]
    sections.append('  "files": [\n' + ",\n".join(f"    {json.dumps(name)}" for name in files) + "\n  ]")
    sections.append('  "variants": [\n' + ",\n".join(variants) + "\n  ]")
    return ("{\n" + ",\n".join(sections) + "\n}\n").encode()


def with_modules(text: bytes, shaders: Sequence[BuiltVariant]) -> bytes:
    """A manifest as `manifest` wrote it, with the sizes and digests of these variants, which come in its order."""
    copied = text.index(b'\n  "variants": [\n')
    pieces = [text[:copied]]
    for shader in shaders:
        path = text.index(f'"spirv": {json.dumps(spirv_path(shader))},\n'.encode(), copied)
        start = text.index(b'"size"', text.index(b"\n", path))
        pieces += [text[copied:start], json.dumps(_module_line(shader))[1:-1].encode()]
        copied = text.index(b",\n", start)
    return b"".join([*pieces, text[copied:]])


def _module_line(shader: BuiltVariant) -> dict[str, Any]:
    return {"size": len(shader.module.spirv), "sha256": shader.module.spirv.sha256}


def _variant(shader: BuiltVariant, interface: str) -> str:
    """What changes together shares a line, so an edit to a shader's body is one line of diff per variant."""
    variant, source, module = shader
    lines: list[dict[str, Any]] = [
        {"name": variant.name, "family": variant.family},
        {"axes": variant.axes},
        {"glsl": source.path, "spirv": spirv_path(shader)},
        _module_line(shader),
        {"stage": variant.stage, "entry_point": "main", "target": variant.target, "optimize": variant.optimize},
        {"interface": interface, **to_json(module.requirements)},
    ]
    return "    {" + ",\n     ".join(json.dumps(line)[1:-1] for line in lines) + "}"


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
