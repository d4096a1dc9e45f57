"""Second stages that can be summed while the first is still being read, so that a long row is read once less.

They are sums of exp(x - amax(x)) and of (x - mean(x)) ** 2. Such a sum about the largest element or the mean so far
can be moved to any later one.
"""

from typing import NamedTuple

from vkgen.formula.reductions import Member
from vkgen.formula.tree import Formula, Node

COUNT = Member("int", "0", "1", "{a}_count + {b}_count", "_count")  # joins the sum of a mean


class Running(NamedTuple):
    """A sum of the second stage. In the patterns, {p} is the first stage's reduction in some partial result."""

    total: Node
    center: Node  # what is subtracted from each element
    source: Node  # the reduction that gives it
    estimate: str  # of the center
    move: str  # over {total}, the partial result {a} that it is about, and the estimates {from_a} and {from_b}


def running_sums(formula: Formula) -> list[Running]:
    """For all of the second stage, or else none."""
    found = [_running(node) for node in formula.stages[1]] if len(formula.stages) > 1 else []
    sums = [each for each in found if each and each.source in formula.stages[0]]
    return sums if len(sums) == len(found) else []


def counted(formula: Formula) -> set[Node]:
    """The sums whose partial results also count their elements."""
    return {each.source for each in running_sums(formula) if each.source.op == "sum"}


def _running(total: Node) -> Running | None:
    term = total.args[0]
    if total.op != "sum" or term.op not in ("exp", "*") or len({*term.args}) > 1:
        return None
    difference = term.args[0]
    if difference.op != "-" or difference.type != "float":
        return None
    element, center = difference.args
    if term.op == "exp":
        is_largest = center.op == "amax" and center.args[0] is element
        move = "moved_exponentials({total}, {from_a}, {from_b})"
        return Running(total, center, center, "from_rank({p}_rank)", move) if is_largest else None
    if center.op != "/" or center.args[0].op != "sum" or center.args[0].args[0] is not element:
        return None
    divisor = center.args[1]
    is_mean = divisor.op == "float" and divisor.args[0].op == "count"
    move = "moved_squares({total}, {a}_count, {from_a}, {from_b})"
    return Running(total, center, center.args[0], "{p} / float(max({p}_count, 1))", move) if is_mean else None
