"""Gathers the edits to all variants' GLSL into hunks: one for each place in a template or an included file."""

import functools
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vkgen.errors import Location
from vkgen.render import glsl
from vkgen.render.banner import MARK
from vkgen.review.diff.edits import Edit, find_edits
from vkgen.review.diff.folding import Shape, Vocabulary
from vkgen.review.diff.snapshot import INCLUDE_FOLDER, Built, Snapshot

_BANNER = re.compile(rf"// {MARK} from (.*)\. Do not edit\.")
_MOST_FORMS_TRIED = 20


class Pair(NamedTuple):
    old: Built
    new: Built


class Form(NamedTuple):
    """Edits that differ only by substituted axis values, as they read in the first variant."""

    edit: Edit
    names: list[str]


class Hunk(NamedTuple):
    location: Location  # for removed lines, where they stood
    forms: list[Form]


class _Sighting(NamedTuple):
    pair: Pair
    old_start: int
    new_start: int
    names: list[str]


def own_text(snapshot: Snapshot, variant: Built) -> str:
    """Without the comment that spells its axes, which a rename changes."""
    comment = " ".join(f"{axis}={value}" for axis, value in variant.axes.items())
    return snapshot.texts[variant.glsl].replace(f"\n// {comment}\n", "\n\n", 1)


def shader_hunks(old: Snapshot, new: Snapshot, pairs: Sequence[Pair]) -> list[Hunk]:
    sightings: dict[tuple[str, Edit], _Sighting] = {}
    for pair in pairs:
        for edit, *starts in find_edits(own_text(old, pair.old), own_text(new, pair.new)):
            key = pair.new.family, edit
            sightings.setdefault(key, _Sighting(pair, starts[0], starts[1], [])).names.append(pair.new.name)
    if not sightings:
        return []

    vocabulary, locator = Vocabulary(new), _Locator(old, new)
    places: dict[object, Location] = {}
    hunks: dict[object, Hunk] = {}
    shapes: dict[object, list[tuple[Shape, Form]]] = {}
    for (family, edit), sighting in sightings.items():
        # Tracing a variant is slow, so edits that read alike in their surroundings share one trace.
        outline = vocabulary.outline(*edit)
        if (family, outline) not in places:
            places[family, outline] = locator.locate(edit, sighting)
        location, shape = places[family, outline], vocabulary.shape(edit, sighting.pair.new)
        where = location, _is_removal(edit), location.line or (shape.skeleton, vocabulary.outline(edit.before[-1:]))
        hunk, known = hunks.setdefault(where, Hunk(location, [])), shapes.setdefault((where, shape.skeleton), [])
        form = next((form for other, form in known[:_MOST_FORMS_TRIED] if other.absorb(shape)), None)
        if form is None:
            hunk.forms.append(form := Form(edit, []))
            known.append((shape, form))
        form.names.extend(sighting.names)
    return list(hunks.values())


def changed_includes(old: Snapshot, new: Snapshot, pairs: Sequence[Pair]) -> dict[str, list[str]]:
    """The path of each, with the variants that include it."""
    changed = [
        path for path, text in new.texts.items() if path.startswith(INCLUDE_FOLDER) and old.texts.get(path) != text
    ]
    users: dict[str, list[str]] = {path: [] for path in changed}
    reached = functools.cache(functools.partial(_reached, new.texts))
    for _, variant in pairs if changed else ():
        for path in reached(tuple(_included(new.texts[variant.glsl], INCLUDE_FOLDER))) & users.keys():
            users[path].append(variant.name)
    return {path: names for path, names in users.items() if names}


def include_hunks(old: Snapshot, new: Snapshot, users: Mapping[str, list[str]]) -> Iterator[Hunk]:
    for path, names in users.items():
        before, after = (snapshot.texts.get(path, "").partition("\n")[2] for snapshot in (old, new))  # the banner
        for edit, old_start, new_start in find_edits(before, after):
            line = 1 + (old_start if _is_removal(edit) else new_start)
            yield Hunk(Location(_source_name(new, path), line), [Form(edit, names)])


def _included(text: str, folder: str) -> Iterator[str]:
    return (posixpath.normpath(posixpath.join(folder, header.name)) for header in glsl.headers(text))


def _reached(texts: Mapping[str, str], direct: tuple[str, ...]) -> set[str]:
    paths = list(direct)
    for path in paths:
        paths += set(_included(texts.get(path, ""), posixpath.dirname(path))).difference(paths)
    return set(paths)


def _source_name(snapshot: Snapshot, path: str) -> str:
    return match[1] if (match := _BANNER.search(snapshot.texts[path], 0, 1000)) else path


def _is_removal(edit: Edit) -> bool:
    return not "".join(edit.added).strip()


class _Locator:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self._sides = old, new
        self._lines = functools.cache(self._source_lines)

    def _source_lines(self, side: int, file: str) -> list[str]:
        return [line.strip() for line in (self._sides[side].source_text(file) or "").split("\n")]

    def locate(self, edit: Edit, sighting: _Sighting) -> Location:
        """Template lines and parameters share in a generated line; the one that the other side lacks is the edit."""
        side = 0 if _is_removal(edit) else 1
        snapshot, variant = self._sides[side], sighting.pair[side]
        start, lines = ((sighting.old_start, edit.removed), (sighting.new_start, edit.added))[side]
        templates = snapshot.templates()
        if not templates or not (origins := templates.origins(variant.name, snapshot.texts[variant.glsl])):
            return Location(_source_name(snapshot, variant.glsl))
        candidates = [
            each for line, found in zip(lines, origins[start:], strict=False) if line.strip() for each in found
        ]

        def is_edited(location: Location) -> bool:
            own = self._lines(side, location.file)[location.line - 1 : location.line]
            return bool(own) and own[0] not in self._lines(1 - side, location.file)

        own, other = ("\n".join(each) for each in (lines, (edit.added, edit.removed)[side]))
        knows_other = self._sides[1 - side].templates() is not None
        typed = sorted(templates.parameter_lines(variant.name), key=lambda each: -len(each[0]))
        parameters = [location for text, location in typed if text in own and (knows_other or text not in other)]
        suspects = [*candidates, *parameters] if knows_other else [*parameters, *candidates]
        if knows_other and templates.has_formula(variant.name):  # its GLSL need not read as it does
            suspects += [location for _, location in typed]
        return next(filter(is_edited, suspects), candidates[0])
