"""What `vkgen verify` was asked and what it found, as values, as text and as JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vkgen.device.checks.suites import Suite, describe_unchecked
from vkgen.device.vulkan.instance import Description
from vkgen.errors import plural

_MOST_FAILURES_LISTED = 20
_MOST_NAMES_LISTED = 5


@dataclass(frozen=True)
class VerifyOptions:
    out: Path
    device: str | None = None
    validate: bool = False
    minimal: bool = False
    seed: int = 0
    random_cases: int = 2  # in each suite
    case: str | None = None  # run this one alone


@dataclass(frozen=True)
class Failure:
    case: str
    operation: str
    variants: list[str]
    minimal: bool
    message: str


@dataclass
class Tally:
    cases: int = 0
    planned: bool = False
    dispatched: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)
    unbuilt: list[str] = field(default_factory=list)  # cases that need a missing variant, where others of a suite ran
    refused: dict[str, str] = field(default_factory=dict)  # guessed cases that the plan does not take, and why
    lacking_features: set[Suite] = field(default_factory=set)
    without_reference: set[str] = field(default_factory=set)  # as the check files put it
    driver_faults: dict[str, str] = field(default_factory=dict)  # cases that only the driver got wrong, and how

    def count(self, failure: Failure | None) -> None:
        self.cases += 1
        self.failures += [failure] if failure else []

    def add(self, other: "Tally") -> None:
        self.cases += other.cases
        self.dispatched |= other.dispatched
        self.failures += other.failures
        self.unbuilt += other.unbuilt
        self.refused |= other.refused
        self.driver_faults |= other.driver_faults
        self.lacking_features |= other.lacking_features
        self.without_reference |= other.without_reference


@dataclass(frozen=True)
class Verdict:
    device: Description
    tally: Tally
    variants: list[str]  # those selected, of families that can be checked
    unsupported: list[str]  # the device lacks a feature that they need
    missed: list[str]  # the device could run them, but no case did
    unchecked: dict[str, str]  # the other selected families, each with the reason

    @property
    def passed(self) -> bool:
        return not self.tally.failures and not self.missed

    def as_json(self, options: VerifyOptions, repeat: Callable[[Failure], str]) -> dict[str, Any]:
        tally = self.tally
        return {
            "passed": self.passed,
            "device": asdict(self.device),
            "validated": options.validate,
            "minimal": options.minimal,
            "seed": options.seed,
            "cases": tally.cases,
            "variants": len(self.variants),
            "dispatched": len(tally.dispatched),
            "not_dispatched": self.missed,
            "ops_without_reference": sorted(tally.without_reference),
            "unsupported": self.unsupported,
            "unchecked_families": self.unchecked,
            "cases_without_variant": tally.unbuilt,
            "cases_refused": list(tally.refused),
            "driver_faults": tally.driver_faults,
            "failures": [{**asdict(failure), "command": repeat(failure)} for failure in tally.failures],
        }

    def as_lines(self, options: VerifyOptions, repeat: Callable[[Failure], str]) -> list[str]:
        """`repeat` gives the command that runs a failed case again."""
        tally, excused, lines = self.tally, self.tally.driver_faults, []
        for failure in tally.failures[:_MOST_FAILURES_LISTED]:
            lines.append(f"FAILED {' then '.join(failure.variants) or failure.case}")
            details = [failure.operation, *failure.message.splitlines(), f"repeat: {repeat(failure)}"]
            lines += [f"  {detail}" for detail in details]
        if (unlisted := len(tally.failures) - _MOST_FAILURES_LISTED) > 0:
            lines.append(f"... and {plural(unlisted, 'more failure')}; --json lists all")
        for title, names in (
            ("FAILED, as no case dispatched them", self.missed),
            ("The check files have no reference for", sorted(tally.without_reference)),
            ("Not run, as they need a feature that the device lacks", self.unsupported),
            ("Cases not run, as they need a variant that was not built", tally.unbuilt),
            *_by_cause("Cases made from the signature alone, which the plan refused", tally.refused),
            *_by_cause("Wrong only where the driver is", excused),
        ):
            if names:
                rest = f" and {len(names) - _MOST_NAMES_LISTED:,} more" if len(names) > _MOST_NAMES_LISTED else ""
                lines.append(f"{title}: {', '.join(names[:_MOST_NAMES_LISTED])}{rest}")
        lines += [f"Not checked: {line}" for line in describe_unchecked(self.unchecked)]
        modes = ", minimal limits" * options.minimal + ", validation layer on" * options.validate
        lines.append(f"Device: {self.device}{modes}")
        wrong = f"{len(tally.failures):,} wrong" + f", {len(excused):,} spoiled by the driver" * bool(excused)
        lines.append(
            f"{'Passed' if self.passed else 'Failed'}: {plural(tally.cases, 'case')}, {wrong}; "
            f"{len(tally.dispatched):,} of {plural(len(self.variants), 'variant')} dispatched"
        )
        return lines


def _by_cause(title: str, causes: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
    for cause in dict.fromkeys(causes.values()):
        yield f"{title}, as {cause}", [case for case, own in causes.items() if own == cause]
