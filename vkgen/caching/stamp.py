"""Remembers a finished build, so that one with nothing to do ends before anything heavy is imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import Cache, code_key, file_state, make_key
from vkgen.errors import Diagnostic, plural
from vkgen.project.inputs import Inputs


class Summary(NamedTuple):
    variants: int
    warnings: list[Diagnostic]
    compiled: int = 0
    written: int = 0
    removed: int = 0

    def effect_on(self, folder: str) -> str:
        if not self.written and not self.removed:
            return f"{folder} is up to date"
        removed = f", {self.removed:,} removed" if self.removed else ""
        return f"{plural(self.written, 'file')} written to {folder}{removed}"

    def line(self, outcome: str, seconds: float) -> str:
        counts = f"{self.compiled:,} compiled, {self.variants - self.compiled:,} cached"
        return f"{plural(self.variants, 'variant')} ({counts}); {outcome} ({seconds:.2f} s)"


class Stamp:
    def __init__(self, cache: Cache, out: Path, description: str) -> None:
        """`description` must hold all that the build depends on, other than the files that it reads."""
        self._cache, self._out = cache, out
        self._key = make_key("stamp", code_key(), str(Path.cwd()), str(out), description)

    def recall(self, inputs: Inputs) -> Summary | None:
        """The last build's summary, if its inputs have the same contents and its outputs are untouched."""
        entry = self._cache.load(self._key)
        if entry is None:
            return None
        fingerprints, states, summary = entry
        try:
            if not inputs.confirm(fingerprints) or any(
                file_state(f"{self._out}/{name}") != state for name, state in states
            ):
                return None
        except OSError:
            return None
        return Summary(summary.variants, summary.warnings)

    def save(self, inputs: Inputs, states: Mapping[str, tuple[int, ...]], summary: Summary) -> None:
        self._cache.save(self._key, (inputs.fingerprints, list(states.items()), summary))
