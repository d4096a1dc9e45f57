"""The rules on what a shader's code does: barriers that some threads miss, and indexed uniform vectors."""

import functools
from collections.abc import Iterable, Iterator

from vkgen.review.lint.dataflow import Dataflow
from vkgen.review.lint.dependence import RUN_TIME, SPECIALIZATION, THREAD, THREAD_SOURCES
from vkgen.review.lint.finding import Finding, Place
from vkgen.review.lint.flow import Block, Function, Program
from vkgen.review.lint.memo import remembered
from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Binary

_BARRIER_ADVICE = "every thread of a workgroup must reach each barrier; guard the loads and stores instead"
_INDEX_ADVICE = "this crashes some mobile drivers (Adreno 740); choose among .x, .y, .z and .w with ?: or mix()"


def check_code(binary: Binary, interface: Interface) -> list[Finding]:
    """The module must be unoptimised. Findings have places if it has debug lines."""
    program = Program(binary)
    if not program.has_barrier and not program.has_vector_index:
        return []
    flow = Dataflow(program, interface)
    return [*_Barriers(program).findings(flow), *_vector_indices(flow)]


def _vector_indices(flow: Dataflow) -> Iterator[Finding]:
    for (vector, _, place), bits in flow.indices.items():
        if bits:
            kind = "a specialization constant" if bits & (SPECIALIZATION | RUN_TIME) == SPECIALIZATION else "a variable"
            message = f"the uniform vector '{vector}' is indexed by {kind}"
            yield Finding("vector-index", message, place, _INDEX_ADVICE, subject="index")


class _Barriers:
    def __init__(self, program: Program) -> None:
        self._functions = program.functions

    def findings(self, flow: Dataflow) -> Iterator[Finding]:
        for (function, label), bits in flow.conditions.items():
            if not bits & THREAD:
                continue
            branch, end = function.blocks[label], function.meeting_points[label]
            if not self._first_in(function, function.reach(branch, end)):
                continue
            values = flow.values_of(function)
            possible = functools.partial(values.successors, facts=values.facts_where_threads_part(branch))
            if barrier := self._first_in(function, function.reach(branch, end, successors=possible)):
                source = next(name for bit, name in THREAD_SOURCES.items() if bits & bit)
                message = f"{self._what_happens(function, branch, end)}; the condition depends on {source}"
                yield Finding("barrier", message, branch.place, _BARRIER_ADVICE, (("the barrier", barrier),), "barrier")

    def _what_happens(self, function: Function, branch: Block, end: int) -> str:
        if not branch.merge:
            return "only some threads stay in this loop and reach a barrier"
        loops = [block.label for block in function.blocks.values() if block.is_loop]
        if branch.merge == end or self._first_in(function, function.reach(branch, branch.merge, end, *loops)):
            return "only some threads take this branch and reach a barrier"
        return "some threads exit here, before a barrier"

    @remembered
    def _first_in_function(self, function: Function) -> Place | None:
        return self._first_in(function, function.blocks)

    def _first_in(self, function: Function, labels: Iterable[int]) -> Place | None:
        """A barrier in these blocks, or in a function that they call."""
        wanted = set(labels)
        for block in (block for label, block in function.blocks.items() if label in wanted):
            called = (self._first_in_function(self._functions[callee]) for callee in block.calls)
            if barrier := next(filter(None, (*block.barriers, *called)), None):
                return barrier
        return None
