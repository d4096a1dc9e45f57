"""Nodes as GLSL expressions, with only the parentheses that they need."""

import math
import re
import struct
from collections.abc import Mapping

from vkgen.formula.functions import FUNCTIONS
from vkgen.formula.tree import Node

ANY, UNARY, ATOM = 0, 9, 10
_BINDING = {"||": 1, "&&": 2, "|": 3, "&": 4, "==": 5, "!=": 5, "<": 6, "<=": 6, ">": 6, ">=": 6}
_BINDING |= {"+": 7, "-": 7, "*": 8, "/": 8}
_F32_OVERFLOW = 2.0**128 - 2.0**103


def expression(node: Node, known: Mapping[Node, str], least: int = ANY) -> str:
    """In parentheses if it binds less tightly than `least`."""
    if node in known:
        return known[node]
    if node.op == "constant":
        text = _literal(node)
        return f"({text})" if text.startswith("-") and least > UNARY else text
    form = FUNCTIONS[node.op].glsl[node.args[-1].type]
    if infix := re.fullmatch(r"\{0\} (\S+) \{1\}", form):
        binding = _BINDING[infix[1]]
        # Few readers know how && ranks against ||, or the bit operators against anything.
        leasts = [binding, binding + 1] if binding > _BINDING["<"] else [_BINDING["+"]] * 2
        leasts = [_BINDING["=="]] * 2 if node.args[0].type == "bool" else leasts
    else:
        binding, leasts = (ATOM, [ANY] * 3) if form.endswith(")") else (UNARY, [ATOM])
    text = form.format(*(expression(arg, known, each) for arg, each in zip(node.args, leasts, strict=False)))
    return f"({text})" if binding < least else text


def _literal(node: Node) -> str:
    value = node.value
    if node.type in ("bool", "int"):
        return "(-2147483647 - 1)" if value == -(2**31) else str(value).lower()
    if math.isinf(value) or math.isnan(value) or (node.type == "float" and abs(value) >= _F32_OVERFLOW):
        special = "OPAQUE_NAN" if math.isnan(value) else "OPAQUE_INF" if value > 0 else "-OPAQUE_INF"
        return special if node.type == "float" else f"double({special})"
    if node.type == "double":
        return f"{value!r}lf"
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    same = (each for each in shorter if abs(each) < _F32_OVERFLOW and struct.pack("f", each) == struct.pack("f", value))
    return repr(next(same, value))
