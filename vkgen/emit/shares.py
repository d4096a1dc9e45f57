"""What each family gives to the files that all have in common. It is kept, so that an edit need not read the others."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from vkgen.emit.c import CCommon, CSections
from vkgen.emit.manifest import ManifestRows


class Share(NamedTuple):
    c: CSections
    rows: ManifestRows
    includes: list[tuple[str, str]]  # the name and the digest of each
    files: list[str]  # its own that follow from its variants
    spirv_bytes: int
    names: str  # each that it took or tried to take, in C or in the manifest, with spaces between
    outline: str  # a digest of all that `Common` and the planner's joined files take from it


class Common(NamedTuple):
    """What belongs to no family."""

    c: CCommon
    programs: list[str]  # their rows in the manifest
    files: list[str]  # the committed C and checks
    names: set[str]


class Shares(NamedTuple):
    families: dict[str, Share]  # by name
    common: Common

    def variants(self) -> dict[str, list[str]]:
        return {name: each.c.variants for name, each in self.families.items()}

    def entries(self, families: Iterable[str]) -> dict[str, str]:
        """Those of their variants in the manifest."""
        return {name: entry for family in families for name, entry in self.families[family].rows.variants.items()}

    def with_rivals(self, families: Collection[str]) -> set[str]:
        """Families that want the same name must be generated together: the first one gets it."""
        names = self._names(families)
        rivals = {name for name, each in self.families.items() if not names.isdisjoint(each.names.split())}
        return self.with_rivals(rivals) if rivals - {*families} else {*families}

    def with_part(self, part: "Shares") -> Self | None:
        """None unless these families, generated alone, are as they would be among the others and leave those alone."""
        if any(each.outline != self.families[name].outline for name, each in part.families.items()):
            return None
        names, common_names = part._names(part.families), self.common.names | part.common.names
        if not common_names.isdisjoint(names | self._names(part.families)):
            return None
        names |= part.common.names
        if not all(
            names.isdisjoint(each.names.split()) for key, each in self.families.items() if key not in part.families
        ):
            return None
        return self._replace(families=self.families | part.families, common=self.common._replace(names=common_names))

    def _names(self, families: Iterable[str]) -> set[str]:
        return {name for family in families for name in self.families[family].names.split()}
