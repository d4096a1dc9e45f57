"""The `lint` key of `vkgen.yaml` and of a variant file."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from vkgen.errors import Location, Report, fault
from vkgen.spec import document
from vkgen.spec.document import Node, as_choice, as_list, as_mapping, as_text
from vkgen.spec.model import LINT_RULES, Located

_MOST_SPECIALIZATIONS = 1024


class Number(NamedTuple):
    name: str
    value: int
    location: Location


class LintSettings(NamedTuple):
    ignore: tuple[str, ...] = ()
    limits: tuple[Located | Number, ...] = ()  # profiles, files and single limits; a later one wins
    constants: tuple[tuple[Number, ...], ...] = ()  # each way in which the runtime specializes the shaders


def read_lint_settings(node: Node | None, report: Report) -> LintSettings:
    lint = as_mapping(node or document.EMPTY, "lint")
    document.check_keys(lint, LintSettings._fields, report)
    ignore, limits, constants = (as_list(lint.entries.get(key)) for key in LintSettings._fields)
    return LintSettings(
        tuple(as_choice(each, "lint rule", LINT_RULES) for each in ignore),
        tuple(limit for each in limits for limit in _limits(each)),
        tuple(way for each in constants for way in _specializations(each)),
    )


def _limits(node: Node) -> Iterator[Located | Number]:
    if not isinstance(node, document.Mapping):
        yield Located(as_text(node, "limits"), node.location)
        return
    for name, value in node.entries.items():
        if isinstance(value, document.Sequence):
            yield from (_number(f"{name}[{side}]", each) for side, each in enumerate(value.items))
        else:
            yield _number(name, value)


def _specializations(node: Node) -> Iterator[tuple[Number, ...]]:
    entries = as_mapping(node, "constants").entries
    choices = [[_number(name, each) for each in as_list(values)] for name, values in entries.items()]
    if math.prod(map(len, choices)) > _MOST_SPECIALIZATIONS:
        raise fault(
            f"these constants have more than the limit of {_MOST_SPECIALIZATIONS:,} combinations", node.location
        )
    return itertools.product(*choices)


def _number(name: str, node: Node) -> Number:
    if not isinstance(value := document.as_data(node), int) or value < 0:
        raise fault(f"{name} must be a whole number", node.location)
    return Number(name, int(value), node.location)
