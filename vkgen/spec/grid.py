"""`grid` rules: integer expressions that give workgroup counts."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vkgen.errors import Location, suggest

MOST_TOKENS = 200
LOCAL_SIZE = ("local_size_x", "local_size_y", "local_size_z")
_LARGEST = 2**63 - 1
_TOKEN = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[[0-9]+\])*|[0-9]\w*|\S", re.ASCII)


class GridError(ValueError):
    pass


def _divide(a: int, b: int) -> int:
    """Toward zero, as in C."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "mod": lambda a, b: a - b * _divide(a, b),
    "min": min,
    "max": max,
    "ceil_div": lambda a, b: -(-a // b),
}
_FUNCTIONS = ("min", "max", "ceil_div")
_PRECEDENCE = ({"+": "add", "-": "sub"}, {"*": "mul", "/": "div", "%": "mod"})


class Expression(NamedTuple):
    head: int | str  # a number, a name such as `count`, `sizes.x` or `sizes[2]`, or with operands an operation
    operands: tuple["Expression", ...] = ()

    def names(self) -> Iterator[str]:
        if isinstance(self.head, str) and not self.operands:
            yield self.head
        for operand in self.operands:
            yield from operand.names()

    def evaluate(self, lookup: Callable[[str], int]) -> int:
        if isinstance(self.head, int):
            return self.head
        values = [operand.evaluate(lookup) for operand in self.operands]
        try:
            result = _OPERATIONS[self.head](*values) if values else lookup(self.head)
        except ZeroDivisionError:
            raise GridError("it divides by zero") from None
        if abs(result) > _LARGEST:
            raise GridError("it overflows 64 bits")
        return result


class Grid(NamedTuple):
    texts: tuple[str, ...]
    expressions: tuple[Expression, ...]
    location: Location


def parse(text: str) -> Expression:
    tokens = _TOKEN.findall(text)[::-1]
    if len(tokens) > MOST_TOKENS:
        raise GridError(f"it is longer than the limit of {MOST_TOKENS} tokens")

    def take(*wanted: str) -> str | None:
        return tokens.pop() if tokens and tokens[-1] in wanted else None

    def unexpected(wanted: str) -> GridError:
        return GridError(f"expected {wanted}, found " + (f"'{tokens[-1]}'" if tokens else "the end"))

    def binary(level: int = 0) -> Expression:
        if level == len(_PRECEDENCE):
            return atom()
        left = binary(level + 1)
        while symbol := take(*_PRECEDENCE[level]):
            left = Expression(_PRECEDENCE[level][symbol], (left, binary(level + 1)))
        return left

    def closed(expression: Expression) -> Expression:
        if not take(")"):
            raise unexpected("')'")
        return expression

    def atom() -> Expression:
        if take("("):
            return closed(binary())
        if take("-"):
            return Expression("sub", (Expression(0), atom()))
        if tokens and re.fullmatch(r"0|[1-9][0-9]{0,18}", tokens[-1]) and int(tokens[-1]) <= _LARGEST:
            return Expression(int(tokens.pop()))
        if not tokens or not re.match(r"[A-Za-z_]", tokens[-1]):
            raise unexpected("a name or a decimal 64-bit integer")
        name = tokens.pop()
        return call(name) if take("(") else Expression(name)

    def call(function: str) -> Expression:
        if function not in _FUNCTIONS:
            raise GridError(f"unknown function '{function}'{suggest(function, _FUNCTIONS)}")
        result = binary()
        if not take(","):
            raise GridError(f"{function} takes two arguments")
        result = Expression(function, (result, binary()))
        while function != "ceil_div" and take(","):
            result = Expression(function, (result, binary()))
        return closed(result)

    expression = binary()
    if tokens:
        raise unexpected("an operator")
    return expression
