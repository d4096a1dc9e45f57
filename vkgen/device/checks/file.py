"""Runs a family's check file, with the defaults for what it leaves out."""

import inspect
import reprlib
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vkgen.device.calls import Call, Op
from vkgen.device.checks import guesses
from vkgen.device.checks.draw import Case, Draw
from vkgen.device.checks.expected import BrokenRule, Expected, NoReference
from vkgen.device.checks.values import ordinary_values
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.tensors import FLOATS, Array
from vkgen.errors import suggest

Labels = Mapping[str, Sequence[Any]]

_SPECIAL_SHARE = 0.25


def _is_numbers(result: Any) -> bool:
    return np.asarray(result.values if isinstance(result, Expected) else result).dtype.kind not in "OSU"


def _as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


_A_CALL = "a call, such as draw.dense(...)", lambda result: isinstance(result, Call)
_A_NUMBER = "a number", lambda result: np.ndim(result) == 0 and _is_numbers(result)
# What each function must give, and the test of that.
_RESULTS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "reference": (
        "numbers for each output, in a tuple if there are several",
        lambda result: all(map(_is_numbers, _as_tuple(result))),
    ),
    "cases": (
        "calls, as `yield draw.dense(...)` does",
        lambda result: isinstance(result, Sequence) and all(isinstance(each, Call | Case) for each in result),
    ),
    "random_case": ("one call, or None", lambda result: isinstance(result, Call | Case | None)),
    "workload": _A_CALL,
    "untuned": _A_CALL,
    "values": ("numbers, or None", lambda result: result is None or _is_numbers(result)),
    "moved_bytes": _A_NUMBER,
    "flops": _A_NUMBER,
    "most_checked": _A_NUMBER,
    "sliceable": ("a dict of lists, or None", lambda result: isinstance(result, Mapping | None)),
}


class CheckFileError(DeviceError):
    """A fault of the check file, and not of the kernel."""


class CheckFile:
    def __init__(self, op: Op, out: Path) -> None:
        assert op.check
        self._names: dict[str, Any] = {"__name__": f"check_{op.name}"}
        try:
            first_line, _, text = (out / op.check["file"]).read_bytes().partition(b"\n")
        except OSError as error:
            raise DeviceError(f"cannot read {out / op.check['file']}: {error.strerror}; run `vkgen build`") from error
        self._source = first_line.decode().partition(" from ")[2].rpartition(". ")[0]  # as the banner names it
        with self._running():
            exec(compile(text, self._source, "exec"), self._names)
        if "reference" not in self._names:
            raise CheckFileError(f"{self._source} has no function `reference`")

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except (NoReference, BrokenRule, PlanError, CheckFileError):
            raise
        except (Exception, SystemExit) as error:  # the file's code can raise anything
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == self._source]
            line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
            raise CheckFileError(
                f"{self._source}{f':{line}' if line else ''}: {type(error).__name__}: {error}"
            ) from error

    def _run(self, name: str, default: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        with self._running():
            result = self._names.get(name, default)(*arguments, **keywords)
            result = list(result) if isinstance(result, Iterator) else result
            wanted, is_sound = _RESULTS.get(name, ("", lambda _: True))
            if not is_sound(result):
                raise CheckFileError(f"{self._source}: `{name}` must give {wanted}, not {reprlib.repr(result)}")
            return result

    def cases(self, draw: Draw) -> list[Case]:
        return [each if isinstance(each, Case) else Case(each) for each in self._run("cases", guesses.cases, draw)]

    def random_case(self, draw: Draw) -> Case | None:
        case = self._run("random_case", guesses.random_case, draw)
        return Case(case, draw.chance(_SPECIAL_SHARE)) if isinstance(case, Call) else case

    def workload(self, draw: Draw, /, **given: Any) -> Call:
        call: Call = self._run("workload", Draw.dense, draw, **given)
        return call

    def untuned(self, draw: Draw, count: int) -> Call:
        call: Call = self._run("untuned", lambda *given: guesses.untuned(draw, count, self.workload), draw, count)
        return call

    def values(self, call: Call, name: str, count: int, random: np.random.Generator, special: bool = False) -> Array:
        tensor = call.tensors[name]
        drawn = self._run("values", lambda *_: None, call, name, count, random, special)
        with np.errstate(all="ignore"):
            values = ordinary_values(tensor, count, random, special) if drawn is None else np.ravel(drawn)
            if values.size != count and not 0 < values.size < count < tensor.size:  # a pattern that is repeated
                raise CheckFileError(f"{self._source}: `values` gave {values.size} values for {name}, not {count}")
            return values.astype(tensor.numpy_type)

    def moved_bytes(self, call: Call) -> int:
        sizes = [tensor.size * tensor.numpy_type.itemsize for tensor in call.tensors.values()]
        return int(self._run("moved_bytes", lambda _: sum(sizes), call))

    def flops(self, call: Call) -> int:
        return int(self._run("flops", lambda _: 0, call))

    def most_checked(self, call: Call) -> float:
        return float(self._run("most_checked", lambda _call: np.inf, call))

    def sliceable(self, call: Call) -> Labels:
        labels: Labels = self._run("sliceable", lambda _: {}, call) or {}
        for name, tensor in call.tensors.items():
            if name in labels and np.shape(np.array(labels[name], object))[:1] != (len(tensor.shape),):
                raise CheckFileError(f"{self._source}: `sliceable` must give a label for each dim of {name}: {tensor}")
        return labels

    def expected(self, call: Call, read: Callable[[str], Array]) -> list[Expected]:
        """For each output. `read` gives a tensor's values before the op ran."""
        known: dict[str, Any] = {"call": call, **call.params, **call.axes, **_arguments(call)}
        known |= {operand.name: None for operand in call.op.signature.inputs}
        parameters = inspect.signature(self._names["reference"]).parameters.values()
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
        for each in parameters:
            if (
                each.name not in (*known, *call.given)
                and each.default is each.empty
                and each.kind is not each.VAR_KEYWORD
            ):
                hint = suggest(each.name, [*known, *call.given])
                raise CheckFileError(f"{self._source}: `reference` takes '{each.name}', which nothing gives{hint}")
        names = [name for name in {*known, *call.given} if takes_all or name in (each.name for each in parameters)]
        with np.errstate(invalid="ignore"):
            given = {name: _widened(call, name, read(name)) if name in call.given else known[name] for name in names}
        results = _as_tuple(self._run("reference", self._names["reference"], **given))
        if len(results) != len(call.outputs):
            raise CheckFileError(
                f"{self._source}: `reference` must give a result for each of {', '.join(call.outputs)}"
            )
        return [each if isinstance(each, Expected) else Expected(np.asarray(each)) for each in results]


def _arguments(call: Call) -> dict[str, Any]:
    """Scalars as a kernel that computes in f32 gets them, so that `x * gain` is an exact reference."""
    dtypes = {tensor.dtype for tensor in call.tensors.values()}
    if "f64" in dtypes or dtypes.isdisjoint(FLOATS):
        return dict(call.args)
    with np.errstate(over="ignore"):
        return {name: float(np.float32(each)) if isinstance(each, float) else each for name, each in call.args.items()}


def _widened(call: Call, name: str, values: Array) -> Array:
    """Integers wrap in 64 bits as they do in fewer, so narrowing a result gives what a device should."""
    dtype = call.tensors[name].dtype
    return values.astype(np.float64 if dtype in FLOATS else bool if dtype == "bool" else np.int64)


@cache
def check_file(op: Op, out: Path) -> CheckFile:
    return CheckFile(op, out)
