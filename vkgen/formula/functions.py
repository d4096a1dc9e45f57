"""Every operator and elementwise function: its GLSL, its meaning and its error bound.

The lambdas take NumPy as an argument, so that a build need not import it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vkgen.formula.tree import TYPES, Type

SMALLEST_NORMAL = 2.0**-126
ZEROS = (-0.0, 0.0)
AS_IT_IS = "{0}"


@dataclass(frozen=True)
class Function:
    glsl: Mapping[Type, str]  # by the type that it computes in; operands are promoted to the first that holds them
    reference: Callable[..., Any] | str  # (np, *operands), or the name of NumPy's function
    # In 2^-23 of the result, or (np, result, *operands) for that. With none, it is correctly rounded, up or down.
    bound: Callable[..., Any] | float = 0
    gives: Type | None = None  # if not the type that it computes in
    header: str = "math"  # the file under lib/ with the GLSL that it calls
    # The reference tries the ends of each operand's range. These say where that is not enough:
    turns: Sequence[Sequence[float]] | Callable[..., Any] = ()  # for each operand, where it changes direction
    jumps: Callable[..., Any] | None = None  # (np, *ranges): where anything may result
    flushes: float = SMALLEST_NORMAL  # a smaller result may be 0

    @property
    def arity(self) -> int:
        pattern = next(iter(self.glsl.values()))
        return sum(f"{{{index}}}" in pattern for index in range(3))


def _numbers(pattern: str) -> dict[Type, str]:
    return {"int": pattern, "float": pattern, "double": pattern}


def _real(call: str, reference: Callable[..., Any] | str, bound: Callable[..., Any] | float, **more: Any) -> Function:
    return Function({"float": call + "({0})"}, reference, bound, **more)


def _rounding(call: str, reference: str) -> Function:
    return Function({**_numbers(call + "({0})"), "int": AS_IT_IS}, reference)


def _comparison(operator: str, call: str, reference: str, **more: Any) -> Function:
    glsl = _numbers(f"{{0}} {operator} {{1}}")
    glsl["float"] = call + "({0}, {1})"
    return Function(glsl, reference, gives="bool", header="compare", **more)


def _cast(to: Type, reference: Callable[..., Any], **calls: str) -> Function:
    glsl = {source: AS_IT_IS if source == to else calls.get(f"from_{source}", to) + "({0})" for source in TYPES}
    return Function(glsl, reference, gives=to, header="compare" if calls else "math", turns=[[0]] * (to == "bool"))


def _sigmoid(np: Any, x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _each(np: Any, function: Callable[[float], float], x: Any) -> Any:
    return np.vectorize(function, otypes=[float])(x)


def _power(np: Any, a: Any, b: Any) -> Any:
    if a.dtype.kind == "f":
        return np.power(a, b)
    return np.where(b < 0, np.where(abs(a) == 1, a ** (b & 1), 0), a ** np.maximum(b, 0)).astype(np.int32)


def _to_int(np: Any, x: Any) -> Any:
    return np.clip(np.nan_to_num(x.astype(float)), -(2**31), 2**31 - 1).astype(int)


def _next_quarter_turn(np: Any, x: Any) -> Any:
    return [[np.ceil(x.low / (np.pi / 2)) * (np.pi / 2)]]


def _is_wide_angle(np: Any, x: Any) -> Any:
    return x.high - x.low > np.pi / 2


def _are_unsure_ints(np: Any, a: Any, b: Any) -> Any:
    return (a.low.dtype.kind == "i") & (a.is_unsure | b.is_unsure)


def _may_be_equal(np: Any, a: Any, b: Any) -> Any:
    return (a.is_unsure | b.is_unsure) & (a.low <= b.high) & (b.low <= a.high)


def _may_wrap(np: Any, a: Any, b: Any) -> Any:
    quotients = [np.floor_divide(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    differ = sum(quotient != quotients[0] for quotient in quotients) > 0
    return (a.is_unsure | b.is_unsure) & (differ | ((b.low <= 0) & (b.high >= 0)))


_DIVIDE = Function(dict.fromkeys(("float", "double"), "true_divide({0}, {1})"), "divide", 2.5, turns=[[0], ZEROS])
_POWER = Function(
    {"int": "power({0}, {1})", "float": "power({0}, {1})"},
    _power,
    2,
    turns=[[*ZEROS, -1, 1], [0]],
    jumps=lambda np, a, b: _are_unsure_ints(np, a, b) | (np.signbit(a.low) & b.is_unsure),
)

FUNCTIONS: Mapping[str, Function] = {
    "+": Function({"bool": "{0} || {1}", **_numbers("{0} + {1}")}, "add"),
    "-": Function(_numbers("{0} - {1}"), "subtract"),
    "*": Function({"bool": "{0} && {1}", **_numbers("{0} * {1}")}, "multiply", turns=[[0], [0]]),
    "/": _DIVIDE,
    "/ hidden": replace(_DIVIDE, glsl={"float": "scaled_divide({0}, {1})"}),
    "//": Function(
        {"int": "floor_divide({0}, {1})", "float": "floor_divide({0}, {1})"},
        "floor_divide",
        lambda np, r, a, b: np.where(abs(r) < 2**21, 0, 2.5 + 2**24 / abs(r)),
        turns=[[0], [*ZEROS, -1, 1]],
    ),
    "%": Function(
        {"int": "modulo({0}, {1})", "float": "modulo({0}, {1})"}, "remainder", header="special", jumps=_may_wrap
    ),
    "**": _POWER,
    "short **": replace(
        _POWER,
        glsl={"float": "short_power({0}, {1})"},
        bound=lambda np, r, a, b: 3 + 5 * np.fmin(abs(np.log2(abs(r))), 160),
    ),
    "unary -": Function(_numbers("-{0}"), "negative"),
    "<": _comparison("<", "is_less", "less"),
    "<=": _comparison("<=", "is_at_most", "less_equal"),
    ">": _comparison(">", "is_greater", "greater"),
    ">=": _comparison(">=", "is_at_least", "greater_equal"),
    "==": _comparison("==", "is_equal", "equal", jumps=_may_be_equal),
    "!=": _comparison("!=", "is_unequal", "not_equal", jumps=_may_be_equal),
    "&": Function({"bool": "{0} && {1}", "int": "{0} & {1}"}, "bitwise_and", jumps=_are_unsure_ints),
    "|": Function({"bool": "{0} || {1}", "int": "{0} | {1}"}, "bitwise_or", jumps=_are_unsure_ints),
    "~": Function({"bool": "!{0}", "int": "~{0}"}, "invert"),
    "abs": Function(_numbers("abs({0})"), "abs", turns=[[0]]),
    "exp": _real("exponential", "exp", lambda np, r, x: 3 + 2 * abs(x)),
    "expm1": _real("exp_minus_one", "expm1", lambda np, r, x: 10 + 2 * np.maximum(x, 0), header="special"),
    "log": _real("logarithm", "log", 3, header="special", turns=[[0]]),
    "log1p": _real("log_one_plus", "log1p", 5, header="special", turns=[[-1]]),
    "sqrt": _real("square_root", "sqrt", 4.5, turns=[[0]]),
    "rsqrt": _real("inverse_square_root", lambda np, x: 1 / np.sqrt(x), 2, turns=[ZEROS]),
    "sin": _real("sine", "sin", 3, header="trigonometry", turns=_next_quarter_turn, jumps=_is_wide_angle),
    "cos": _real("cosine", "cos", 3, header="trigonometry", turns=_next_quarter_turn, jumps=_is_wide_angle),
    "tanh": _real("hyperbolic_tangent", "tanh", 10),
    "erf": _real("error_function", lambda np, x: _each(np, math.erf, x), 6, header="special"),
    "sigmoid": _real("sigmoid", _sigmoid, lambda np, r, x: 6 - 2 * np.minimum(x, 0)),
    "relu": Function({"int": "max({0}, 0)", "float": "relu({0})"}, lambda np, x: np.maximum(x, 0)),
    "gelu": _real(
        "gelu",
        lambda np, x: x / 2 * _each(np, math.erfc, -x / math.sqrt(2)),
        lambda np, r, x: 16 + 2.5 * np.minimum(x, 0) ** 2,
        turns=[[-0.7517915, -1e3]],
        flushes=16 * SMALLEST_NORMAL,
    ),
    "silu": _real(
        "silu",
        lambda np, x: x * _sigmoid(np, x),
        lambda np, r, x: 7 - 2 * np.minimum(x, 0),
        turns=[[-1.2784645, -1e3]],
        flushes=128 * SMALLEST_NORMAL,
    ),
    "floor": _rounding("floor", "floor"),
    "ceil": _rounding("ceil", "ceil"),
    "round": _rounding("roundEven", "rint"),
    "trunc": _rounding("trunc", "trunc"),
    "sign": Function(
        {"int": "sign({0})", "float": "signum({0})"}, lambda np, x: np.nan_to_num(np.sign(x)), header="compare"
    ),
    "isnan": Function({"float": "is_nan({0})", "double": "is_nan({0})"}, "isnan", gives="bool"),
    "minimum": Function({"bool": "{0} && {1}", **_numbers("minimum({0}, {1})")}, "minimum"),
    "maximum": Function({"bool": "{0} || {1}", **_numbers("maximum({0}, {1})")}, "maximum"),
    "where": Function(dict.fromkeys(TYPES, "where({0}, {1}, {2})"), "where", header="compare"),
    "to hide": Function({"float": "OPAQUE({0})"}, "asarray"),  # from the driver's compiler
    "bool": _cast("bool", lambda np, x: x != 0, from_float="to_bool"),
    "int": _cast("int", _to_int, from_float="to_int", from_double="to_int"),
    "float": _cast("float", lambda np, x: x.astype(float)),
    "double": _cast("double", lambda np, x: x.astype(float)),
}
