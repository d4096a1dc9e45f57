"""Has a command say what it was doing if a plan's C or the driver crashes it. Python itself can do nothing then."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from vkgen.device.native.linker import CFolder
from vkgen.text import printable

_is_reporting = False
_steps: list[str] = []


def report_crashes() -> None:
    """For commands only: a program that uses the Runner keeps its own signal handlers."""
    global _is_reporting
    _is_reporting = os.name == "posix"


@contextmanager
def doing(step: str, subject: object) -> Iterator[None]:
    """A crash in the block is reported with the step, and then those around it."""
    if not _is_reporting:
        yield
        return
    _steps.append(f"{step} {subject}")
    _update()
    try:
        yield
    finally:
        _steps.pop()
        _update()


def _update() -> None:
    ffi, lib, kept = _handler()
    text = printable("vkgen: error: " + "\n  ".join(reversed(_steps))) + "\n"
    words = ffi.new("char[]", text.encode(errors="replace")) if _steps else ffi.NULL
    lib.set_last_words(words)
    kept[:] = [words]


@cache
def _handler() -> tuple[Any, Any, list[Any]]:
    code = CFolder(Path(__file__).with_name("last_words"), ["last_words.h"])
    return code.ffi, code.load(code.sources).lib, []
