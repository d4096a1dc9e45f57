"""What the plan of a formula family is written from."""

from collections.abc import Iterator, Mapping
from typing import Any

from vkgen.emit.plan.blocks import block_stem
from vkgen.emit.plan.calls import CCall
from vkgen.spec.fusion.model import SPLIT_AXIS, Fusion, Outline


def fused_plan_variables(call: CCall, prefix: str) -> dict[str, Any]:
    family = call.tables.family
    assert family.fusion and family.code
    axes = dict(zip(family.axes, call.tables.axes, strict=True))
    outlines = list(dict.fromkeys(kernel.outline for kernel in family.fusion.kernels.values()))

    def condition(values: Mapping[str, str]) -> str:
        return " && ".join(
            f"key.{axes[axis].member} == {axes[axis].enumerators[text]}" for axis, text in values.items()
        )

    dtypes = [call.signature.tensors[name].dtype for name in family.fusion.any_kernel.dtypes]
    return {
        "f": call,
        "outlines": outlines,
        "choices": [
            (condition(values), outlines.index(outline))
            for values, outline in _choices(family.fusion)
            if outline != outlines[0]
        ],
        "blocks": [(block_stem(block, prefix), block) for block in family.code.blocks],
        "dtypes": [
            f"call->key.{axes[each].member}" if each in axes else f"{prefix}_DTYPE_{each}".upper() for each in dtypes
        ],
        "split": axes[SPLIT_AXIS] if SPLIT_AXIS in call.signature.plan_chooses else None,
    }


def _choices(fusion: Fusion) -> Iterator[tuple[dict[str, str], Outline]]:
    """Each outline with the axis values that choose it: of one axis, if that is enough."""
    for kept in (*([axis] for axis in fusion.axes), fusion.axes):
        chosen = dict.fromkeys(
            (tuple(pair for pair in zip(fusion.axes, key, strict=True) if pair[0] in kept and pair[1]), kernel.outline)
            for key, kernel in fusion.kernels.items()
        )
        if len(dict(chosen.keys())) == len(chosen) and all(values for values, _ in chosen):
            break
    return (({axis: str(text) for axis, text in values}, outline) for values, outline in chosen)
