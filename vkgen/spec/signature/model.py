"""A family's signature, and the blocks and files of its plan, as values."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from vkgen.errors import Location
from vkgen.spec.grid import Expression

ANY = "any"
LEADING = "..."  # in a shape
LAYOUT_KINDS = ("dtype", "storage", "packing")
MOST_DIMS = 6


class Operand(NamedTuple):
    """A tensor of a signature. Its dtype, storage and packing are each a value, the name of an axis, or ANY."""

    name: str
    dtype: str
    storage: str
    packing: str
    shape: tuple[str, ...] | None  # None where the plan has the rule
    strided: bool = False
    optional: bool = False
    updated: bool = False
    in_place: tuple[str, ...] = ()
    default: float | str | None = None  # in a formula, the value of an input that is left out

    @property
    def has_leading_dims(self) -> bool:
        return bool(self.shape and self.shape[0] == LEADING)

    @property
    def sizes(self) -> tuple[str, ...]:
        """The shape's entries after any leading dims."""
        return (self.shape or ())[self.has_leading_dims :]


class Argument(NamedTuple):
    name: str
    type: str  # real, bool, int, dims, int[N], int[rank] or size[rank]
    default: Any = None  # an infinity is text, as JSON has none
    words: tuple[tuple[str, int], ...] = ()  # that stand for integers

    @property
    def element(self) -> str:
        return "int" if self.type == "dims" else self.type.partition("[")[0]

    @property
    def is_per_dim(self) -> bool:
        return self.type.endswith("[rank]")

    @property
    def length(self) -> int | None:
        """The entries that it has room for. None for a single value."""
        if self.type == "dims" or self.is_per_dim:
            return MOST_DIMS
        return int(self.type.partition("[")[2][:-1]) if "[" in self.type else None


class Signature(NamedTuple):
    doc: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    arguments: tuple[Argument, ...]  # the scalars come last
    choices: tuple[str, ...]  # the axes that a caller gives
    plan_chooses: tuple[str, ...]

    @property
    def tensors(self) -> dict[str, Operand]:
        return {operand.name: operand for operand in (*self.inputs, *self.outputs)}

    @property
    def results(self) -> tuple[Operand, ...]:
        """The outputs whose shapes follow from the inputs."""
        return tuple(operand for operand in self.outputs if not operand.updated)

    def named_sizes(self) -> dict[str, tuple[Operand, int]]:
        """Each name that the shapes give a size, with the first required input that has it, and its dim there."""
        taken = {argument.name for argument in self.arguments}
        found: dict[str, tuple[Operand, int]] = {}
        for operand in self.inputs:
            for dim, entry in enumerate(operand.sizes, -len(operand.sizes)):
                if entry.isidentifier() and entry not in taken and not operand.optional:
                    found.setdefault(entry, (operand, dim))
        return found

    def to_json(self) -> dict[str, Any]:
        def members(value: Any) -> dict[str, Any]:
            return {key: item for key, item in value._asdict().items() if item != value._field_defaults.get(key, ...)}

        lists = {key: list(map(members, getattr(self, key))) for key in ("inputs", "outputs", "arguments")}
        return self._asdict() | lists

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        def build(kind: Any, members: Mapping[str, Any]) -> Any:
            return kind(**{key: _frozen(item) for key, item in members.items()})

        kinds = {"inputs": Operand, "outputs": Operand, "arguments": Argument}
        lists = {key: [build(kind, each) for each in data[key]] for key, kind in kinds.items()}
        signature: Self = build(cls, {**data, **lists})
        return signature


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


class PushMember(NamedTuple):
    name: str
    type: str  # a GLSL scalar or vector
    length: int | None  # of an array
    offset: int


class Constant(NamedTuple):
    name: str
    type: str
    default: str  # as GLSL and C both spell it, or an enumerator
    id: int
    enumerators: tuple[str, ...] = ()


class ParameterBlock(NamedTuple):
    """A kernel's push constants and specialization constants."""

    owner: str  # a family or a strategy
    name: str  # by which templates and other blocks call it
    base: "ParameterBlock | None"
    push: tuple[PushMember, ...]
    constants: tuple[Constant, ...]

    def chain(self) -> list["ParameterBlock"]:
        """Its bases, and then itself."""
        return [*(self.base.chain() if self.base else ()), self]

    @property
    def own_names(self) -> list[str]:
        return [member.name for member in self.push] + [constant.name for constant in self.constants]

    @property
    def all_push(self) -> list[PushMember]:
        return [member for block in self.chain() for member in block.push]

    @property
    def all_constants(self) -> list[Constant]:
        return [constant for block in self.chain() for constant in block.constants]


class SourceFile(NamedTuple):
    path: Path
    text: str
    location: Location  # where it is listed


class Code(NamedTuple):
    """What a family or a strategy adds to the planner."""

    name: str
    location: Location
    blocks: tuple[ParameterBlock, ...] = ()
    files: tuple[SourceFile, ...] = ()
    uses: tuple["Code", ...] = ()

    def strategies(self) -> Iterator["Code"]:
        """All that it uses, each after those that it uses itself."""
        found = {each.name: each for used in self.uses for each in (*used.strategies(), used)}
        return iter(found.values())

    def visible_blocks(self) -> dict[str, ParameterBlock]:
        return {block.name: block for code in (*self.strategies(), self) for block in code.blocks}


class Fill(NamedTuple):
    """A push constant's value, or the values of its lanes."""

    expressions: tuple[Expression, ...]
    location: Location


class Operation(NamedTuple):
    """A signature, and how calls of it are planned and checked."""

    signature: Signature
    location: Location
    prototype: tuple[str, ...]
    dispatches: int
    plan_params: tuple[str, ...]
    fill: Mapping[str, Fill]
    check: SourceFile | None
    bench: tuple[Mapping[str, Any], ...]
