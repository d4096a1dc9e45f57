"""Reads a formula with Python's parser. Nothing in it is ever executed."""

import ast
import keyword
import math
import re
import warnings
from collections.abc import Mapping

from vkgen.errors import ProjectError, fault, plural, suggest
from vkgen.formula.builder import Builder, Refused
from vkgen.formula.functions import FUNCTIONS
from vkgen.formula.reductions import REDUCTIONS
from vkgen.formula.source import Source, locate
from vkgen.formula.tree import Formula, Node, Type, compute_type
from vkgen.spec.dtypes import DType

MOST_CHARACTERS = 10_000
MOST_DEPTH = 100
MOST_RANK = 6

_CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi}
_OPERATORS: dict[type[ast.AST], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "unary -"}
_OPERATORS |= {ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**", ast.BitAnd: "&", ast.BitOr: "|", ast.Invert: "~"}
_OPERATORS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_ARITIES = {
    **{name: function.arity for name, function in FUNCTIONS.items() if name.isidentifier() and name != "double"},
    **dict.fromkeys([*REDUCTIONS, "mean", "index", "size"], 1),
    "clamp": 3,
}
_INSTEAD_OF_SYNTAX: dict[type[ast.AST], str] = {
    ast.And: "'and' is not in the formula language; write (a > 0) & (b > 0)",
    ast.Or: "'or' is not in the formula language; write (a > 0) | (b > 0)",
    ast.Not: "'not' is not in the formula language; write ~(a > 0)",
    ast.IfExp: "'if' is not in the formula language; write where(condition, a, b)",
    ast.BitXor: "'^' is not in the formula language; write ** for a power, or != between bools",
    ast.MatMult: "'@' is not in the formula language; write sum(a * b), or use a matmul family",
    ast.Subscript: "a formula cannot index a tensor; pass a view of it as another input, or use index(d) in where()",
    ast.Attribute: "a formula has no modules or methods; write exp(x), not torch.exp(x) or x.exp()",
    ast.Tuple: "a formula has no tuples; assign each value on a line of its own",
}
_INSTEAD_OF_FUNCTION = {
    "max": "amax(x) to reduce, or maximum(a, b)",
    "min": "amin(x) to reduce, or minimum(a, b)",
    "pow": "a ** b",
    "square": "x * x",
    "clip": "clamp(x, low, high)",
    "var": "mean((x - mean(x)) ** 2)",
    "softmax": "exp(x - amax(x)) / sum(exp(x - amax(x)))",
    "tan": "sin(x) / cos(x)",
    "log2": "log(x) / log(2)",
    "isinf": "abs(x) == inf",
}
_NARROW_FLOATS = {"bf16": 256, "f16": 2048}  # each holds all whole numbers up to this


def parse(
    source: Source, inputs: Mapping[str, DType], outputs: Mapping[str, DType], uniforms: Mapping[str, Type]
) -> Formula:
    if len(source.text) > MOST_CHARACTERS:
        raise fault(f"the formula passes the limit of {MOST_CHARACTERS:,} characters", source.location)
    for name, dtype in {**inputs, **outputs}.items():
        if dtype in ("u32", "i64"):
            raise fault(f"'{name}' is {dtype}, but a formula's ints compute in i32; use that", source.location)
    return _Reader(source, inputs, outputs, uniforms).formula()


class _Reader:
    def __init__(
        self, source: Source, inputs: Mapping[str, DType], outputs: Mapping[str, DType], uniforms: Mapping[str, Type]
    ) -> None:
        self._source, self._outputs = source, outputs
        self._text = source.text.lstrip()
        self._build = build = Builder()
        self._scope = {name: build.leaf("input", compute_type(dtype), name) for name, dtype in inputs.items()}
        self._scope |= {name: build.leaf("scalar", type, name) for name, type in uniforms.items()}
        self._names = {node: name for name, node in self._scope.items()}
        self._assigned: dict[str, ast.stmt] = {}

    def formula(self) -> Formula:
        statements = self._statements()
        for statement in statements:
            name, value = self._assignment(statement, statement is statements[-1])
            self._scope[name] = node = self._node(value, 1)
            self._names.setdefault(node, name)
            self._assigned[name] = statement
        return Formula(self._source.text, {name: self._output(name) for name in self._outputs}, self._names)

    def _statements(self) -> list[ast.stmt]:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._text).body
        except SyntaxError as error:
            message = f"the formula is not valid: {error.msg}"
            line = error.text or ""
            if reserved := [
                name for name in [*self._scope, *self._outputs] if keyword.iskeyword(name) and name in line
            ]:
                message += f"; '{reserved[0]}' is a keyword of Python's, so choose another name"
            elif number := re.search(r"(?<![\w.])([\d.]+(?:e[-+]?\d+)?)(?:l?f|u)\b", line, re.IGNORECASE):
                message += f"; a number has no suffix, so write {number[1]}"
            elif "\n" not in self._text.strip() and self._text.count(" = ") > 1:
                message += "; YAML joins lines unless the value starts with |"
            raise self._fault_at(message, error.lineno or 1, (error.offset or 1) - 1) from None
        except (RecursionError, MemoryError):
            raise fault(f"the formula nests deeper than the limit of {MOST_DEPTH}", self._source.location) from None
        except ValueError as error:
            raise fault(f"the formula is not valid: {error}", self._source.location) from None

    def _assignment(self, statement: ast.stmt, is_last: bool) -> tuple[str, ast.expr]:
        match statement:
            case ast.Assign(targets=[ast.Name(name)]):
                return name, statement.value
            case ast.AugAssign(target=ast.Name(name)):
                return name, ast.copy_location(ast.BinOp(statement.target, statement.op, statement.value), statement)
            case ast.Expr() if is_last and len(missing := self._outputs.keys() - self._assigned.keys()) == 1:
                return missing.pop(), statement.value
            case ast.Expr():
                unassigned = [name for name in self._outputs if name not in self._assigned]
                raise self._fault(f"this value goes nowhere; assign it, as in {[*unassigned, 'y'][0]} = ...", statement)
        raise self._fault("a line of a formula assigns to one name, as in y = x * 2", statement)

    def _output(self, name: str) -> Node:
        if name not in self._assigned:
            others = self._assigned.keys() - self._outputs.keys()
            notes = [f"it assigns {', '.join(sorted(others))}"] if others else []
            raise fault(f"the formula never assigns the output '{name}'", self._source.location, *notes)
        node, dtype = self._scope[name], self._outputs[name]
        try:
            if node.op in ("argmax", "argmin") and dtype in _NARROW_FLOATS:
                raise Refused(
                    f"'{name}' is {dtype}, which holds positions only up to {_NARROW_FLOATS[dtype]};"
                    f" declare `outputs: {{{name}: i32}}`"
                )
            if (node.op, node.type) == ("**", "float") and dtype in _NARROW_FLOATS:
                node = self._build.apply("short **", *node.args)
            return self._build.cast(node, compute_type(dtype))
        except Refused as error:
            raise self._fault(str(error), self._assigned[name]) from None

    def _node(self, syntax: ast.expr, depth: int) -> Node:
        try:
            if depth > MOST_DEPTH:
                raise Refused(f"the formula nests deeper than the limit of {MOST_DEPTH}")
            return self._expression(syntax, depth + 1)
        except Refused as error:
            raise self._fault(str(error), syntax) from None

    def _expression(self, syntax: ast.expr, depth: int) -> Node:
        match syntax:
            case ast.Constant(int() | float() as number):
                return self._build.constant(number)
            case ast.Name(name):
                return self._named(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._node(operand, depth)
            case ast.UnaryOp(op, operand):
                return self._build.apply(_operator(op), self._node(operand, depth))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._build.apply(_operator(op), self._node(left, depth), self._node(right, depth))
            case ast.Compare():
                raise Refused("comparisons do not chain, and & binds first; write (a < b) & (b < c)")
            case ast.Call(ast.Name(name)):
                return self._call(name, syntax, depth)
            case ast.Call(callee):
                raise _outside(callee)
            case ast.BoolOp(connective):
                raise _outside(connective)
        raise _outside(syntax)

    def _named(self, name: str) -> Node:
        if name in self._scope:
            return self._scope[name]
        if name in _CONSTANTS:
            return self._build.constant(_CONSTANTS[name])
        if name in self._outputs:
            raise Refused(f"the output '{name}' is read before it is assigned")
        if name in _ARITIES:
            raise Refused(f"'{name}' is a function; call it, as in {name}(x)")
        hint = suggest(name, [*self._scope, *_CONSTANTS, "True", "False"])
        hint += "" if hint.endswith("?") else ", or list it under `inputs` or `scalars`"
        raise Refused(f"unknown name '{name}'{hint}")

    def _call(self, name: str, call: ast.Call, depth: int) -> Node:
        if name not in _ARITIES:
            instead = _INSTEAD_OF_FUNCTION.get(name)
            raise Refused(f"unknown function '{name}'" + (f"; write {instead}" if instead else suggest(name, _ARITIES)))
        if name == "clamp":
            return self._clamp(call, depth)
        is_reduction = name in REDUCTIONS or name == "mean"
        if call.keywords or len(call.args) != _ARITIES[name]:
            hint = "; it runs over the `dims` of the call" if is_reduction else ""
            raise Refused(f"{name} takes {plural(_ARITIES[name], 'argument')}, by position{hint}")
        operands = [self._node(argument, depth) for argument in call.args]
        if name in ("index", "size"):
            dim = operands[0]
            if dim.op != "constant" or dim.type != "int" or not -MOST_RANK <= dim.value < MOST_RANK:
                raise Refused(f"{name} takes a dim, as a whole number from {-MOST_RANK} to {MOST_RANK - 1}")
            return self._build.leaf(name, "int", dim.value)
        return self._build.reduce(name, *operands) if is_reduction else self._build.apply(name, *operands)

    def _clamp(self, call: ast.Call, depth: int) -> Node:
        given: dict[str | None, ast.expr] = dict(zip(("x", "min", "max"), call.args, strict=False))
        given |= {each.arg: each.value for each in call.keywords if each.arg in ("min", "max")}
        limits = [(op, given.get(key)) for key, op in (("min", "maximum"), ("max", "minimum"))]
        wanted = [(op, limit) for op, limit in limits if limit and getattr(limit, "value", 0) is not None]
        if len(given) != len(call.args) + len(call.keywords) or "x" not in given or not wanted:
            raise Refused("clamp takes x, then min or max or both, as in clamp(x, 0, 6) or clamp(x, max=6)")
        node = self._node(given["x"], depth)
        for op, limit in wanted:
            node = self._build.apply(op, node, self._node(limit, depth))
        return node

    def _fault(self, message: str, syntax: ast.expr | ast.stmt) -> ProjectError:
        line = self._text.encode().splitlines()[syntax.lineno - 1]  # ast counts bytes
        return self._fault_at(message, syntax.lineno, len(line[: syntax.col_offset].decode()))

    def _fault_at(self, message: str, line: int, column: int) -> ProjectError:
        start = len(self._source.text) - len(self._text)
        start += sum(len(earlier) + 1 for earlier in self._text.split("\n")[: line - 1])
        return fault(message, locate(self._source, start + max(column, 0)))


def _operator(op: ast.AST) -> str:
    if type(op) not in _OPERATORS:
        raise _outside(op)
    return _OPERATORS[type(op)]


def _outside(syntax: ast.AST) -> Refused:
    general = (
        "this is not in the formula language, which has numbers, names, + - * / // % **, comparisons, & | ~ and calls"
    )
    return Refused(_INSTEAD_OF_SYNTAX.get(type(syntax), general))
