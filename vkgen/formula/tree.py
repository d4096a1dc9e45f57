"""A formula as a graph of typed nodes, in which equal subexpressions are one node."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal

from vkgen.formula.reductions import REDUCTIONS
from vkgen.spec.dtypes import DType

Type = Literal["bool", "int", "float", "double"]  # as GLSL names them
TYPES: tuple[Type, ...] = ("bool", "int", "float", "double")  # an operand is promoted to a later one


class Level(IntEnum):
    """What a value varies with."""

    CONSTANT = 0
    UNIFORM = 1
    ROW = 2
    ELEMENT = 3


@dataclass(frozen=True, eq=False)
class Node:
    op: str  # a function, a reduction, or a leaf: constant, scalar, size, count, input or index
    type: Type
    level: Level
    args: tuple["Node", ...] = ()
    value: Any = None  # a leaf's number, name or dim
    stage: int = 0  # the rounds of reductions that must finish before it is known

    @property
    def is_reduction(self) -> bool:
        return self.op in REDUCTIONS


def ordered(roots: Iterable[Node], is_known: Callable[[Node], bool] = lambda node: False) -> list[Node]:
    """The roots and all that they need, each after its operands. The operands of a known node are not needed."""
    seen: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in seen:
            for operand in () if is_known(node) else node.args:
                visit(operand)
            seen[node] = None

    for root in roots:
        visit(root)
    return list(seen)


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    outputs: Mapping[str, Node]  # each in the type that its dtype computes in
    names: Mapping[Node, str]  # as assigned; inputs and scalars come first, in the order of their declaration

    @cached_property
    def nodes(self) -> list[Node]:
        return ordered(self.outputs.values())

    @cached_property
    def element_leaves(self) -> tuple[Node, ...]:
        return self._leaves("input", "index")

    @cached_property
    def uniform_leaves(self) -> tuple[Node, ...]:
        return self._leaves("scalar", "size", "count")

    @cached_property
    def stages(self) -> tuple[tuple[Node, ...], ...]:
        """The reductions of each round. Those of one round need only the results of earlier ones."""
        reductions = [node for node in self.nodes if node.is_reduction]
        numbers = sorted({node.stage for node in reductions})
        return tuple(tuple(node for node in reductions if node.stage == number) for number in numbers)

    @property
    def has_rows(self) -> bool:
        return any(node.level == Level.ROW for node in self.nodes)

    @property
    def reads_position(self) -> bool:
        return any(node.op in ("argmax", "argmin") for node in self.nodes)

    @property
    def needs_elements(self) -> bool:
        """Whether an empty row has no result."""
        return any(node.is_reduction and not REDUCTIONS[node.op].has_identity for node in self.nodes)

    @property
    def least_rank(self) -> int:
        dims = [node.value for node in self.nodes if node.op in ("index", "size")]
        return max((int(-dim if dim < 0 else dim + 1) for dim in dims), default=0)

    def is_reduced(self, output: str) -> bool:
        return self.outputs[output].level == Level.ROW

    def inputs_of(self, nodes: Iterable[Node]) -> list[str]:
        """The inputs that it takes to work out these nodes, once the reductions inside them are known."""
        roots = [operand for node in nodes for operand in (node.args if node.is_reduction else [node])]
        needed = set(ordered(roots, lambda node: node.is_reduction))
        return [leaf.value for leaf in self._leaves("input") if leaf in needed]

    def _leaves(self, *ops: str) -> tuple[Node, ...]:
        used = set(self.nodes)
        in_order = dict.fromkeys([*self.names, *self.nodes])
        return tuple(node for op in ops for node in in_order if node.op == op and node in used)


def compute_type(dtype: DType) -> Type:
    return "bool" if dtype == "bool" else "double" if dtype == "f64" else "float" if dtype.is_float else "int"


def scalar_type(default: float, dtypes: Iterable[DType]) -> Type:
    """A scalar is real, unless its default is an int and none of the family's tensors holds floats."""
    return max([*map(compute_type, dtypes), "int" if isinstance(default, int) else "float"], key=TYPES.index)
