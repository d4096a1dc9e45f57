"""Which variants a filter picks, and the suites that can reach them."""

import itertools
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from vkgen.device.calls import Op
from vkgen.device.checks.draw import Case, Draw
from vkgen.device.checks.file import CheckFile, check_file
from vkgen.device.errors import DeviceError
from vkgen.device.native.library import Library
from vkgen.device.native.planner import Planner
from vkgen.device.tensors import PACKED_DIM
from vkgen.spec.filters import Filter
from vkgen.spec.signature.model import ANY

Variants = Mapping[str, Any]  # the manifest's entries, by name


@dataclass(frozen=True)
class Suite:
    """A family with one value for each axis that its caller or its tensors decide."""

    family: str
    values: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        words = [value for axis, value in self.values if (axis, value) != ("storage", "texture3d") or not self.packing]
        return "/".join([self.family, *words])

    @property
    def axes(self) -> dict[str, str]:
        return dict(self.values)

    @property
    def packing(self) -> str | None:
        return self.axes.get("packing")

    @property
    def layout(self) -> str:
        """A packing stands for a 3D texture."""
        storage = self.axes.get("storage", "buffer")
        return self.packing or storage if storage != "buffer" else storage

    def may_reach(self, variant: Mapping[str, Any]) -> bool:
        axes = variant["axes"]
        return variant["family"] == self.family and all(axes.get(axis, value) == value for axis, value in self.values)

    def random(self, *seeds: int) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(str(self).encode()), *seeds])

    def check(self, library: Library) -> CheckFile:
        return check_file(library.op(self.family), library.out)

    def draw(self, planner: Planner, random: np.random.Generator | None = None) -> Draw:
        return Draw(planner.library.op(self.family), self.axes, planner, random or self.random())

    def cases(self, planner: Planner, seed: int, random_count: int) -> Iterator[Case | None]:
        """The first cases do not depend on `random_count`."""
        draw, check = self.draw(planner, self.random(seed)), self.check(planner.library)
        yield from check.cases(draw)
        yield from (check.random_case(draw) for _ in range(random_count))


class Selected(NamedTuple):
    variants: Variants  # of the families that can be checked
    unchecked: dict[str, str]  # the other selected families, each with the reason


def select(library: Library, selection: Filter) -> Selected:
    axes = {name: family["axes"] for name, family in library.manifest["families"].items()}
    selection.check(axes)
    variants, unchecked = {}, {}
    for name, variant in library.variants.items():
        family = variant["family"]
        if not selection.matches(name, family, variant["axes"], axes[family]):
            continue
        if family not in library.ops:
            unchecked[family] = library.why_unplanned()
        elif not library.ops[family].check:
            unchecked[family] = "has no `check` file"
        else:
            variants[name] = variant
    if unchecked and not variants:
        raise DeviceError("\n".join(["no selected family can be checked", *describe_unchecked(unchecked)]))
    if not variants:
        raise DeviceError(selection.why_empty(axes) if selection else "the project has no variant")
    return Selected(variants, unchecked)


def describe_unchecked(unchecked: Mapping[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(unchecked.values()):
        families = [family for family in unchecked if unchecked[family] == reason]
        yield f"{', '.join(families)}: {'each ' * (len(families) > 1)}{reason}"


def suites_for(library: Library, variants: Variants) -> list[Suite]:
    """Every suite that might dispatch one of the variants. Only its plans can say whether it does."""
    suites = []
    for family in dict.fromkeys(variant["family"] for variant in variants.values()):
        wanted = [variant for variant in variants.values() if variant["family"] == family]
        built = [variant["axes"] for variant in library.variants.values() if variant["family"] == family]
        suites += [suite for suite in _suites(library.op(family), built) if any(map(suite.may_reach, wanted))]
    return suites


def _suites(op: Op, built: list[Mapping[str, str]]) -> Iterator[Suite]:
    own = set(op.signature.plan_chooses) - {"storage", "packing"}
    keys = dict.fromkeys(tuple(item for item in axes.items() if item[0] not in own) for axes in built)
    # A variant that lacks an axis, as a first pass may, serves the suites of those that have it.
    shapes = {tuple(axis for axis, _ in key) for key in keys}
    covered = {
        tuple(item for item in key if item[0] in shape)
        for key in keys
        for shape in shapes
        if {*shape} < {axis for axis, _ in key}
    }
    for key in (key for key in keys if key not in covered):
        yield from (Suite(op.name, (*key, *layout)) for layout in _open_layouts(op, dict(key)))


def _open_layouts(op: Op, axes: Mapping[str, str]) -> Iterator[list[tuple[str, str]]]:
    """The storages and packings that tensors may have, though no axis lists them."""

    def is_open(kind: str) -> bool:
        return kind not in op.axes and any(getattr(each, kind) == ANY for each in op.signature.tensors.values())

    storages = ["buffer", "texture3d"] if is_open("storage") else [None]
    for storage, packing in itertools.product(storages, PACKED_DIM if is_open("packing") else ["width"]):
        is_buffer = (storage or axes.get("storage", "texture3d")) == "buffer"
        if not is_buffer or packing == "width":
            layout = [("storage", storage)] if storage else []
            yield layout + [("packing", packing)] * (is_open("packing") and not is_buffer)
