"""Follows what values depend on through variables, branches and calls.

A call is analysed anew for each distinct set of arguments; GLSL has no recursion. Memory that threads share holds
the same for all of them, so a load from it depends only on its address.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from vkgen.review.lint import dependence as on
from vkgen.review.lint.dependence import Dependence, component, join, of_components, overall, read, write
from vkgen.review.lint.flow import EXIT, Block, Code, Function, Pointer, Program, VectorIndex
from vkgen.spirv.grammar import Decoration, Op, opcodes
from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Words

State = dict[int, Dependence]  # by variable

_SPECIALIZED = opcodes("SpecConstant")
_INPUT, _PRIVATE = 1, 6  # storage classes
_LOCAL_ID, _GLOBAL_ID, _LOCAL_INDEX, *_SUBGROUP_IDS = 27, 28, 29, 40, 41  # built-ins
# NumWorkgroups, WorkgroupId, SubgroupSize, NumSubgroups, DrawIndex, DeviceIndex, ViewIndex
_SAME_IN_WORKGROUP = (24, 26, 36, 38, 4426, 4438, 4440)
_BY_COMPONENT = frozenset([83, *range(109, 117), *range(126, 143), *range(156, 206), 400])
# Of GLSL.std.450: all but those on matrices, packing and geometry.
_EXTENDED_BY_COMPONENT = frozenset([*range(1, 33), *range(37, 51), *range(73, 76), *range(79, 82)])
# Votes, broadcasts and shuffles of a value that all threads share give such a value. These do not.
_SOURCES = {
    **dict.fromkeys([333, *range(339, 345), *range(347, 353), 361, 364, 4421], on.SUBGROUP),
    **dict.fromkeys([*range(229, 243), 5614, 5615, 6035], on.ATOMIC),
}
# Where an instruction has a literal among its ids: a group operation, or the mask of image operands.
_LITERAL_AT = {
    **dict.fromkeys([342, *range(349, 365)], 3),
    **dict.fromkeys([87, 88, 91, 92, 95, 98], 4),
    **dict.fromkeys([89, 90, 93, 94, 96, 97], 5),
}


class _Outcome(NamedTuple):
    returned: Dependence
    state: State  # of the parameters and private variables


class Dataflow:
    def __init__(self, program: Program, interface: Interface, is_rough: bool) -> None:
        """A rough analysis assumes the worst of each function that has nothing to check, which is much quicker."""
        self.program, self._is_rough = program, is_rough
        self.conditions: dict[tuple[Function, int], int] = {}  # what each block's branch depends on
        self.indices: dict[VectorIndex, int] = {}
        binary, wide_sides = program.binary, _wide_sides(program, interface)
        self.constants: State = {
            constant: on.SPECIALIZATION for constant, (opcode, *_) in binary.constants.items() if opcode in _SPECIALIZED
        }
        self.privates = [variable for variable, (_, storage) in binary.variables.items() if storage == _PRIVATE]
        self.memory: State = {
            variable: _input(binary.decoration(variable, Decoration.BuiltIn), wide_sides)
            if storage == _INPUT
            else on.RUN_TIME
            for variable, (_, storage) in binary.variables.items()
            if storage != _PRIVATE
        }
        self.sizes = {type_id: parts[1] for type_id, (kind, parts) in binary.types.items() if kind == Op.TypeVector}
        self._has_checks = functools.cache(self._find_checks)
        self.call = functools.cache(self._call)
        self.private_stores = functools.cache(self._private_stores)
        self.stores_before = functools.cache(self._stores_before)
        self.call(program.entry, (), (0,) * len(self.privates))

    def _call(self, function: Function, arguments: Sequence[Dependence], privates: Sequence[Dependence]) -> _Outcome:
        given = dict(zip(function.parameters, arguments, strict=True))
        state = given | dict(zip(self.privates, privates, strict=True))
        if self._is_rough and not self._has_checks(function):
            return _Outcome(on.ANYTHING, dict.fromkeys(state, on.ANYTHING))
        return _Call(self, function, given).run(state)

    def _find_checks(self, function: Function) -> bool:
        blocks = function.blocks.values()
        callees = (self.program.functions[callee] for block in blocks for callee in block.calls)
        return any(block.barriers or block.vector_indices for block in blocks) or any(map(self._has_checks, callees))

    def _private_stores(self, function: Function) -> set[Pointer]:
        stores = self._stores([*function.blocks.values()])
        return {pointer for pointer in stores if pointer.variable in self.privates}

    def _stores_before(self, function: Function, start: int, end: int) -> tuple[set[Pointer], bool]:
        """What may be written between two blocks, and whether the first can run again meanwhile."""
        region = function.reach(function.blocks[start], end)
        return self._stores([function.blocks[label] for label in region]), start in region

    def _stores(self, blocks: list[Block]) -> set[Pointer]:
        own = {pointer for block in blocks for pointer in block.stores if pointer.variable not in self.memory}
        callees = {self.program.functions[callee] for block in blocks for callee in block.calls}
        return own.union(*map(self.private_stores, callees))


def _wide_sides(program: Program, interface: Interface) -> list[bool]:
    """Along which of x, y and z a workgroup has several threads.

    A side that is 1 until it is specialized counts if the shader reads gl_LocalInvocationID along it. Where nothing
    tells the shape, every such side counts.
    """
    binary, sizes = program.binary, interface.local_size or (0, 0, 0)
    sides: set[int | None] = set()
    for variable, _, path in (program.pointers[each] for each in program.loaded & program.pointers.keys()):
        if binary.decoration(variable, Decoration.BuiltIn) in (_LOCAL_ID, _LOCAL_INDEX):
            sides.add(path[0] if path else None)
    is_open = sizes == (1, 1, 1) and (not sides or None in sides)
    return [
        size != 1 or (spec_id is not None and (is_open or side in sides))
        for side, (size, spec_id) in enumerate(zip(sizes, interface.local_size_ids, strict=True))
    ]


def _input(built_in: int | None, wide_sides: list[bool]) -> Dependence:
    if built_in in (_LOCAL_ID, _GLOBAL_ID):
        source = on.LOCAL_ID if built_in == _LOCAL_ID else on.GLOBAL_ID
        return of_components(on.RUN_TIME | source * is_wide for is_wide in wide_sides)
    if built_in in (_LOCAL_INDEX, *_SUBGROUP_IDS):
        return on.RUN_TIME | (on.LOCAL_INDEX if built_in == _LOCAL_INDEX else on.SUBGROUP) * any(wide_sides)
    return on.RUN_TIME | on.OTHER_INPUT * (built_in not in _SAME_IN_WORKGROUP)


class _Call:
    """Runs over a function's blocks until what it knows at the start of each stops growing."""

    def __init__(self, flow: Dataflow, function: Function, arguments: State) -> None:
        self._flow, self._function, self._pointers = flow, function, flow.program.pointers
        self._values: State = flow.constants | arguments
        self._entering: dict[int, State] = {}
        self._meeting: dict[int, dict[int, int]] = {}  # by block: the branches whose paths meet there, and their bits
        self._returned: Dependence = 0

    def run(self, state: State) -> _Outcome:
        blocks = self._function.blocks
        self._entering[next(iter(blocks))] = state
        is_settled = False
        while not is_settled:
            is_settled, done = True, set()
            for label, block in blocks.items():
                done.add(label)
                state = self._run_block(block)
                for successor in block.successors:
                    if self._flow_into(successor, state) and successor in done:
                        is_settled = False
        return _Outcome(join(self._returned, self._path_bits(EXIT)), self._state_at(EXIT))

    def _flow_into(self, label: int, state: State) -> bool:
        """Gives whether the block learns anything."""
        known = self._entering.get(label)
        if known is None:
            self._entering[label] = state.copy()
            return True
        has_grown = False
        for variable, value in state.items() - known.items():
            before = known.get(variable, 0)
            known[variable] = join(before, value)
            has_grown |= known[variable] != before
        return has_grown

    def _state_at(self, label: int) -> State:
        """Where paths meet, what was written on some of them depends on what chose the path."""
        state = self._entering.get(label, {}).copy()
        for branch, bits in self._meeting.get(label, {}).items():
            _mark(state, self._flow.stores_before(self._function, branch, label)[0], bits)
        return state

    def _path_bits(self, label: int) -> int:
        return overall((0, *self._meeting.get(label, {}).values()))

    def _run_block(self, block: Block) -> State:
        flow, function, values = self._flow, self._function, self._values
        state = self._state_at(block.label)
        if block.is_loop and not block.is_unrolled:
            _mark(state, flow.stores_before(function, block.label, block.merge)[0], on.RUN_TIME)
        for opcode, operands in block.steps:
            if opcode == Code.STORE:
                self._store(state, operands[0], values.get(operands[1], 0))
            elif opcode == Code.CALL:
                values[operands[1]] = self._call(state, flow.program.functions[operands[2]], operands[3:])
            elif opcode == Code.RETURN_VALUE:
                self._returned = join(self._returned, values.get(operands[0], 0))
            elif opcode == Code.LOAD:
                values[operands[1]] = self._load(state, operands[2])
            elif opcode == Code.PHI:
                values[operands[1]] = self._joined(operands[2::2], self._path_bits(block.label))
            elif opcode != Code.ACCESS_CHAIN and len(operands) > 1 and operands[0] in flow.program.binary.types:
                values[operands[1]] = self._compute(state, opcode, operands)
        for index in block.vector_indices:
            flow.indices[index] = flow.indices.get(index, 0) | overall(values.get(index.chooser, 0))
        if bits := overall(values.get(block.condition, 0)):
            flow.conditions[function, block.label] = flow.conditions.get((function, block.label), 0) | bits
            end = function.meeting_points[block.label]
            self._meeting.setdefault(end, {})[block.label] = bits
            stores, is_loop = flow.stores_before(function, block.label, end)
            if is_loop:  # its passes cannot be counted beforehand, so it cannot be unrolled
                _mark(state, stores, bits & ~on.THREAD)
        return state

    def _joined(self, ids: Words, start: Dependence = 0) -> Dependence:
        for each in ids:
            start = join(start, self._values.get(each, 0))
        return start

    def _load(self, state: State, address: int) -> Dependence:
        if address not in self._pointers:  # a buffer reference
            return overall(self._values.get(address, 0)) | on.RUN_TIME
        variable, indices, path = self._pointers[address]
        whole = state.get(variable) or self._flow.memory.get(variable, 0)
        return join(read(whole, path), overall(self._joined(indices))) if indices else whole

    def _store(self, state: State, address: int, value: Dependence) -> None:
        pointer = self._pointers.get(address)
        if pointer and pointer.variable not in self._flow.memory:
            variable, indices, path = pointer
            chosen_by = overall(self._joined(indices))
            state[variable] = write(state.get(variable, 0), path, join(value, chosen_by))

    def _operand(self, state: State, operand: int) -> Dependence:
        return self._load(state, operand) if operand in self._pointers else self._values.get(operand, 0)

    def _call(self, state: State, callee: Function, arguments: Words) -> Dependence:
        privates = self._flow.privates
        given = tuple(self._operand(state, each) for each in arguments)
        outcome = self._flow.call(callee, given, tuple(state.get(each, 0) for each in privates))
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            self._store(state, argument, outcome.state.get(parameter, 0))
        state.update({variable: outcome.state.get(variable, 0) for variable in privates})
        return outcome.returned

    def _compute(self, state: State, opcode: int, operands: Words) -> Dependence:
        values, inputs = self._values, operands[2:]
        if opcode in _BY_COMPONENT or (opcode == Code.BITCAST and operands[0] in self._flow.sizes):
            return self._joined(inputs)
        if opcode == Code.EXTRACT:
            return read(values.get(inputs[0], 0), inputs[1:])
        if opcode == Code.INSERT:
            return write(values.get(inputs[1], 0), inputs[2:], values.get(inputs[0], 0))
        # glslang shuffles one vector with itself, and builds vectors from scalars.
        if opcode == Code.SHUFFLE and inputs[0] == inputs[1]:
            return of_components(component(values.get(inputs[0], 0), index) for index in inputs[2:])
        if opcode == Code.CONSTRUCT and self._flow.sizes.get(operands[0], len(inputs)) == len(inputs):
            return of_components(values.get(each, 0) for each in inputs)
        if opcode == Code.EXTENDED:
            if inputs[1] in _EXTENDED_BY_COMPONENT:
                return self._joined(inputs[2:])
            inputs = inputs[2:]
        elif opcode == Code.SHUFFLE:
            inputs = inputs[:2]
        elif at := _LITERAL_AT.get(opcode):
            inputs = operands[2:at] + operands[at + 1 :]
        return overall((_SOURCES.get(opcode, 0), *(self._operand(state, each) for each in inputs)))


def _mark(state: State, pointers: set[Pointer], bits: int) -> None:
    for variable, _, path in pointers:
        state[variable] = write(state.get(variable, 0), path, bits, replaces=False)
