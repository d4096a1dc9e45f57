"""Follows what values depend on through variables, branches and calls.

A call is analysed anew for each distinct set of arguments; GLSL has no recursion. Memory that threads share holds
the same for all of them, so a load from it depends only on its address.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from vkgen.review.lint import dependence as on
from vkgen.review.lint import kinds
from vkgen.review.lint.dependence import Dependence, component, join, of_components, overall, read, write
from vkgen.review.lint.flow import EXIT, Block, Function, Pointer, Program, VectorIndex
from vkgen.review.lint.identity import Values
from vkgen.review.lint.memo import remembered
from vkgen.review.lint.slices import Slice
from vkgen.spirv.grammar import BuiltIn, Decoration, GroupOperation, Op, StorageClass
from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Words

State = dict[int, Dependence]  # by variable


class _Outcome(NamedTuple):
    returned: Dependence
    state: State  # of the parameters and private variables


class Dataflow:
    def __init__(self, program: Program, interface: Interface) -> None:
        self.program, self.slice = program, Slice(program)
        self.conditions: dict[tuple[Function, int], int] = {}  # what each block's branch depends on
        self.indices: dict[VectorIndex, int] = {}
        binary, wide_sides = program.binary, _wide_sides(program, interface)
        self.constants: State = {
            constant: on.SPECIALIZATION
            for constant, (opcode, *_) in binary.constants.items()
            if opcode in kinds.SPECIALIZED
        }
        self.privates = [
            variable
            for variable, (_, storage) in binary.variables.items()
            if storage == StorageClass.Private and variable in self.slice.ids
        ]
        self.memory: State = {
            variable: _input(binary.decoration(variable, Decoration.BuiltIn), wide_sides)
            if storage == StorageClass.Input
            else on.RUN_TIME
            for variable, (_, storage) in binary.variables.items()
            if storage != StorageClass.Private
        }
        self.sizes = {type_id: parts[1] for type_id, (kind, parts) in binary.types.items() if kind == Op.TypeVector}
        self.values_of = functools.cache(functools.partial(Values, program))
        self.call(program.entry, (), (0,) * len(self.privates))

    @remembered
    def call(self, function: Function, arguments: Sequence[Dependence], privates: Sequence[Dependence]) -> _Outcome:
        given = dict(zip(function.parameters, arguments, strict=True))
        state = given | dict(zip(self.privates, privates, strict=True))
        return _Call(self, function, given).run(state)

    @remembered
    def _private_stores(self, function: Function) -> set[Pointer]:
        stores = self._stores([*function.blocks.values()])
        return {pointer for pointer in stores if pointer.variable in self.privates}

    @remembered
    def stores_before(self, function: Function, start: int, end: int) -> tuple[set[Pointer], bool]:
        """What may be written between two blocks, and whether the first can run again meanwhile."""
        region = function.reach(function.blocks[start], end)
        stores, wanted = self._stores([function.blocks[label] for label in region]), self.slice.ids
        return {pointer for pointer in stores if pointer.variable in wanted}, start in region

    def _stores(self, blocks: list[Block]) -> set[Pointer]:
        own = {pointer for block in blocks for pointer in block.stores if pointer.variable not in self.memory}
        callees = {self.program.functions[callee] for block in blocks for callee in block.calls}
        return own.union(*map(self._private_stores, callees))


def _wide_sides(program: Program, interface: Interface) -> list[bool]:
    """Along which of x, y and z a workgroup has several threads.

    A side that is 1 until it is specialized counts if the shader reads gl_LocalInvocationID along it. Where nothing
    tells the shape, every such side counts.
    """
    binary, sizes = program.binary, interface.local_size or (0, 0, 0)
    sides: set[int | None] = set()
    for variable, _, path in (program.pointers[each] for each in program.loaded & program.pointers.keys()):
        if binary.decoration(variable, Decoration.BuiltIn) in (BuiltIn.LocalInvocationId, BuiltIn.LocalInvocationIndex):
            sides.add(path[0] if path else None)
    is_open = sizes == (1, 1, 1) and (not sides or None in sides)
    return [
        size != 1 or (spec_id is not None and (is_open or side in sides))
        for side, (size, spec_id) in enumerate(zip(sizes, interface.local_size_ids, strict=True))
    ]


def _input(built_in: int | None, wide_sides: list[bool]) -> Dependence:
    if built_in in (BuiltIn.LocalInvocationId, BuiltIn.GlobalInvocationId):
        source = on.LOCAL_ID if built_in == BuiltIn.LocalInvocationId else on.GLOBAL_ID
        return of_components(on.RUN_TIME | source * is_wide for is_wide in wide_sides)
    if built_in in (BuiltIn.LocalInvocationIndex, *kinds.SUBGROUP_IDS):
        return on.RUN_TIME | (on.LOCAL_INDEX if built_in == BuiltIn.LocalInvocationIndex else on.SUBGROUP) * any(
            wide_sides
        )
    return on.RUN_TIME | on.OTHER_INPUT * (built_in not in kinds.SAME_IN_WORKGROUP)


class _Call:
    """Runs over a function's blocks until what it knows at the start of each stops growing."""

    def __init__(self, flow: Dataflow, function: Function, arguments: State) -> None:
        self._flow, self._function, self._pointers = flow, function, flow.program.pointers
        self._slice = flow.slice
        self._values: State = flow.constants | arguments
        self._entering: dict[int, State] = {}
        self._meeting: dict[int, dict[int, int]] = {}  # by block: the branches whose paths meet there, and their bits
        self._returned: Dependence = 0
        self._cancelled: set[int] = set()  # results in which the thread's part has cancelled out, as far as is known

    def run(self, state: State) -> _Outcome:
        blocks = self._function.blocks
        self._entering[next(iter(blocks))] = state
        confirmed: State = {}
        is_settled = False
        while not is_settled:
            is_settled, done = True, set()
            for label, block in blocks.items():
                done.add(label)
                state = self._run_block(block)
                for successor in block.successors:
                    if self._flow_into(successor, state) and successor in done:
                        is_settled = False
            # A cancellation rests on values from later blocks, so it must hold in a pass that knows them all.
            if is_settled and self._cancelled and self._values != confirmed:
                is_settled, confirmed = False, self._values.copy()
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
        for opcode, operands in self._slice.steps.get(block.label, ()):
            if opcode == Op.Store:
                self._store(state, operands[0], values.get(operands[1], 0))
            elif opcode == Op.FunctionCall:
                values[operands[1]] = self._call(state, flow.program.functions[operands[2]], operands[3:])
            elif opcode == Op.ReturnValue:
                self._returned = join(self._returned, values.get(operands[0], 0))
            elif opcode == Op.Load:
                values[operands[1]] = self._load(state, operands[2])
            elif opcode == Op.Phi:
                values[operands[1]] = self._joined(operands[2::2], self._path_bits(block.label))
            elif opcode != Op.AccessChain and len(operands) > 1 and operands[0] in flow.program.binary.types:
                values[operands[1]] = self._compute(state, opcode, operands)
        for index in block.vector_indices:
            flow.indices[index] = flow.indices.get(index, 0) | overall(values.get(index.chooser, 0))
        if block.label in self._slice.branches and (bits := overall(values.get(block.condition, 0))):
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

    def _varies(self, value: int) -> bool:
        return bool(overall(self._values.get(value, 0)) & on.THREAD)

    def _is_torn(self, variable: int) -> bool:
        """Whether only some threads write it somewhere."""
        return any(
            Pointer(variable) in self._flow.stores_before(self._function, branch, end)[0]
            for end, branches in self._meeting.items()
            for branch, bits in branches.items()
            if bits & on.THREAD
        )

    def _difference(self, result: int, operands: Words) -> Dependence:
        joined = self._joined(operands)
        values = self._flow.values_of(self._function)
        # Once a result has depended on the thread it stays so, or the passes might never settle.
        if not self._varies(result) and values.move_together(operands[0], operands[1], self._varies, self._is_torn):
            self._cancelled.add(result)
            return overall(joined) & ~on.THREAD
        return joined

    def _compute(self, state: State, opcode: int, operands: Words) -> Dependence:
        values, inputs = self._values, operands[2:]
        if opcode in kinds.INTEGER_DIFFERENCES and all(map(self._varies, inputs)):
            return self._difference(operands[1], inputs)
        if opcode == Op.GroupNonUniformBallotBitCount and inputs[1] != GroupOperation.Reduce:
            return on.SUBGROUP | on.RUN_TIME | overall(values.get(inputs[2], 0))
        if opcode in kinds.BY_COMPONENT or (opcode == Op.Bitcast and operands[0] in self._flow.sizes):
            return self._joined(inputs)
        if opcode == Op.CompositeExtract:
            return read(values.get(inputs[0], 0), inputs[1:])
        if opcode == Op.CompositeInsert:
            return write(values.get(inputs[1], 0), inputs[2:], values.get(inputs[0], 0))
        # glslang shuffles one vector with itself, and builds vectors from scalars.
        if opcode == Op.VectorShuffle and inputs[0] == inputs[1]:
            return of_components(component(values.get(inputs[0], 0), index) for index in inputs[2:])
        if opcode == Op.CompositeConstruct and self._flow.sizes.get(operands[0], len(inputs)) == len(inputs):
            return of_components(values.get(each, 0) for each in inputs)
        if opcode == Op.ExtInst:
            if inputs[1] in kinds.EXTENDED_BY_COMPONENT:
                return self._joined(inputs[2:])
            inputs = inputs[2:]
        elif opcode == Op.VectorShuffle:
            inputs = inputs[:2]
        elif at := kinds.LITERAL_AT.get(opcode):
            inputs = operands[2:at] + operands[at + 1 :]
        return overall((kinds.SOURCES.get(opcode, 0), *(self._operand(state, each) for each in inputs)))


def _mark(state: State, pointers: set[Pointer], bits: int) -> None:
    for variable, _, path in pointers:
        state[variable] = write(state.get(variable, 0), path, bits, replaces=False)
