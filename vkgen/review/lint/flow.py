"""The functions of an unoptimised SPIR-V module as control-flow graphs, with the source line of each step."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from vkgen.review.lint.finding import Place
from vkgen.spirv.grammar import Decoration, LoopControl, Op, Scope, StorageClass
from vkgen.spirv.reader import Binary, Words

EXIT = 0  # the label of the block that every return leads to; no SPIR-V id is 0
_STRUCTURE = frozenset([Op.FunctionParameter, Op.Function, Op.Variable, Op.ControlBarrier]) | frozenset(
    [Op.LoopMerge, Op.SelectionMerge, Op.Label, Op.Branch, Op.BranchConditional, Op.Switch]
)


class Pointer(NamedTuple):
    variable: int
    indices: Words = ()  # ids
    path: tuple[int | None, ...] = ()  # their values, or None for one that is no literal


class VectorIndex(NamedTuple):
    """A component of a vector in a uniform or push-constant block, chosen by something other than a literal."""

    vector: str
    chooser: int  # the id of the index
    place: Place


@dataclass(slots=True)
class Block:
    label: int
    steps: list[tuple[int, Words]] = field(default_factory=list)
    successors: tuple[int, ...] = (EXIT,)
    condition: int = 0  # the id that chooses among the successors
    is_two_way: bool = False  # if so the successors are for true and for false
    place: Place = ("", 0)  # of the branch
    merge: int = 0  # where the `if`, `switch` or loop that starts here ends
    is_loop: bool = False
    is_unrolled: bool = False
    barriers: list[Place] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)
    stores: list[Pointer] = field(default_factory=list)
    passed: list[int] = field(default_factory=list)  # variables that a call is given, and may write
    vector_indices: list[VectorIndex] = field(default_factory=list)


Successors = Callable[[Block], Words]


class Function:
    def __init__(self) -> None:
        self.parameters: list[int] = []
        self.all_blocks: dict[int, Block] = {}

    @functools.cached_property
    def blocks(self) -> dict[int, Block]:
        """Those that can be reached, in the module's order."""
        first = next(iter(self.all_blocks))
        reached = {first} | self.reach(self.all_blocks[first], EXIT)
        return {label: block for label, block in self.all_blocks.items() if label in reached}

    def reach(self, start: Block, *ends: int, successors: Successors = attrgetter("successors")) -> set[int]:
        """The blocks that can run after this one and before any of the ends."""
        seen, waiting = {*ends, EXIT}, list(start.successors)
        for label in waiting:
            if label not in seen:
                seen.add(label)
                waiting += successors(self.all_blocks[label])
        return seen - {*ends, EXIT}

    @functools.cached_property
    def _passed_edges(self) -> dict[int, frozenset[tuple[int, int]]]:
        """By label, the edges of branches that every path to the block takes."""
        passed: dict[int, frozenset[tuple[int, int]]] = {next(iter(self.blocks)): frozenset()}
        is_settled = False
        while not is_settled:
            is_settled = True
            for label, block in self.blocks.items():
                for successor in block.successors if label in passed else ():
                    edges = passed[label] | {(label, successor)} if block.is_two_way else passed[label]
                    if successor not in passed:
                        passed[successor], is_settled = edges, False
                    elif not passed[successor] <= edges:
                        passed[successor], is_settled = passed[successor] & edges, False
        return passed

    def guards_of(self, label: int) -> Iterator[tuple[Block, bool]]:
        """The two-way branches that every path to the block passes, each with the way that it goes."""
        for guard, successor in sorted(self._passed_edges[label]):
            for target, holds in zip(self.blocks[guard].successors, (True, False), strict=True):
                if target == successor:
                    yield self.blocks[guard], holds

    @functools.cached_property
    def meeting_points(self) -> dict[int, int]:
        """Each block's immediate post-dominator: the first block that all paths from it pass through."""
        labels = [*self.blocks, EXIT]
        bits = {label: 1 << number for number, label in enumerate(labels)}
        passed = dict.fromkeys(self.blocks, (1 << len(labels)) - 1) | {EXIT: bits[EXIT]}
        is_settled = False
        while not is_settled:
            is_settled = True
            for label, block in reversed(self.blocks.items()):
                common = passed[block.successors[0]]
                for successor in block.successors[1:]:
                    common &= passed[successor]
                if passed[label] != common | bits[label]:
                    passed[label], is_settled = common | bits[label], False
        owners = {mask: label for label, mask in passed.items()}
        return {label: owners.get(passed[label] & ~bits[label], EXIT) for label in self.blocks}


class Program:
    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.functions: dict[int, Function] = {}
        self.pointers: dict[int, Pointer] = {variable: Pointer(variable) for variable in binary.variables}
        self.literals = {
            constant: operands[0] if opcode == Op.Constant else int(opcode == Op.ConstantTrue)
            for constant, (opcode, _, operands) in binary.constants.items()
            if opcode in (Op.Constant, Op.ConstantTrue, Op.ConstantFalse)
        }
        self.loaded: set[int] = set()  # pointers
        self.has_barrier = self.has_vector_index = False
        self._uniform_blocks = {
            variable: binary.pointee(pointer)
            for variable, (pointer, storage) in binary.variables.items()
            if storage in (StorageClass.Uniform, StorageClass.PushConstant)
        }
        self._uniform_vectors: dict[int, str] = {}  # pointers to them, and what is loaded from those
        self._function, self._block = Function(), Block(EXIT)
        self._line: Words = (0, 0)
        self._read()

    @functools.cached_property
    def entry(self) -> Function:
        return next(each for function, each in self.functions.items() if self.binary.name(function) == "main")

    def _place(self) -> Place:
        return self.binary.strings.get(self._line[0], "").removeprefix("./"), self._line[1]

    def _read(self) -> None:
        for step in self.binary.code():
            opcode, operands = step
            if opcode == Op.Line:
                self._line = operands
            elif opcode in _STRUCTURE:
                self._read_structure(opcode, operands)
            else:
                self._block.steps.append(step)
                if opcode == Op.AccessChain:
                    self._read_access_chain(operands[1], operands[2], operands[3:])
                elif opcode == Op.Load and operands[2] not in self._uniform_vectors:
                    self.loaded.add(operands[2])
                elif opcode == Op.Store and operands[0] in self.pointers:
                    self._block.stores.append(self.pointers[operands[0]])
                elif opcode == Op.FunctionCall:
                    self._block.calls.append(operands[2])
                    passed = [self.pointers[each] for each in operands[3:] if each in self.pointers]
                    self._block.stores += passed
                    self._block.passed += [pointer.variable for pointer in passed]
                elif opcode in (Op.Load, Op.VectorShuffle) and operands[2] in self._uniform_vectors:
                    self._uniform_vectors[operands[1]] = self._uniform_vectors[operands[2]]
                elif opcode == Op.VectorExtractDynamic and operands[2] in self._uniform_vectors:
                    self._add_vector_index(self._uniform_vectors[operands[2]], operands[3])

    def _read_structure(self, opcode: int, operands: Words) -> None:
        block = self._block
        if opcode == Op.Label:
            self._block = self._function.all_blocks[operands[0]] = Block(operands[0])
        elif opcode == Op.Branch:
            block.successors, block.place = operands[:1], self._place()
        elif opcode == Op.BranchConditional and operands[0] in self.literals:
            block.successors = (operands[1] if self.literals[operands[0]] else operands[2],)
        elif opcode in (Op.BranchConditional, Op.Switch):
            targets = operands[1:3] if opcode == Op.BranchConditional else operands[1::2]
            block.condition, block.successors, block.place = operands[0], targets, self._place()
            block.is_two_way = opcode == Op.BranchConditional
        elif opcode in (Op.SelectionMerge, Op.LoopMerge):
            block.merge, block.is_loop = operands[0], opcode == Op.LoopMerge
            block.is_unrolled = block.is_loop and bool(operands[2] & LoopControl.Unroll)
        elif opcode == Op.Variable:
            self.pointers[operands[1]] = Pointer(operands[1])
        elif opcode == Op.FunctionParameter:
            self._function.parameters.append(operands[1])
            if self.binary.types.get(operands[0], [None])[0] == Op.TypePointer:
                self.pointers[operands[1]] = Pointer(operands[1])
        elif opcode == Op.Function:
            self._function = self.functions[operands[1]] = Function()
        elif opcode == Op.ControlBarrier and self.literals.get(operands[0]) == Scope.Workgroup:
            block.barriers.append(self._place())
            self.has_barrier = True

    def _read_access_chain(self, result: int, base: int, indices: Words) -> None:
        start = self.pointers.get(base) or Pointer(base, (base,), (None,))  # a buffer reference is its own address
        path = (*start.path, *map(self.literals.get, indices))
        pointer = self.pointers[result] = Pointer(start.variable, start.indices + indices, path)
        if pointer.variable not in self._uniform_blocks:
            return
        binary, type_id, name = self.binary, self._uniform_blocks[pointer.variable], ""
        for index, value in zip(pointer.indices, path, strict=True):
            kind, parts = binary.types[type_id]
            if kind == Op.TypeStruct and value is not None:
                if binary.decoration(type_id, Decoration.BufferBlock):  # Vulkan 1.0's storage buffer
                    return
                name, type_id = binary.name((type_id, value)), parts[value]
            else:
                type_id = parts[0]
                if kind == Op.TypeVector and value is None:
                    self._add_vector_index(name, index)
        if binary.types[type_id][0] == Op.TypeVector:
            self._uniform_vectors[result] = name

    def _add_vector_index(self, vector: str, index: int) -> None:
        self._block.vector_indices.append(VectorIndex(vector, index, self._place()))
        self.has_vector_index = True
