"""Remembers a finished build, so that the next knows what was edited before anything heavy is imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.caching.store import FileState, code_key, make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import Dialect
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


class FamilyRecord(NamedTuple):
    fingerprints: dict[str, str]  # of the files that only some families depend on
    variants: int
    dialect: Dialect
    variant_files: tuple[str, ...]  # enough to read it again


class BuildRecord(NamedTuple):
    fingerprints: dict[str, str]  # of the files that any family may depend on
    families: dict[str, FamilyRecord]
    warnings: list[Diagnostic]
    states: dict[str, FileState]  # of the output folder's files
    details: dict[str, Any]  # the driver's own; plain data, so that reading them imports nothing

    def summary(self) -> Summary:
        return Summary(sum(family.variants for family in self.families.values()), self.warnings)

    def with_part(self, part: "BuildRecord") -> "BuildRecord":
        """After some families were built anew."""
        fingerprints, families = self.fingerprints | part.fingerprints, self.families | part.families
        return self._replace(fingerprints=fingerprints, families=families, details=self.details | part.details)

    def all_fingerprints(self) -> dict[str, str]:
        parts = self.fingerprints, *(family.fingerprints for family in self.families.values())
        return {name: digest for part in parts for name, digest in part.items()}


class Edit(NamedTuple):
    """What has changed since a build, if it is no more than the files of some families."""

    last: BuildRecord
    families: Mapping[str, FamilyRecord]  # as they were


class Stamp:
    def __init__(self, setup: Setup, request: object, out: Path) -> None:
        """The request's `repr` must hold all else that the build depends on, other than the files that it reads."""
        self._cache, self.out = setup.cache, out
        self._key = make_key("stamp", code_key(), str(Path.cwd()), str(out), repr(request), setup.description)

    def edit(self, inputs: Inputs) -> Edit | None:
        """By the inputs' contents. It holds only if the output is untouched too."""
        last: BuildRecord | None = self._cache.load(self._key)
        if last is None or not inputs.confirm(last.fingerprints):
            return None
        return Edit(last, {name: each for name, each in last.families.items() if not inputs.confirm(each.fingerprints)})

    def save(self, record: BuildRecord) -> None:
        self._cache.save(self._key, record)
