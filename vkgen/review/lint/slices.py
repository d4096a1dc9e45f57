"""The part of a shader that can bear on a finding. Most of it computes results, which no rule looks at."""

import functools

from vkgen.review.lint.flow import Block, Function, Program
from vkgen.spirv.grammar import Op, StorageClass
from vkgen.spirv.reader import Words


class Slice:
    """All that leads to a barrier or to a vector's index. The order of steps is ignored, which makes it quick."""

    def __init__(self, program: Program) -> None:
        self.ids: set[int] = set()  # of values, variables, and the blocks and functions whose running matters
        self.branches: set[int] = set()  # blocks
        self._program = program
        self._deciders = functools.cache(_deciders)
        self._homes: dict[int, tuple[int, Block]] = {}  # by label: its function's id
        self._makers: dict[int, list[tuple[int, int]]] = {}  # the label and number of each step that sets an id
        self._arguments: dict[int, list[int]] = {}  # of the calls that are kept, by a parameter that is not wanted yet
        self._kept: set[tuple[int, int]] = set()
        self._wanted: list[int] = []
        for function_id, function in program.functions.items():
            for block in function.blocks.values():
                self._index(function_id, block)
        for variable, (_, storage) in program.binary.variables.items():
            if storage != StorageClass.Private:  # a load from shared memory depends on no store
                self._makers.pop(variable, None)
        for each in self._wanted:
            if each not in self.ids:
                self._want(each)

        self.steps: dict[int, list[tuple[int, Words]]] = {}  # by label
        for label, number in sorted(self._kept):
            self.steps.setdefault(label, []).append(self._homes[label][1].steps[number])

    def _index(self, function_id: int, block: Block) -> None:
        """A function's id stands for its being called, and the negative of that for its result."""
        label, pointers, makers = block.label, self._program.pointers, self._makers
        self._homes[label] = function_id, block
        if block.barriers or block.vector_indices:
            self._wanted += [label, *(index.chooser for index in block.vector_indices)]
        for number, (opcode, operands) in enumerate(block.steps):
            if opcode == Op.Store:
                made: Words = (pointers[operands[0]].variable,) if operands[0] in pointers else ()
            elif opcode == Op.FunctionCall:
                made = *operands[1:3], *(pointers[each].variable for each in operands[3:] if each in pointers)
            else:
                made = (-function_id,) if opcode == Op.ReturnValue else operands[1:2]
            for each in made:
                makers.setdefault(each, []).append((label, number))

    def _want(self, wanted: int) -> None:
        self.ids.add(wanted)
        self._wanted += self._arguments.pop(wanted, ())
        if home := self._homes.get(wanted):
            self._want_deciders(wanted)
            self._wanted.append(home[0])
        for label, number in self._makers.get(wanted, ()):
            opcode, operands = self._homes[label][1].steps[number]
            if opcode == Op.FunctionCall:
                self._want_of_call(wanted, operands)
                self._wanted += [label] if wanted == operands[2] else []
            if (label, number) in self._kept:
                continue
            self._kept.add((label, number))
            if opcode == Op.Phi:
                self._wanted += operands[2::2]
                for source in operands[3::2]:
                    self._want_deciders(source)
            elif opcode == Op.FunctionCall:
                self._keep_arguments(self._program.functions[operands[2]], operands[3:])
                self._want_deciders(label)
            else:
                self._wanted += operands
                if opcode in (Op.Store, Op.ReturnValue):
                    self._want_deciders(label)
                    self._wanted += [label] if wanted in self._program.binary.variables else []

    def _keep_arguments(self, callee: Function, arguments: Words) -> None:
        """A function with a barrier is often given the very data that no rule needs."""
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            if parameter in self.ids:
                self._wanted.append(argument)
            else:
                self._arguments.setdefault(parameter, []).append(argument)

    def _want_of_call(self, wanted: int, operands: Words) -> None:
        _, result, callee, *arguments = operands
        self._wanted += [-callee] if wanted == result else []
        for argument, parameter in zip(arguments, self._program.functions[callee].parameters, strict=True):
            if argument in self._program.pointers and self._program.pointers[argument].variable == wanted:
                self._wanted.append(parameter)

    def _want_deciders(self, label: int) -> None:
        if label in self._homes:  # else it cannot be reached
            for branch in self._deciders(self._program.functions[self._homes[label][0]]).get(label, ()):
                if branch.label not in self.branches:
                    self.branches.add(branch.label)
                    self._wanted.append(branch.condition)


def _deciders(function: Function) -> dict[int, list[Block]]:
    """By label, the branches that decide whether a block runs."""
    found: dict[int, list[Block]] = {}
    for label, block in function.blocks.items():
        for inner in function.reach(block, function.meeting_points[label]) if block.condition else ():
            found.setdefault(inner, []).append(block)
    return found
