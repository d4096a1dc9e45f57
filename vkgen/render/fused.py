"""What the template of all formulas is told of one variant."""

import functools
import math
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from vkgen import formula
from vkgen.spec.dtypes import DType
from vkgen.spec.fusion.model import SPLIT_AXIS, Kernel, Uniform, block_name, strategy_block
from vkgen.spec.model import Family

_FROM_BITS = {"float": "uintBitsToFloat({})", "int": "int({})", "uint": "{}", "bool": "{} != 0"}
_TO_BITS = {"float": "floatBitsToUint({})", "int": "uint({})", "uint": "{}", "bool": "uint({})", "double": ""}
_glsl = functools.lru_cache(maxsize=64)(formula.glsl)  # the same in each layout


def fused_variables(family: Family, axes: Mapping[str, str]) -> dict[str, Any]:
    assert family.fusion and family.code
    fusion = family.fusion
    kernel = fusion.kernel(axes)
    outline, parsed = kernel.outline, kernel.formula
    block = family.code.visible_blocks()[block_name(strategy_block(outline.has_rows, axes["storage"] == "buffer"))]
    types = {name: _type(kernel, dtype) for name, dtype in kernel.dtypes.items()}
    tensors = [
        {"name": name, "dtype": dtype, "access": "write" if at < outline.outputs else "read"}
        for at, (name, dtype) in enumerate(kernel.dtypes.items())
    ]
    # A user's names start with a letter.
    counters = [_counter(dim) for dim in outline.indices] + ["0_place"] * outline.reads_position
    outputs = [_output(each, types[str(each["name"])]) for each in tensors[: outline.outputs]]
    inputs = list(kernel.dtypes)[outline.outputs :]
    members = {
        (each.kind if each.kind in ("size", "count") else "scalar", each.value): each for each in fusion.uniforms
    }
    spilled = [each.name for each in block.constants if each.name.startswith("SPILLED_")]

    if parsed:
        code = _glsl(parsed)
        elements = [leaf.value if leaf.op == "input" else _counter(leaf.value) for leaf in parsed.element_leaves]
        uniforms = [members[leaf.op, leaf.value] for leaf in parsed.uniform_leaves]
        stages = [parsed.inputs_of(stage) for stage in parsed.stages]
        last = parsed.inputs_of(parsed.outputs[each["name"]] for each in outputs[: outline.element_outputs])
    else:
        code, elements, stages, last = _wrapped(kernel), inputs, [], []
        uniforms = [members["scalar", name] for name in kernel.types]
    return {
        "comment": _comment(kernel.text),
        "includes": list(code.includes),
        "code": code.text,
        "block": block.name,
        "push_types": {each.member: _push_type(each, kernel) for each in fusion.uniforms},
        "whole_table": [f"table[{at}]" for at in range(block.push[-1].length or 0)] + spilled if spilled else [],
        "has_rows": outline.has_rows,
        "is_online": outline.is_online,
        "has_scratch": bool(stages) and axes.get(SPLIT_AXIS) != "whole",
        "operands": tensors + [{"name": name, "dtype": None, "access": "read"} for name in counters],
        "element_outputs": outputs[: outline.element_outputs],
        "row_outputs": outputs[outline.element_outputs :],
        "elements": [_element(name, types.get(name, "int"), fusion.defaults.get(name)) for name in elements],
        "uniforms": [each.member + " != 0" * (each.kind == "bool") for each in uniforms],
        "position": _element("0_place", "int", None) if outline.reads_position else "0",
        "stage_inputs": list(map(_operand_set, stages)),
        "output_inputs": _operand_set(last),
    }


def _comment(text: str) -> list[str]:
    """A backslash would carry a comment on to the next line."""
    lines = ("".join(each if each.isprintable() else " " for each in line) for line in text.strip().splitlines())
    return [line.rstrip("\\ ") for line in lines]


def _counter(dim: int) -> str:
    return f"{abs(dim)}_from_end" if dim < 0 else f"{dim}_from_start"


def _operand_set(names: Iterable[str]) -> str:
    return " | ".join(f"1u << T_{name.upper()}" for name in names) or "0"


def _type(kernel: Kernel, dtype: DType) -> str:
    """Unsigned dtypes compute as uint in GLSL, and as int in a formula."""
    return formula.compute_type(dtype) if kernel.formula else dtype.compute


def _output(operand: Mapping[str, Any], type: str) -> dict[str, Any]:
    variable = f"result_{operand['name']}"
    return {**operand, "type": type, "variable": variable, "bits": _TO_BITS[type].format(variable)}


def _element(name: str, type: str, default: float | None) -> str:
    number = f"T_{name.upper()}"
    value = _FROM_BITS.get(type, f"t_{name}[{{}}]").format(f"VALUE(i, {number})")
    return value if default is None else f"bool(LEFT_OUT >> {number} & 1u) ? {_literal(default, type)} : {value}"


def _literal(value: float, type: str) -> str:
    if type == "bool":
        return str(bool(value)).lower()
    if type in ("int", "uint"):
        return (
            f"int({int(max(-(2**31), min(value, 2**31 - 1))) % 2**32:#x}u)" if abs(value) >= 2**31 else str(int(value))
        )
    if math.isinf(value) or (type == "float" and abs(value) > struct.unpack("f", b"\xff\xff\x7f\x7f")[0]):
        return f"{'-' * (value < 0)}OPAQUE_INF"
    return repr(value) + "lf" * (type == "double")


def _push_type(uniform: Uniform, kernel: Kernel) -> str:
    return "int" if uniform.kind in ("size", "count", "bool") else kernel.types[str(uniform.value)]


def _wrapped(kernel: Kernel) -> formula.Code:
    """A GLSL expression as the function that a formula would give."""
    (output, out_dtype), *inputs = kernel.dtypes.items()
    parameters = [f"{_type(kernel, dtype)} {name}" for name, dtype in inputs]
    parameters += [f"{type} {name}" for name, type in kernel.types.items()]
    parameters.append(f"out {_type(kernel, out_dtype)} result_{output}")
    text = f"void formula({', '.join(parameters)}) {{\n  result_{output} = {kernel.text.strip()};\n}}"
    return formula.Code(text, ("lib/math.glsl",))
