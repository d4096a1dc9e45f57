"""Which of a built library's variants a filter picks."""

from collections.abc import Iterator, Mapping
from typing import Any

from vkgen.device.errors import DeviceError
from vkgen.device.operations import FAMILIES
from vkgen.device.verify.cases import CASTS, LAYOUTS, Suite
from vkgen.device.verify.reference import KNOWN_OPS
from vkgen.spec.dtypes import DTYPES
from vkgen.spec.filters import Filter


def library_variants(manifest: Mapping[str, Any], selection: Filter) -> dict[str, Any]:
    """The manifest's entries, by name, for the selected variants of the standard families."""
    axes = {name: family["axes"] for name, family in manifest["families"].items()}
    selection.check(axes)
    chosen = {
        variant["name"]: variant
        for variant in manifest["variants"]
        if variant["family"] in FAMILIES
        and selection.matches(variant["name"], variant["family"], variant["axes"], axes[variant["family"]])
    }
    if not chosen:
        what = f"'{selection}' matches" if selection else "the project has"
        raise DeviceError(
            f"{what} no variant of the standard families ({', '.join(FAMILIES)}); "
            "run your own families through vkgen.device.Runner.launch"
        )
    return chosen


def suites_for(variants: Mapping[str, Any]) -> Iterator[Suite]:
    """Every suite that might dispatch one of the variants. Only its plans can say whether it does."""
    named = {value for variant in variants.values() for value in variant["axes"].values()}
    dtypes = [dtype for dtype in DTYPES if named & {dtype, *CASTS.get(dtype, ())}]
    kinds = ((each["family"], each["axes"].get("op", "")) for each in variants.values() if has_reference(each))
    for family, op in dict.fromkeys(kinds):
        for dtype in dtypes:
            textures = LAYOUTS[1:] if DTYPES[dtype].format else ()
            buffers = () if family == "copy_offset" else LAYOUTS[:1]
            yield from (Suite(family, op, dtype, layout) for layout in (*buffers, *textures))


def has_reference(variant: Mapping[str, Any]) -> bool:
    return variant["axes"].get("op", "") in KNOWN_OPS.get(variant["family"], [""])
