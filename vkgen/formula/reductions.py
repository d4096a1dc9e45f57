"""The GLSL of every reduction. `folds` has their meanings and bounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vkgen.formula.tree import Type


@dataclass(frozen=True)
class Member:
    """A part of a running result. In the patterns, {a} and {b} are two such results, and {x} is an element."""

    type: "Type"
    start: str
    term: str
    combine: str
    suffix: str = ""  # follows the result's name


@dataclass(frozen=True)
class Accumulator:
    members: tuple[Member, ...]
    finish: str = "{a}"


@dataclass(frozen=True)
class Reduction:
    glsl: Mapping["Type", Accumulator]  # by the type of the elements, which are promoted to the first that holds them
    gives: "Type | None" = None  # if not that type
    has_identity: bool = True


def _arithmetic(start: int, combine: str) -> Reduction:
    starts: dict[Type, float] = {"int": start, "float": float(start), "double": float(start)}
    return Reduction({type: Accumulator((Member(type, str(each), "{x}", combine),)) for type, each in starts.items()})


def _highest_rank(term: str) -> Member:
    return Member("int", "LOWEST_INT", term, "max({a}_rank, {b}_rank)", "_rank")


def _extreme(of_bools: Accumulator, flip_int: str, flip_float: str, of_doubles: Member) -> Reduction:
    """Floats go by their ranks, which no driver's view of NaN or infinity can touch."""
    return Reduction(
        {
            "bool": of_bools,
            "int": Accumulator((_highest_rank(flip_int + "{x}"),), flip_int + "{a}_rank"),
            "float": Accumulator((_highest_rank(f"to_rank({flip_float}{{x}})"),), flip_float + "from_rank({a}_rank)"),
            "double": Accumulator((of_doubles,)),
        },
        has_identity=False,
    )


def _position(flip_int: str, flip_float: str) -> Reduction:
    position = Member("int", "HIGHEST_INT", "position", "best_position({a}_rank, {a}, {b}_rank, {b})")
    ranks: dict[Type, str] = {"int": flip_int + "{x}", "float": f"tying_rank({flip_float}{{x}})"}
    accumulators = {type: Accumulator((_highest_rank(rank), position)) for type, rank in ranks.items()}
    return Reduction(accumulators, "int", has_identity=False)


_ANY = Accumulator((Member("int", "0", "int({x})", "{a} | {b}"),), "bool({a})")
_ALL = Accumulator((Member("int", "1", "int({x})", "{a} & {b}"),), "bool({a})")

# `mean` is a sum over the count.
REDUCTIONS: Mapping[str, Reduction] = {
    "sum": _arithmetic(0, "{a} + {b}"),
    "prod": _arithmetic(1, "{a} * {b}"),
    "amax": _extreme(_ANY, "", "", Member("double", "-OPAQUE_INF", "{x}", "maximum({a}, {b})")),
    "amin": _extreme(_ALL, "~", "-", Member("double", "OPAQUE_INF", "{x}", "minimum({a}, {b})")),
    "argmax": _position("", ""),
    "argmin": _position("~", "-"),
    "any": Reduction({"bool": _ANY}),
    "all": Reduction({"bool": _ALL}),
}
