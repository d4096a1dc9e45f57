"""Runs every rule on every variant, and reports each finding once, at the line that the user wrote."""

import functools
import marshal
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import code_key, make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.messages import Messages
from vkgen.compiler.model import CompileError, Module, Options
from vkgen.compiler.pool import Pool
from vkgen.errors import Diagnostic, Location, Report
from vkgen.render.model import FrontEnd, Source
from vkgen.review.lint.code_rules import check_code
from vkgen.review.lint.finding import Finding, Place
from vkgen.review.lint.limits import Limits, check_limits, guaranteed
from vkgen.review.lint.preprocessor import Preprocessor, check_conditions
from vkgen.spec.model import Family, Variant
from vkgen.spec.tally import Tally
from vkgen.spirv.reader import Binary, SpirvError, malformed_as_error
from vkgen.spirv.reflect import reflect

_BATCH = 64  # variants that are compiled while the batch before is examined
_IGNORE_COMMENT = re.compile(r"(?://|/\*|\{#-?)\s*lint:\s*ignore\s+([\w-]+(?:\s*,\s*[\w-]+)*)")


class _Subject(NamedTuple):
    family: Family
    variant: Variant
    source: Source


def lint(
    front: FrontEnd,
    families: Sequence[Family],
    setup: Setup,
    device: Limits | None,
    ignored: Collection[str],
    report: Report,
) -> list[Diagnostic]:
    """The findings. What does not render or compile goes to the report."""
    locator, failures = _Locator(front), Tally(families)
    groups: dict[tuple[Location, str, str], list[tuple[Finding, list[str], Variant]]] = {}
    for subject, outcome in _examine_all(front, families, setup, device, report):
        if isinstance(outcome, CompileError):
            failures.add(subject.variant, Messages(front, *subject, setup.compiler.description).of_failure(outcome))
            continue
        for finding in outcome:
            if finding.rule in ignored or finding.rule in subject.family.ignored_rules:
                continue
            origins = locator.origins(subject, finding.place)
            related = [(what, locator.origins(subject, place)) for what, place in finding.related]
            lines = [*origins, *(line for _, others in related for line in others)]
            if not any(finding.rule in locator.ignored_at(line) for line in lines):
                notes = [f"{what} is at {others[0]}" for what, others in related]
                group = groups.setdefault((origins[0], finding.rule, finding.subject), [])
                group.append((finding, notes, subject.variant))
    report.add(*failures.diagnostics())
    return [_diagnostic(location, group, families) for (location, *_), group in groups.items()]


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
    front: FrontEnd, families: Sequence[Family], setup: Setup, device: Limits | None, report: Report
) -> Iterator[tuple[_Subject, list[Finding] | CompileError]]:
    """In the families' order. Findings are cached, so a variant that has not changed costs one small read."""
    subjects: list[_Subject] = []
    for family in (family for family in families if family.variants):
        with report.collect():
            subjects += [_Subject(family, *pair) for pair in zip(family.variants, front.render(family), strict=True)]
    rules = make_key("findings", code_key("review/lint"), setup.compiler.identity, repr(device))
    keys = [_key(rules, subject) for subject in subjects]
    outcomes: dict[str, list[Finding] | CompileError] = {
        key: [Finding(*each) for each in marshal.loads(entry)] for key in keys if (entry := setup.cache.get(key))
    }
    missing = [(key, subject) for key, subject in zip(keys, subjects, strict=True) if key not in outcomes]
    for (key, subject), module in zip(missing, _compile([subject for _, subject in missing], setup), strict=True):
        outcome = outcomes[key] = module if isinstance(module, CompileError) else _examine(subject, module, device)
        if isinstance(outcome, list):
            setup.cache.put(key, marshal.dumps(list(map(tuple, outcome)), 4))
        setup.progress(len(outcomes), len(subjects))
    return ((subject, outcomes[key]) for key, subject in zip(keys, subjects, strict=True))


def _options(subject: _Subject) -> Options:
    # Lenient, since what the validator rejects is for `build` to report.
    _, variant, source = subject
    return Options(variant.stage, variant.target, "none", debug=True, lenient=True, search=source.search)


def _key(rules: str, subject: _Subject) -> str:
    includes = (part for name, include in subject.source.includes.items() for part in (name, include.digest))
    return make_key(rules, repr(_options(subject)), subject.source.path, subject.source.text, *includes)


def _compile(subjects: list[_Subject], setup: Setup) -> Iterator[Module | CompileError]:
    with Pool(setup.compiler, setup.cache, setup.jobs) as pool:
        ready: list[str] = []
        for start in range(0, len(subjects) + _BATCH, _BATCH):
            submitted = [pool.submit(*each.source[:3], _options(each)) for each in subjects[start : start + _BATCH]]
            for outcome in map(pool.outcome, ready):
                yield outcome if isinstance(outcome, CompileError) else outcome.module
            list(pool.drain(wait=True))
            ready = submitted


def _examine(subject: _Subject, module: Module, device: Limits | None) -> list[Finding] | CompileError:
    _, variant, source = subject
    try:
        with malformed_as_error():
            binary = Binary(module.spirv)
            interface = reflect(binary)
            findings = check_code(binary, interface)
    except SpirvError as error:
        return CompileError("reflect", str(error))
    findings += check_conditions(source)
    limits = device or guaranteed(variant.target)
    for rule, limit, amount, message, declaration in check_limits(interface, variant.stage, limits):
        places = (place for place, line in Preprocessor(source).live_lines() if re.search(declaration, line))
        findings.append(Finding(rule, message, next(places, (source.path, 1)), subject=limit, amount=amount))
    return findings


class _Locator:
    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._known: dict[tuple[object, ...], tuple[Location, ...]] = {}
        self._lines = functools.cache(lambda file: Path(file).read_text("utf-8-sig", errors="replace").split("\n"))
        self.ignored_at = functools.cache(self._ignored_at)

    def origins(self, subject: _Subject, place: Place) -> tuple[Location, ...]:
        """Tracing a variant is slow, so those with the same lines at the same place share one trace."""
        (family, variant, source), (path, line) = subject, place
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
