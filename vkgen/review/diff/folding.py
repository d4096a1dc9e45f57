"""Tells whether two edits differ only by what their variants' axis values put into the text."""

import re
from collections.abc import Iterable, Iterator, Mapping

from vkgen.review.diff.edits import Edit, differences
from vkgen.review.diff.snapshot import Built, Snapshot
from vkgen.spec.dtypes import TERMS

_WORD = r"[A-Za-z][A-Za-z0-9]*|[0-9]+|\s+|."
_MOST_PHRASES = 2000
_SLOT = "\0"


class Shape:
    """What an edit changes within its lines, with a slot wherever a word may come from an axis value."""

    def __init__(self, skeleton: str, readings: list[set[str]]) -> None:
        self.skeleton = skeleton
        self._readings = readings  # for each slot: the word itself, and the facts of the variant that equal it

    def absorb(self, other: "Shape") -> bool:
        """Succeeds if one text with substitutions explains this edit, those it has absorbed, and the other."""
        shared = [own & others for own, others in zip(self._readings, other._readings, strict=True)]
        if all(shared):
            self._readings = shared
        return all(shared)


class Vocabulary:
    def __init__(self, snapshot: Snapshot) -> None:
        templates = snapshot.templates()
        self._facts = {
            (family, axis, value): list(_facts(axis, value, templates.params(family, axis, value) if templates else {}))
            for family, axes in snapshot.families.items()
            for axis, values in axes.items()
            for value in values
        }
        self._words = {text for facts in self._facts.values() for _, text in facts}
        phrases = sorted((text for text in self._words if not re.fullmatch(_WORD, text)), key=lambda t: (-len(t), t))
        patterns = [re.escape(text) + "(?![A-Za-z0-9])" * text[-1].isalnum() for text in phrases[:_MOST_PHRASES]]
        self._token = re.compile("|".join([*patterns, _WORD]), re.DOTALL)

    def _tokens(self, lines: Iterable[str]) -> list[str]:
        return self._token.findall("\n".join(map(str.strip, lines)).strip().replace(_SLOT, " "))

    def outline(self, *parts: Iterable[str]) -> tuple[str, ...]:
        """The lines without their numbers and axis values: the same for most of a template line's expansions."""
        return tuple(
            "".join([_SLOT if word in self._words or word.isdigit() else word for word in self._tokens(lines)])
            for lines in parts
        )

    def shape(self, edit: Edit, variant: Built) -> Shape:
        old, new = self._tokens(edit.removed), self._tokens(edit.added)
        words = [
            word
            for old_start, old_end, new_start, new_end in differences(old, new)
            for word in ("\n-\n", *old[old_start:old_end], "\n+\n", *new[new_start:new_end])
        ]
        facts = [fact for axis, value in variant.axes.items() for fact in self._facts[variant.family, axis, value]]
        slots = [word for word in words if word in self._words]
        readings = [{f"={word}", *(name for name, text in facts if text == word)} for word in slots]
        return Shape("".join([_SLOT if word in self._words else word for word in words]), readings)


def _facts(axis: str, value: str, params: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """All that a template can print of an axis value, each with a name."""
    term = TERMS.get(axis.rpartition("_")[2], {}).get(value)
    known = {"": value, "upper": value.upper(), **(vars(term) if term else {}), **params}
    for name, fact in known.items():
        text = str(fact).lower() if isinstance(fact, bool) else str(fact).strip()
        if isinstance(fact, str | int | float) and text:
            yield f"{axis}.{name}", text
