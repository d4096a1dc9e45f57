"""`grid` rules: integer expressions that give workgroup counts."""

import ast
import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vkgen.errors import Location, suggest
from vkgen.integers import ARITHMETIC

MOST_TOKENS = 200
LOCAL_SIZE = ("local_size_x", "local_size_y", "local_size_z")
_LARGEST = 2**63 - 1
_NAME = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*|\[-?[0-9]+\])*"
_TOKEN = re.compile(rf"({_NAME})|[0-9]\w*|\S", re.ASCII)


class GridError(ValueError):
    pass


_FUNCTIONS = ("min", "max", "ceil_div")
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Mod: "mod"}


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
            result = ARITHMETIC[self.head](*values) if values else lookup(self.head)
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
    if len(_TOKEN.findall(text)) > MOST_TOKENS:
        raise GridError(f"it is longer than the limit of {MOST_TOKENS} tokens")
    if odd := re.search(r"[^\w\s.,+*/%()\[\]-]|\b(?:0\w|[0-9]\w*?[^\W0-9])\w*", text, re.ASCII):
        raise GridError(f"expected a name, an operator or a decimal integer, found '{odd[0]}'")
    # With a mark before each name, a push constant may be called `lambda` or `from`.
    marked = _TOKEN.sub(lambda token: f"_{token[0]}".replace(".", "._") if token[1] else token[0], text)
    try:
        return _convert(ast.parse(" ".join(marked.split()), mode="eval").body)
    except SyntaxError as error:
        raise GridError(error.msg.partition(". ")[0]) from None


def _convert(node: ast.expr) -> Expression:
    match node:
        case ast.Constant(int(number)) if number <= _LARGEST:
            return Expression(number)
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            return Expression(_OPERATORS[type(symbol)], (_convert(left), _convert(right)))
        case ast.UnaryOp(ast.USub(), operand):
            return Expression("sub", (Expression(0), _convert(operand)))
        case ast.Call(ast.Name() as callee, arguments, []):
            if (function := _typed(callee)) not in _FUNCTIONS:
                raise GridError(f"unknown function '{function}'{suggest(function, _FUNCTIONS)}")
            if len(arguments) < 2 or (function == "ceil_div" and len(arguments) > 2):
                raise GridError(f"{function} takes two arguments")
            return functools.reduce(lambda *pair: Expression(function, pair), map(_convert, arguments))
    if not re.fullmatch(_NAME, text := _typed(node)):
        raise GridError(f"'{text}' is no name or 64-bit integer, and uses none of + - * / %")
    return Expression(text)


def _typed(node: ast.expr) -> str:
    return re.sub(r"\b_", "", ast.unparse(node))
