"""Lines names up in slots, so that words of one kind stand under each other."""

import math
from collections import Counter
from collections.abc import Sequence

from vkgen.importing.glslc import Compile

Words = tuple[str, ...]
_GAP = ("", "")
_UNSEEN = 0.01  # the weight of a new word in a slot, for each different one that it has had


def slots_of(compiles: Sequence[Compile], separator: str, suffix: str) -> list[tuple[Words, ...]]:
    """For each name, its word in each slot, or none. The longest names set the slots, and the others follow."""
    macros = " ".join({f"_{macro.lower()}_" for each in compiles for macro in each.macros})
    names = [_with_kinds(_words(each.name.removesuffix(suffix), separator, macros), each) for each in compiles]
    slots: list[Counter[str]] = [Counter(_GAP) for _ in range(max(map(len, names)))]
    rows: dict[int, list[tuple[str, str]]] = {}
    order = sorted(range(len(names)), key=lambda index: -len(names[index]))
    for index in order * 2:  # the second time, with all the others in place
        for slot, old in zip(slots, rows.get(index, ()), strict=False):
            slot.subtract(old)
        rows[index] = _likeliest_row(names[index], slots)
        for slot, new in zip(slots, rows[index], strict=True):
            slot.update(new)
    return [tuple((word,) if word else () for word, _ in rows[index]) for index in range(len(names))]


def _words(name: str, separator: str, macros: str) -> list[str]:
    """What a macro's name keeps together is one word, as `q4_0` is beside DATA_A_Q4_0."""
    words: list[str] = []
    for word in name.split(separator):
        if words and f"_{words[-1]}_{word}_".lower() in macros:
            words[-1] += separator + word
        else:
            words.append(word)
    return words


def _with_kinds(words: list[str], module: Compile) -> list[tuple[str, str]]:
    """A word's kind is the start of a macro that ends with it. It tells the first type in a name from the second."""
    macros = [macro.lower() for macro in module.macros]
    kinds = [next((each.removesuffix(word) for each in macros if each.endswith(f"_{word}")), "") for word in words]
    return [(word, kinds[at] if words.index(word) == at else "") for at, word in enumerate(words)]


def _likeliest_row(name: list[tuple[str, str]], slots: list[Counter[str]]) -> list[tuple[str, str]]:
    """The words keep their order, and go where they and their kinds have been seen most, else to the right."""
    best: dict[int, tuple[float, list[tuple[str, str]]]] = {0: (0.0, [])}  # by the number of words placed
    for slot in slots:
        options = {count: (score, [*row, _GAP]) for count, (score, row) in best.items()}
        for count, (score, row) in best.items():
            for word in name[count : count + 1]:
                total = score + sum(math.log(slot[each] + _UNSEEN * len(slot)) for each in word if each)
                if count + 1 not in options or total >= options[count + 1][0]:
                    options[count + 1] = total, [*row, word]
        best = options
    return best[len(name)][1]
