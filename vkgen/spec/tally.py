"""Shows a fault once, with the variants that have it."""

import re
from collections.abc import Iterable, Sequence

from vkgen.errors import Diagnostic, Location
from vkgen.spec.filters import narrowed_axes, spell_axes
from vkgen.spec.model import Family, Variant

# After its first quoted word, a message quotes types, which differ between the variants that share a fault.
_LATER_QUOTES = re.compile(r"(?<=.)(?<!\w)'[^']*'")


class Tally:
    def __init__(self, families: Iterable[Family]) -> None:
        self._families = {family.name: family for family in families}
        self._groups: dict[tuple[object, ...], tuple[Diagnostic, dict[str, Variant]]] = {}

    def add(self, variant: Variant, diagnostics: Iterable[Diagnostic]) -> None:
        for each in diagnostics:
            key = each.location, each.severity, _LATER_QUOTES.sub("", each.message)
            self._groups.setdefault(key, (each, {}))[1][variant.name] = variant

    def diagnostics(self) -> list[Diagnostic]:
        return [self._summary(first, list(variants.values())) for first, variants in self._groups.values()]

    def _summary(self, first: Diagnostic, variants: Sequence[Variant]) -> Diagnostic:
        """A fault in an inherited template is shown at the added value that brings it about, if there is one."""
        notes, family = (*first.notes, self._reach(variants)), self._families[variants[0].family]
        inherited = family.inherited_roots
        if (
            first.location
            and first.location.file != family.location.file
            and variants[0].template.location.file in inherited
        ):
            causes = [_added_values(family, each) if each.family == family.name else {} for each in variants]
            if all(causes) and first.severity == "error":
                (axis, text), location = next(iter(causes[0].items()))
                message = f"the inherited template cannot build {axis}={text}: {first.message}"
                return Diagnostic(message, location, notes=(f"at {first.location}", *notes))
        return first._replace(notes=notes)

    def _reach(self, variants: Sequence[Variant]) -> str:
        names = list(dict.fromkeys(variant.family for variant in variants))
        among = [variant for name in names for variant in self._families[name].variants]
        if len(variants) == 1:
            return f"in the variant {variants[0].name}"
        if len(names) > 1:
            scope = f"family={','.join(names)}" if len(names) <= 6 else f"{len(names)} families"
        else:
            scope = spell_axes(narrowed_axes([each.axes for each in variants], [each.axes for each in among]))
        count = "all" if len(variants) == len(among) else f"{len(variants):,} of"
        return f"in {count} {len(among):,} variants{f' ({scope})' if scope else ''}, such as {variants[0].name}"


def _added_values(family: Family, variant: Variant) -> dict[tuple[str, str], Location]:
    places = {(axis, text): family.axes[axis].values[text].location for axis, text in variant.axes.items()}
    return {value: place for value, place in places.items() if place.file not in family.inherited_roots}
