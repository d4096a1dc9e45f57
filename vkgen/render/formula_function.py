"""A formula as one GLSL function on floats, for a hand-written template to call."""

from functools import lru_cache
from typing import NamedTuple

from vkgen import formula
from vkgen.errors import Location, ProjectError, fault
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import DTYPES


class FormulaFunction(NamedTuple):
    text: str  # void formula(float each of the inputs, out float result)
    includes: tuple[str, ...]
    inputs: tuple[str, ...]  # those that it reads


def parse_on_floats(text: str, inputs: tuple[str, ...], location: Location) -> formula.Formula:
    f32 = DTYPES["f32"]
    parsed = formula.parse(Scalar(text, True, location), dict.fromkeys(inputs, f32), {"out": f32}, {})
    if parsed.has_rows or parsed.least_rank:
        raise fault("this formula sees one element at a time, so it can have no reduction, index or size", location)
    return parsed


@lru_cache(256)
def formula_function(text: str, location: Location | None, inputs: tuple[str, ...]) -> FormulaFunction:
    """With no location, an error is placed at the template's call."""
    try:
        parsed = parse_on_floats(text, inputs, location or Location(""))
    except ProjectError as error:
        raise ProjectError(
            *(each._replace(location=location and each.location) for each in error.diagnostics)
        ) from None
    code = formula.glsl(parsed)
    includes = tuple(f"vkgen/{name}" for name in code.includes)
    return FormulaFunction(code.text, includes, tuple(leaf.value for leaf in parsed.element_leaves))
