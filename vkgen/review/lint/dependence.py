"""What a value depends on, kept apart for each component of a vector, struct or array."""

import functools
import operator
from collections.abc import Iterable, Sequence

# A set of the bits below, or a tuple with one Dependence for each component; the last stands for any that follow.
Dependence = int | tuple["Dependence", ...]
Path = Sequence[int | None]  # of components, with None for one that could be any

SPECIALIZATION = 1
RUN_TIME = 2  # unknown to the compiler, yet the same in all the threads of a workgroup
THREAD_SOURCES = {
    4: "gl_GlobalInvocationID",
    8: "gl_LocalInvocationID",
    16: "gl_LocalInvocationIndex",
    32: "the subgroup",
    64: "the result of an atomic",
    128: "an input that differs between threads",
}
GLOBAL_ID, LOCAL_ID, LOCAL_INDEX, SUBGROUP, ATOMIC, OTHER_INPUT = THREAD_SOURCES
THREAD = sum(THREAD_SOURCES)

_MOST_COMPONENTS = 64  # told apart in an array


def overall(value: Dependence) -> int:
    return value if isinstance(value, int) else functools.reduce(operator.or_, map(overall, value))


def of_components(parts: Iterable[Dependence]) -> Dependence:
    """In its shortest form, so that equal dependences compare equal."""
    kept = list(parts)
    while len(kept) > 1 and kept[-1] == kept[-2]:
        kept.pop()
    return kept[0] if len(kept) == 1 and isinstance(kept[0], int) else tuple(kept)


def component(value: Dependence, index: int) -> Dependence:
    return value if isinstance(value, int) else value[min(index, len(value) - 1)]


def join(first: Dependence, second: Dependence) -> Dependence:
    if isinstance(first, int) and isinstance(second, int):
        return first | second
    if first == second or not second:
        return first
    count = max(len(each) for each in (first, second) if isinstance(each, tuple))
    return of_components(join(component(first, index), component(second, index)) for index in range(count))


def read(value: Dependence, path: Path) -> Dependence:
    for index in path:
        if isinstance(value, int):
            break
        value = functools.reduce(join, value) if index is None else component(value, index)
    return value


def write(whole: Dependence, path: Path, part: Dependence, replaces: bool = True) -> Dependence:
    if not path:
        return part if replaces else join(whole, part)
    parts: list[Dependence] = [whole] if isinstance(whole, int) else list(whole)
    index = path[0]
    if index is None or index >= _MOST_COMPONENTS:
        return of_components(write(each, path[1:], part, replaces=False) for each in parts)
    parts += parts[-1:] * (index + 2 - len(parts))
    parts[index] = write(parts[index], path[1:], part, replaces)
    return of_components(parts)
