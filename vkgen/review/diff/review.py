"""Compares two snapshots, and arranges the result as a reviewer reads it."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from vkgen.errors import Location
from vkgen.review.diff import hunks
from vkgen.review.diff.contract import Statement, project_changes, variant_changes
from vkgen.review.diff.edits import Edit
from vkgen.review.diff.hunks import Pair, changed_includes, include_hunks, own_text, shader_hunks
from vkgen.review.diff.reach import Census, Reach
from vkgen.review.diff.snapshot import Built, Snapshot

_PLAIN_COMMENT = re.compile(r"//(?!.*(\\|\*/)).*")


class Change(NamedTuple):
    kind: str
    details: tuple[str, ...]
    reach: Reach  # empty for a change to a whole project or family


class Form(NamedTuple):
    edit: Edit
    example: str  # the variant that the text is from
    reach: Reach


class Hunk(NamedTuple):
    location: Location
    forms: list[Form]
    reach: Reach
    rebuilt: Reach  # those whose binaries changed, by this hunk or by another


class CostChanges(NamedTuple):
    device: str
    changes: list[Change]
    figures: list[dict[str, object]]  # of each variant that was built anew
    spills_more: bool  # or fails to build


class Review(NamedTuple):
    old: str
    new: str
    notes: Sequence[str]
    variant_count: int
    breaking: list[Change]
    other: list[Change]
    added: Reach
    removed: Reach
    renamed: list[tuple[str, str]]
    rebuilt: Reach  # with another binary
    sizes: list[tuple[str, int, int]]  # of each of those: name, old bytes, new bytes
    unaffected: Reach  # with other GLSL and the same binary
    hunks: list[Hunk]
    costs: CostChanges | None = None

    @property
    def has_changes(self) -> bool:
        costs = self.costs and self.costs.changes
        return any([self.breaking, self.other, self.added, self.rebuilt, self.unaffected, self.hunks, costs])


def compare(old: Snapshot, new: Snapshot, notes: Sequence[str]) -> Review:
    pairs, gone, added = _pair_up(old, new)
    census = Census(new, (now for _, now in pairs))
    removed = Census(old, old.variants.values()).reach(variant.name for variant in gone)
    renamed = [(was.name, now.name) for was, now in pairs if was.name != now.name]

    statements: dict[Statement, list[str]] = {}
    if renamed:
        details = tuple(f"{was} -> {now}" for was, now in renamed)
        statements[Statement(True, "variants renamed", details)] = [now for _, now in renamed]
    statements |= {statement: [] for statement in project_changes(old, new)}
    for was, now in pairs:
        for statement in variant_changes(was, now):
            statements.setdefault(statement, []).append(now.name)
    breaking = [Change("variants removed", (), removed)] if removed else []
    other: list[Change] = []
    for (is_breaking, kind, details), names in statements.items():
        (breaking if is_breaking else other).append(Change(kind, details, census.reach(names)))

    sizes = [(now.name, was.size, now.size) for was, now in pairs if was.sha256 != now.sha256]
    rebuilt = {name for name, *_ in sizes}
    edited = [pair for pair in pairs if own_text(old, pair.old) != own_text(new, pair.new)]
    users = changed_includes(old, new, pairs)
    found = [*shader_hunks(old, new, edited), *include_hunks(old, new, users)]
    touched = {now.name for _, now in edited}.union(*users.values())
    keeps_comments = new.settings.get("debug") == "on"
    return Review(
        old.label,
        new.label,
        notes,
        len(new.variants),
        breaking,
        other,
        Census(new, new.variants.values()).reach(variant.name for variant in added),
        removed,
        renamed,
        census.reach(rebuilt),
        sizes,
        census.reach(touched - rebuilt),
        [_hunk(hunk, census, rebuilt, keeps_comments) for hunk in sorted(found, key=lambda hunk: hunk.location)],
    )


def _hunk(hunk: hunks.Hunk, census: Census, rebuilt: set[str], keeps_comments: bool) -> Hunk:
    def code(lines: Sequence[str]) -> list[str]:
        return [text for line in lines if (text := _PLAIN_COMMENT.sub("", line).strip())]

    forms = sorted(
        (Form(edit, names[0], census.reach(names)) for edit, names in hunk.forms), key=lambda f: -len(f.reach)
    )
    reach = census.reach(name for form in forms for name in form.reach.names)
    potent = (form for form in forms if keeps_comments or code(form.edit.removed) != code(form.edit.added))
    return Hunk(hunk.location, forms, reach, census.reach(rebuilt & {name for f in potent for name in f.reach.names}))


def _pair_up(old: Snapshot, new: Snapshot) -> tuple[list[Pair], list[Built], list[Built]]:
    """The variants that both have, under one name or another; then those of only the old, and of only the new."""

    def key_in_c(variant: Built) -> Hashable:
        # An axis that is new and at its first value leaves a caller's key as it was.
        known, current = old.families.get(variant.family, {}), new.families.get(variant.family, {})
        axes = [(axis, value) for axis, value in variant.axes.items() if axis in known or value != current[axis][0]]
        return variant.family, frozenset(axes)

    keys: list[Callable[[Built], Hashable]] = [
        lambda variant: variant.name,
        key_in_c,
        lambda variant: (variant.sha256, frozenset(variant.axes.values())),
        lambda variant: (variant.sha256, variant.family),
    ]
    pairs: dict[str, Pair] = {}
    gone, added = list(old.variants.values()), list(new.variants.values())
    for key in keys:
        candidates: dict[Hashable, list[Built]] = {}
        for variant in reversed(gone):
            candidates.setdefault(key(variant), []).append(variant)
        pairs |= {now.name: Pair(found.pop(), now) for now in added if (found := candidates.get(key(now)))}
        gone = [variant for left in candidates.values() for variant in reversed(left)]
        added = [variant for variant in added if variant.name not in pairs]
    return [pairs[name] for name in new.variants if name in pairs], gone, added
