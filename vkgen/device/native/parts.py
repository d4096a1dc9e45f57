"""Loads `out/c/` a family at a time, so that a run costs what it uses and not what the project holds."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.device.errors import DeviceError
from vkgen.device.native.linker import CFolder, LinkError, Loaded
from vkgen.spec.names import identifier

_TABLE = re.compile(rb"^const \w+ (\w+)\[\] = \{$(.*?)^\};", re.MULTILINE | re.DOTALL)


class FamilyPart(NamedTuple):
    variants: dict[str, Any]  # each one's row of the C table, by its name
    entry: Any  # its `vkgen_family`, if it has a signature
    loaded: Loaded  # which those point into


class Parts:
    """A family's files are linked with those that belong to no family, but for the tables of all families.

    Where that is not a whole, as when a plan calls `vkgen_find`, everything is linked.
    """

    def __init__(self, folder: Path, prefix: str, families: Iterable[str], with_variants: Iterable[str]) -> None:
        if not (folder / f"{prefix}_types.c").exists():
            raise DeviceError(f"{folder} has no {prefix}_types.c, as if an earlier vkgen wrote it; run `vkgen build`")
        headers = [name for name in (f"{prefix}_types.h", f"{prefix}_plan.h") if (folder / name).exists()]
        self._code = CFolder(folder, headers, skipped=f"{prefix}.h")
        self._prefix = prefix
        self._stems = {family: f"{prefix}_{identifier(family)}" for family in families}
        self._sources: dict[str | None, list[str]] = defaultdict(list)
        stems = set(self._stems.values())
        for name in self._code.sources:
            if name not in (f"{prefix}_index.c", f"{prefix}_plan_families.c"):
                self._sources[None if name == f"{prefix}_plan_tensor.c" else _owner(name, stems)].append(name)
        for stem in (self._stems[family] for family in with_variants):
            if f"{stem}_spirv_0.c" not in self._sources[stem]:  # as in a fresh clone
                raise DeviceError(f"{folder} has no {stem}_spirv_0.c; run `vkgen build`")
        self._loaded: dict[str, FamilyPart] = {}
        self.ffi = self._code.ffi
        self.core = self._link([], []).lib

    def compile(self, families: Iterable[str]) -> None:
        """On all cores, ahead of their use."""
        self._code.compile(name for family in families for name in self._sources[self._stems[family]])

    def of(self, family: str) -> FamilyPart:
        if family not in self._loaded:
            self._loaded[family] = self._load(family)
        return self._loaded[family]

    def _load(self, family: str) -> FamilyPart:
        symbols = self._symbols(family)
        loaded = self._link(self._sources[self._stems[family]], [*symbols.values()])
        pointers = {
            struct: self.ffi.cast(f"{self._prefix}_{struct} *", loaded.addresses[symbol])
            for struct, symbol in symbols.items()
        }
        rows = (pointers["variant"] + index for index in range(self._table(family)[1]))
        return FamilyPart({self.ffi.string(row.name).decode(): row for row in rows}, pointers.get("family"), loaded)

    def _symbols(self, family: str) -> dict[str, str]:
        """Of its table and its entry, by their structs."""
        stem, symbols = self._stems[family], {}
        if table := self._table(family)[0]:
            symbols["variant"] = table
        if f"{stem}_call.c" in self._code.sources:
            symbols["family"] = f"{stem}_family"
        return symbols

    def _table(self, family: str) -> tuple[str, int]:
        """Its C name and its length, which no header has."""
        name = f"{self._stems[family]}_variants.c"
        found = _TABLE.search(self._code.read(name)) if name in self._code.sources else None
        return (found[1].decode(), found[2].count(b'{"')) if found else ("", 0)

    def _link(self, own: Sequence[str], symbols: Sequence[str]) -> Loaded:
        try:
            return self._code.load([*self._sources[None], *own], symbols)
        except LinkError:
            return self._everything

    @functools.cached_property
    def _everything(self) -> Loaded:
        symbols = [symbol for family in self._stems for symbol in self._symbols(family).values()]
        return self._code.load(self._code.sources, symbols)


def _owner(file: str, stems: Collection[str]) -> str | None:
    """The longest stem that the file's name starts with."""
    stem = file
    while stem := stem.rpartition("_")[0]:
        if stem in stems:
            return stem
    return None
