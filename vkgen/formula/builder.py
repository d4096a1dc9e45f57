"""Makes typed nodes: promotion, constant folding, and one node for equal subexpressions."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from vkgen.formula.functions import AS_IT_IS, FUNCTIONS
from vkgen.formula.reductions import REDUCTIONS
from vkgen.formula.tree import TYPES, Level, Node, Type, ordered

MOST_OPERATIONS = 256
MOST_REDUCTIONS = 16

_LEAF_LEVELS = {
    "constant": Level.CONSTANT,
    "scalar": Level.UNIFORM,
    "size": Level.UNIFORM,
    "count": Level.ROW,
    "input": Level.ELEMENT,
    "index": Level.ELEMENT,
}
# Between plain numbers these are Python's, as they are in a PyTorch program: 2 ** -1 is 0.5.
_FOLDED: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": lambda a, b: a**b if abs(b) <= 1024 else math.pow(a, b),
    "unary -": operator.neg,
}


class Refused(Exception):
    """A fault in the expression that is being built."""


class Builder:
    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}
        self._operations = self._reductions = 0

    def leaf(self, op: str, type: Type, value: Any = None) -> Node:
        return self._nodes.setdefault((op, type, repr(value)), Node(op, type, _LEAF_LEVELS[op], value=value))

    def constant(self, value: float) -> Node:
        if isinstance(value, int) and value.bit_length() > 1023:
            raise Refused("this number is too large")
        type: Type = "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"
        return self.leaf("constant", type, value)

    def cast(self, node: Node, to: Type) -> Node:
        if node.op != "constant" or (to == "int" and isinstance(node.value, float)):
            return node if node.type == to else self._make(to, to, node)
        value = bool(node.value) if to == "bool" else int(node.value) if to == "int" else float(node.value)
        if to == "int" and not -(2**31) <= value < 2**31:
            raise Refused(f"{value} does not fit the 32 bits in which ints compute; write it as a float")
        return self.leaf("constant", to, value)

    def apply(self, op: str, *operands: Node) -> Node:
        if op in TYPES:
            return self.cast(operands[0], op)
        if op in _FOLDED and all(each.op == "constant" and each.type != "bool" for each in operands):
            return self._fold(op, *operands)
        if op in ("-", "unary -") and all(each.type == "bool" for each in operands):
            raise Refused("'-' does not take bools alone; use ~ or !=, or int(...) for a number")
        if op == "where" and operands[0].type != "bool":
            raise Refused(
                f"the condition of where must be a bool, not {_a(operands[0].type)}; compare it, as in x != 0"
            )
        condition, operands = (operands[:1], operands[1:]) if op == "where" else ((), operands)
        function = FUNCTIONS[op]
        type = _promoted(op, function.glsl, operands)
        operands = tuple(self.cast(each, type) for each in operands)
        if op == "**" and operands[1].op == "constant" and (simpler := self._simple_power(*operands)):
            return simpler
        if function.glsl[type] == AS_IT_IS:
            return operands[0]
        if type == "float" and op in ("+", "-", "*", "/"):
            operands = self._unfoldable(op, *operands)
        if (op, type, *(each.level for each in operands)) == ("/", "float", Level.ELEMENT, Level.ROW):
            # Hiding the divisor once for a row is cheaper than a test for x / x at each element.
            op, operands = "/ hidden", (operands[0], self._make("to hide", type, operands[1]))
        return self._make(op, function.gives or type, *condition, *operands)

    def reduce(self, op: str, operand: Node) -> Node:
        count = self.leaf("count", "int")
        if op == "mean":
            real = self.cast(operand, max(operand.type, "float", key=TYPES.index))
            return self.apply("/", self.reduce("sum", real), count)
        if op == "sum" and operand is self.constant(1):
            return count
        reduction = REDUCTIONS[op]
        type = "bool" if op in ("any", "all") else _promoted(op, reduction.glsl, [operand])
        return self._make(op, reduction.gives or type, self.cast(operand, type))

    def _fold(self, op: str, *operands: Node) -> Node:
        try:
            value = _FOLDED[op](*(each.value for each in operands))
        except ZeroDivisionError:
            raise Refused("this divides by zero; write inf or nan if you mean one") from None
        except (OverflowError, ValueError):
            value = None
        if not isinstance(value, int | float):
            raise Refused("this number is too large, or not real")
        return self.constant(value)

    def _simple_power(self, base: Node, exponent: Node) -> Node | None:
        """The exponents that PyTorch also takes apart."""
        power, one = exponent.value, self.constant(1)
        if base.type == "int" and power < 0:
            raise Refused("an int has no negative power; write the exponent as a float")
        if abs(power) == 0.5:
            return self.apply("sqrt" if power > 0 else "rsqrt", base)
        if power in (-1, -2):
            return self.apply("/", one, self.apply("**", base, self.constant(-power)))
        if power in (2, 3):
            return self.apply("*", self.apply("**", base, self.constant(int(power) - 1)), base)
        return base if power == 1 else None

    def _unfoldable(self, op: str, a: Node, b: Node) -> tuple[Node, Node]:
        """Drivers take 0 * x and x - x to be 0, and x / x to be 1, which loses a NaN. So they are not shown those."""
        cancels = {"+": _is_negation(a, b) or _is_negation(b, a), "*": False}.get(op, a is b)
        hidden = op in ("*", "/") and _may_be_plain_zero(a), cancels or (op == "*" and _may_be_plain_zero(b))
        a, b = (self._make("to hide", "float", x) if hide else x for x, hide in zip((a, b), hidden, strict=True))
        return a, b

    def _make(self, op: str, type: Type, *args: Node) -> Node:
        key = op, type, frozenset(args) if op in ("+", "*") else args
        if key not in self._nodes:
            is_reduction = op in REDUCTIONS
            self._operations += 1
            self._reductions += is_reduction
            if self._operations > MOST_OPERATIONS:
                raise Refused(f"the formula passes the limit of {MOST_OPERATIONS} operations")
            if self._reductions > MOST_REDUCTIONS:
                raise Refused(f"the formula passes the limit of {MOST_REDUCTIONS} reductions")
            level = Level.ROW if is_reduction else max(each.level for each in args)
            self._nodes[key] = Node(op, type, level, args, stage=max(each.stage for each in args) + is_reduction)
        return self._nodes[key]


def _is_negation(node: Node, of: Node) -> bool:
    return node.op == "unary -" and node.args[0] is of


def _may_be_plain_zero(node: Node) -> bool:
    """Whether a compiler may see that it is 0, or a choice of 0, as a mask is."""
    parts = ordered([node], lambda part: part.op not in ("float", "int", "where", "+", "-", "unary -"))
    return (node.op == "constant" and node.value == 0) or any(
        part.type == "bool" or part.op == "sign" for part in parts
    )


def _promoted(op: str, takes: Iterable[Type], operands: Iterable[Node]) -> Type:
    widest = max((each.type for each in operands), key=TYPES.index)
    for type in TYPES[TYPES.index(widest) :]:
        if type in takes:
            return type
    if op in ("&", "|", "~"):
        raise Refused(
            f"'{op}' takes bools and ints, not floats; put a comparison in parentheses, as in (a > 0) & (b > 0)"
        )
    raise Refused(f"'{op}' does not compute in f64; give it float(...) to compute in f32")


def _a(type: Type) -> str:
    return "an int" if type == "int" else "a float"
