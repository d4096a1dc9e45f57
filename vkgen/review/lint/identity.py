"""Tells when two values are the same, or differ between threads by the same amount.

Dependence alone cannot: `start + tid < end + tid` depends on the thread twice, and is the same in all of them.
"""

from collections.abc import Callable, Hashable, Mapping

from vkgen.review.lint.flow import Block, Function, Program
from vkgen.review.lint.memo import remembered
from vkgen.spirv.grammar import Op, StorageClass
from vkgen.spirv.reader import Words

Offset = dict[Hashable, int]  # a sum of values that differ between threads: their identities, with their factors
Facts = Mapping[Hashable, bool]  # the answers to conditions, by their identities

_READ_ONLY = (StorageClass.Input, StorageClass.PushConstant)
_PURE = frozenset([Op.Bitcast, *range(Op.SNegate, Op.FMod + 1), *range(Op.LogicalEqual, Op.BitCount + 1)])
_FOLLOWED = _PURE | {Op.Load, Op.Phi}
_OPPOSITES = {
    Op.INotEqual: Op.IEqual,
    Op.LogicalNotEqual: Op.LogicalEqual,
    Op.UGreaterThanEqual: Op.ULessThan,
    Op.SGreaterThanEqual: Op.SLessThan,
    Op.ULessThanEqual: Op.UGreaterThan,
    Op.SLessThanEqual: Op.SGreaterThan,
}
_MOST_DEPTH = 48
_MOST_STEPS = 500  # for one offset


class Values:
    """One function's values, by the instructions that give them."""

    def __init__(self, program: Program, function: Function) -> None:
        self._program, self._function = program, function
        self._steps: dict[int, tuple[int, Words]] = {
            constant: (operands[0], operands[1:])
            for constant, (opcode, _, operands) in program.binary.constants.items()
            if opcode == Op.SpecConstantOp and operands[0] in _PURE
        }
        self._stored: dict[int, list[int]] = {}  # by variable: each value that it is given
        self._changed_otherwise: set[int] = set()  # variables that are written in part, or by a call
        for block in function.blocks.values():
            for opcode, operands in block.steps:
                if opcode in _FOLLOWED:
                    self._steps[operands[1]] = opcode, operands[2:]
                elif opcode == Op.Store:
                    self._stored.setdefault(operands[0], []).append(operands[1])
            self._changed_otherwise.update(pointer.variable for pointer in block.stores if pointer.indices)
            self._changed_otherwise.update(block.passed)

    @remembered
    def _identity(self, value: int, depth: int = 0) -> Hashable | None:
        """Equal for values that are equal all through a call of the function. None for one that may change."""
        opcode, operands = self._steps.get(value, (None, ()))
        if opcode is None or depth > _MOST_DEPTH:
            return value if value in self._program.binary.constants or value in self._function.parameters else None
        if opcode in _PURE:
            parts = [self._identity(each, depth + 1) for each in operands]
            return None if None in parts else (opcode, *parts)
        pointer = self._program.pointers.get(operands[0]) if opcode == Op.Load else None
        if not pointer or None in pointer.path or pointer.variable in self._changed_otherwise:
            return None
        variable, stored = pointer.variable, self._stored.get(pointer.variable, [])
        if found := self._program.binary.variables.get(variable):
            return (Op.Load, variable, pointer.path) if found[1] in _READ_ONLY else None
        if variable in self._function.parameters:
            return None if stored else (Op.Load, variable, pointer.path)
        return self._identity(stored[0], depth + 1) if len(stored) == 1 and not pointer.path else None

    def move_together(
        self, first: int, second: int, varies: Callable[[int], bool], is_torn: Callable[[int], bool]
    ) -> bool:
        """Whether two integers have the same difference in all threads.

        `varies` tells if a value depends on the thread, and `is_torn` if only some threads write a variable.
        """
        steps = iter(range(_MOST_STEPS))

        def offset(value: int, assumed: Mapping[int, Offset | None]) -> Offset | None:
            opcode, operands = self._steps.get(value, (None, ()))
            if next(steps, None) is None or len(assumed) > _MOST_DEPTH:
                return None
            if opcode in (Op.IAdd, Op.ISub):
                return _sum(offset(operands[0], assumed), offset(operands[1], assumed), 1 if opcode == Op.IAdd else -1)
            if opcode == Op.Bitcast:
                return offset(operands[0], assumed)
            if opcode == Op.Load and operands[0] in assumed:
                return assumed[operands[0]]
            if not varies(value):
                return {}
            if opcode == Op.Load and self._is_plain_local(variable := operands[0]):
                if is_torn(variable):
                    return None
                # By induction: the first store sets the offset, and each later one must keep it.
                start, *later = self._stored[variable]
                found = offset(start, {**assumed, variable: None})
                return found if all(offset(each, {**assumed, variable: found}) == found for each in later) else None
            identity = self._identity(value)
            return None if identity is None else {identity: 1}

        return _sum(offset(first, {}), offset(second, {}), -1) == {}

    def _is_plain_local(self, variable: int) -> bool:
        others = self._program.binary.variables, self._function.parameters, self._changed_otherwise
        is_whole = variable in self._stored and self._program.pointers.get(variable, [None])[0] == variable
        return is_whole and not any(variable in each for each in others)

    def facts_where_threads_part(self, block: Block) -> Facts:
        """What must hold for this block to run, and for its branch to go both ways."""
        facts: dict[Hashable, bool] = {}
        for guard, holds in self._function.guards_of(block.label):
            facts |= self._implied(guard.condition, holds)
        opcode, _ = self._logic(block.condition)
        if block.is_two_way and opcode in (Op.LogicalAnd, Op.LogicalOr):
            facts |= self._implied(block.condition, opcode == Op.LogicalAnd)
        return facts

    def _logic(self, condition: int) -> tuple[int | None, Words]:
        """An instruction, with a short-circuit `&&` or `||` as the plain one."""
        opcode, operands = self._steps.get(condition, (None, ()))
        if opcode == Op.Phi and len(operands) == 4:
            first = self._function.all_blocks[operands[1]]
            if first.is_two_way and first.condition == operands[0]:
                return Op.LogicalOr if first.successors[0] == first.merge else Op.LogicalAnd, operands[::2]
        return opcode, operands

    def _question(self, condition: int) -> tuple[Hashable | None, bool]:
        """A condition's identity without its negations, and the answer to that which makes it true."""
        asked, answer = self._identity(condition), True
        while isinstance(asked, tuple) and asked[0] == Op.LogicalNot:
            asked, answer = asked[1], not answer
        if isinstance(asked, tuple) and asked[0] in _OPPOSITES:
            return (_OPPOSITES[asked[0]], *asked[1:]), not answer
        return asked, answer

    def _implied(self, condition: int, holds: bool) -> dict[Hashable, bool]:
        opcode, operands = self._logic(condition)
        if opcode == Op.LogicalNot:
            return self._implied(operands[0], not holds)
        if opcode == (Op.LogicalAnd if holds else Op.LogicalOr):
            return self._implied(operands[0], holds) | self._implied(operands[1], holds)
        asked, answer = self._question(condition)
        return {} if asked is None else {asked: answer == holds}

    def successors(self, block: Block, facts: Facts) -> Words:
        """Those that the facts do not rule out."""
        if not block.is_two_way or not facts:
            return block.successors
        return tuple(
            label
            for label, holds in zip(block.successors, (True, False), strict=True)
            if all(
                facts.get(asked, answer) == answer for asked, answer in self._implied(block.condition, holds).items()
            )
        )


def _sum(first: Offset | None, second: Offset | None, sign: int) -> Offset | None:
    if first is None or second is None:
        return None
    total = {term: first.get(term, 0) + sign * second.get(term, 0) for term in first.keys() | second.keys()}
    return {term: factor for term, factor in total.items() if factor}
