"""What a rule reports, in terms of the generated GLSL."""

from typing import NamedTuple

Place = tuple[str, int]  # the path of a variant's source or of one of its includes, and a line counted from 1


class Finding(NamedTuple):
    rule: str
    message: str
    place: Place
    advice: str = ""
    related: tuple[tuple[str, Place], ...] = ()  # other lines that take part, each with what stands there
    subject: str = ""  # if set, findings on one line with the same subject are one, told by the largest `amount`
    amount: int = 0
