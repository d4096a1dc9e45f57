"""Integer arithmetic over specialization constants, kept as steps that both Python and the generated C can follow.

A step is an operation and its operands, each a number or `$N` for the result of step N: "mul $0 4". The last step
gives the result. "constant ID DEFAULT" reads a specialization constant.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence

from vkgen.integers import ARITHMETIC

Term = int | str  # a number, or the `$N` of a step


OPERATIONS: Mapping[str, Callable[..., int]] = {
    **ARITHMETIC,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda a, b: a << (b & 63),
    "shift_right": lambda a, b: a >> (b & 63),
    "equal": lambda a, b: int(a == b),
    "less": lambda a, b: int(a < b),
    "select": lambda condition, a, b: a if condition else b,
    "wrap_unsigned": lambda a, bits: a % (1 << bits),
    "wrap_signed": lambda a, bits: (a + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1),
}


class Steps:
    """Collects the steps of one calculation. What can be worked out at once takes none."""

    def __init__(self) -> None:
        self._terms: dict[str, str] = {}
        self._divisors: dict[Term, int] = {}  # what each step's result is known to be a multiple of

    def apply(self, operation: str, *operands: Term) -> Term:
        if operation == "select" and isinstance(operands[0], int):
            return operands[1 if operands[0] else 2]
        is_defined = operation not in ("div", "mod") or operands[1] != 0
        if operation != "constant" and is_defined and all(isinstance(each, int) for each in operands):
            return OPERATIONS[operation](*operands)
        if (operation, operands[0]) in (("add", 0), ("max", 0)):
            return operands[1]
        term = self._terms.setdefault(" ".join([operation, *map(str, operands)]), f"${len(self._terms)}")
        if operation in ("add", "mul"):
            a, b = map(self._divisor, operands)
            self._divisors[term] = math.gcd(a, b) if operation == "add" else a * b % (1 << 64)
        return term

    def round_up(self, size: Term, multiple: int) -> Term:
        if self._divisor(size) % multiple == 0:
            return size
        return self.apply("mul", self.apply("ceil_div", size, multiple), multiple)

    def _divisor(self, term: Term) -> int:
        return term if isinstance(term, int) else self._divisors.get(term, 1)

    def leading_to(self, result: Term) -> tuple[str, ...]:
        """No steps, if the result is a plain number."""
        return () if isinstance(result, int) else tuple(self._terms)[: int(result[1:]) + 1]


def evaluate(steps: Sequence[str], constants: Mapping[int, int]) -> int | None:
    """With these values of specialization constants, by id. None if the result rests on a division by zero."""
    results: list[int | None] = []
    for operation, *words in map(str.split, steps):
        operands = [results[int(word[1:])] if word.startswith("$") else int(word) for word in words]
        if operation == "constant":
            results.append(constants.get(int(words[0]), operands[1]))
        elif operation == "select" and operands[0] is not None:
            results.append(operands[1 if operands[0] else 2])
        elif None in operands or (operation in ("div", "mod") and not operands[1]):
            results.append(None)
        else:
            results.append(OPERATIONS[operation](*operands))
    return results[-1]
