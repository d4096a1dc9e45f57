"""Runs every rule on every variant, and reports each finding once, at the line that the user wrote."""

import functools
import re
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import code_key, make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.messages import Messages
from vkgen.compiler.model import CompileError, CompileJob, Options
from vkgen.compiler.pool import Pool
from vkgen.errors import Diagnostic, Location, Report
from vkgen.render.model import FrontEnd, Source
from vkgen.review.lint.examination import Examined
from vkgen.review.lint.finding import Finding, Place
from vkgen.review.lint.plan import Plan
from vkgen.spec.model import Family, Variant
from vkgen.spec.tally import Tally

_MOST_PENDING = 256  # enough to keep the workers busy while the next family is rendered
_IGNORE_COMMENT = re.compile(r"(?://|/\*|\{#-?)\s*lint:\s*ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)")


class Linted(NamedTuple):
    findings: list[Diagnostic]
    constants: set[str]  # which of those that the project sets some shader has


class _Subject(NamedTuple):
    plan: Plan
    variant: Variant
    source: Source


def lint(front: FrontEnd, plans: Sequence[Plan], setup: Setup, report: Report) -> Linted:
    """What does not render or compile goes to the report."""
    families = [plan.family for plan in plans]
    locator, failures, constants = _Locator(front), Tally(families), set[str]()
    groups: dict[tuple[Location, str, str], list[tuple[Finding, list[str], Variant]]] = {}
    for subject, outcome in _examine_all(front, plans, setup, report):
        plan, variant, source = subject
        if isinstance(outcome, CompileError):
            messages = Messages(front, plan.family, variant, source, setup.compiler.description)
            failures.add(variant, messages.of_failure(outcome))
            continue
        constants.update(outcome.constants)
        for finding in (each for each in outcome.findings if each.rule not in plan.ignored):
            origins = locator.origins(subject, finding.place)
            related = [(what, locator.origins(subject, place)) for what, place in finding.related]
            lines = [*origins, *(line for _, others in related for line in others)]
            if not any(finding.rule in locator.ignored_at(line) for line in lines):
                notes = [f"{what} is at {others[0]}" for what, others in related]
                groups.setdefault((origins[0], finding.rule, finding.subject), []).append((finding, notes, variant))
    report.add(*failures.diagnostics())
    return Linted([_diagnostic(location, group, families) for (location, *_), group in groups.items()], constants)


def _diagnostic(
    location: Location, group: list[tuple[Finding, list[str], Variant]], families: Sequence[Family]
) -> Diagnostic:
    group.sort(key=lambda each: -each[0].amount)  # the variant that is named is the one that the message describes
    worst, notes, _ = group[0]
    told = Diagnostic(f"{worst.message} [{worst.rule}]", location, notes=(*notes, *filter(None, [worst.advice])))
    tally = Tally(families)
    for *_, variant in group:
        tally.add(variant, [told])
    return tally.diagnostics()[0]


def _examine_all(
    front: FrontEnd, plans: Sequence[Plan], setup: Setup, report: Report
) -> Iterator[tuple[_Subject, Examined | CompileError]]:
    """In the families' order. Findings are cached, so a variant that has not changed costs one small read."""
    rules = make_key("findings", code_key("review/lint", "render"), setup.compiler.identity)
    total, done = sum(len(plan.family.variants) for plan in plans), 0
    waiting: deque[tuple[_Subject, str, Examined | None]] = deque()
    with Pool(setup.compiler, setup.cache, setup.jobs) as pool:

        def finished(most_pending: int) -> Iterator[tuple[_Subject, Examined | CompileError]]:
            nonlocal done
            arrivals = pool.drain(wait=True)
            while waiting:
                subject, key, known = waiting[0]
                if known or pool.has_outcome(key):
                    outcome = known or pool.outcome(key)
                    if not known and isinstance(outcome, Examined):
                        setup.cache.save(key, outcome)
                    waiting.popleft()
                    done += 1
                    yield subject, outcome
                elif pool.pending > most_pending:
                    next(arrivals)
                    setup.progress(done, total)
                else:
                    return

        for plan in plans:
            sources: list[Source] = []
            with report.collect():
                sources = front.render(plan.family)
            for variant, source in zip(plan.family.variants, sources, strict=False):
                examination, description = plan.examination(variant.target)
                options = Options(variant.stage, variant.target, "none", search=source.search)
                digests = (part for name, include in source.includes.items() for part in (name, include.digest))
                key = make_key(rules, description, repr(options), source.path, source.text, *digests)
                waiting.append((_Subject(plan, variant, source), key, known := setup.cache.load(key)))
                if not known:
                    includes = {name: include.text for name, include in source.includes.items()}
                    pool.start(CompileJob(key, source.path, source.text, includes, options, examination.run))
                yield from finished(_MOST_PENDING)
        yield from finished(0)


class _Locator:
    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._known: dict[tuple[object, ...], tuple[Location, ...]] = {}
        self._lines = functools.cache(lambda file: Path(file).read_text("utf-8-sig", errors="replace").split("\n"))
        self.ignored_at = functools.cache(self._ignored_at)

    def origins(self, subject: _Subject, place: Place) -> tuple[Location, ...]:
        """Tracing a variant is slow, so those with the same lines at the same place share one trace."""
        (plan, variant, source), (path, line) = subject, place
        family = plan.family
        if path in source.includes:
            key: tuple[object, ...] = family.name, source.includes[path].digest, place
        else:
            path, lines = source.path, source.text.split("\n")
            key = family.name, line, len(lines), *lines[max(line - 2, 0) : line + 1]
        if key not in self._known:
            origins = self._front.origins(family, variant, path)
            self._known[key] = origins[min(max(line, 1), len(origins)) - 1]
        return self._known[key]

    def _ignored_at(self, location: Location) -> list[str]:
        """The rules named by a comment on the line, or on a line of its own above."""
        *_, above, own = ["", "", *self._lines(location.file)[: location.line]]
        comments = _IGNORE_COMMENT.search(own), _IGNORE_COMMENT.match(above.lstrip())
        return [rule for comment in comments if comment for rule in re.findall(r"[\w-]+", comment[1])]
