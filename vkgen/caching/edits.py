"""What both drivers do to record a build, and to tell whether an edit can be built without the other families."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from vkgen.caching.stamp import BuildRecord, Edit, FamilyRecord
from vkgen.compiler.processes import Dialect
from vkgen.compiler.shaders import BuiltVariant
from vkgen.project.inputs import display
from vkgen.spec.model import Family


def family_records(
    families: Iterable[Family],
    shaders: Sequence[BuiltVariant],
    fingerprints: Callable[[Family], dict[str, str]],
) -> dict[str, FamilyRecord]:
    by_family = {name: [*group] for name, group in groupby(shaders, lambda shader: shader.variant.family)}
    records = {}
    for family in families:
        own = by_family.get(family.name, [])
        dialect = Dialect.of(own[0].source.text, own[0].variant.stage, own[0].variant.target) if own else Dialect()
        files = family.location.file, *family.inherited_roots
        records[family.name] = FamilyRecord(fingerprints(family), len(family.variants), dialect, files)
    return records


def has_same_warnings(edit: Edit, part: BuildRecord) -> bool:
    """Whether the edited families, built anew, leave the whole build's warnings as they were."""
    earlier = set(edit.last.warnings)
    if earlier:
        of_others = _files(edit.last.families.values()) - _files(edit.families.values())
        earlier = {each for each in earlier if not each.location or each.location.file not in of_others}
    return earlier == set(part.warnings)


def _files(families: Iterable[FamilyRecord]) -> set[str]:
    return {name for each in families for name in (*map(display, each.fingerprints), *each.variant_files)}
