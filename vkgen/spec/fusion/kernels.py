"""Parses a family's formulas, once for each choice of dtypes."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from vkgen import formula
from vkgen.errors import fault, suggest
from vkgen.formula.code import partial_members
from vkgen.formula.online import running_sums
from vkgen.formula.tree import ordered
from vkgen.spec import document
from vkgen.spec.document import Scalar, as_data, as_mapping, as_text
from vkgen.spec.dtypes import DTYPES, DType, canonical
from vkgen.spec.fusion.model import MOST_OPERANDS, Fusion, Kernel, Outline, Uniform
from vkgen.spec.model import Axis, Family
from vkgen.spec.signature.model import Signature

_SOURCE_KEYS = ("formula", "expr")


class _Source(NamedTuple):
    node: Scalar
    is_glsl: bool


def read_fusion(family: Family, signature: Signature, defaults: Mapping[str, float]) -> Fusion:
    setter, sources = _sources(family)
    decided = {operand.dtype for operand in signature.tensors.values()}
    axes = tuple(axis for axis in family.axes if axis == setter or axis in decided)
    if not any(source.is_glsl for source in sources.values()):
        _check_idle_axes(axis for axis in family.axes.values() if axis.name not in axes)
    declared = list(_declared_uniforms(family.node, signature))
    kernels: dict[tuple[str | None, ...], Kernel] = {}
    for variant in family.variants:
        if (key := tuple(map(variant.axes.get, axes))) in kernels:
            continue
        chosen = variant.axes.get(setter)
        if not (source := sources.get(chosen) or sources.get(None)):
            location = family.axes[setter].values[chosen].location if chosen else family.location
            raise fault(f"the variant {variant.name} has no formula", location)
        dtypes = dict(_dtypes(signature, variant.axes, source.node))
        kernel = kernels[key] = _kernel(source, signature, dtypes, declared)
        _check(kernel, next(iter(kernels.values())), signature, source.node)

    leaves = (leaf for each in kernels.values() if each.formula for leaf in each.formula.uniform_leaves)
    measures = dict.fromkeys(Uniform(leaf.op, leaf.value) for leaf in leaves if leaf.op != "scalar")
    return Fusion(axes, kernels, (*declared, *measures), defaults)


def _check_idle_axes(axes: Iterable[Axis]) -> None:
    """Their variants would be named for a dtype that they do not have."""
    for axis in axes:
        unknown = [text for text in axis.values if canonical("dtype", text) not in DTYPES]
        if unknown and axis.name == "dtype":
            problem = f"a formula cannot take the dtype '{unknown[0]}'{suggest(unknown[0], DTYPES)}"
            raise fault(problem, axis.values[unknown[0]].location)
        if len(unknown) < len(axis.values):
            advice = (
                "call the axis dtype; or call it NAME_dtype and give it to a tensor, as in `outputs: {out: out_dtype}`"
            )
            raise fault(f"no tensor takes its dtype from the axis '{axis.name}'", axis.location, advice)


def _sources(family: Family) -> tuple[str, dict[str | None, _Source]]:
    """The axis whose values bring formulas, and those by value. The family's own is under None."""
    setter, sources = "", dict[str | None, _Source]()
    params = as_mapping(family.node.entries.get("params", document.EMPTY), "params")
    if own := _source(params):
        sources[None] = own
    for axis in family.axes.values():
        for value in axis.values.values():
            if value.node and (source := _source(value.node)):
                if setter not in ("", axis.name):
                    raise fault(f"the axes '{setter}' and '{axis.name}' both bring formulas", value.location)
                setter, sources[value.text] = axis.name, source
    return setter, sources


def _source(settings: document.Mapping) -> _Source | None:
    """Of a formula and an expr, the one that an extending family adds replaces the other."""
    keys = [key for key in settings.entries if key in _SOURCE_KEYS]
    if not keys:
        return None
    if len({settings.key_locations[key].file for key in keys}) < len(keys):
        raise fault("give either `formula` or `expr`", settings.key_locations[keys[-1]])
    node = settings.entries[keys[-1]]
    as_text(node, f"'{keys[-1]}'")
    assert isinstance(node, Scalar)
    return _Source(node, keys[-1] == "expr")


def _declared_uniforms(top: document.Mapping, signature: Signature) -> Iterator[Uniform]:
    defaults = as_data(top.entries["scalars"]) if "scalars" in top.entries else {}
    for name, type, default, _ in signature.arguments:
        if type == "real":
            is_infinite = default is not None and math.isinf(float(default))
            yield Uniform("saturating" if is_infinite else "whole" if isinstance(defaults[name], int) else "real", name)
        elif type in ("int", "bool") and name != "keepdim":
            yield Uniform(type, name)


def _dtypes(signature: Signature, axes: Mapping[str, str], source: Scalar) -> Iterator[tuple[str, DType]]:
    for name, operand in signature.tensors.items():
        if (text := axes.get(operand.dtype, operand.dtype)) not in DTYPES:
            raise fault(f"a formula needs one dtype for '{name}' in each variant, not '{text}'", source.location)
        yield name, DTYPES[text]


def _kernel(source: _Source, signature: Signature, dtypes: Mapping[str, DType], declared: list[Uniform]) -> Kernel:
    def type_of(kind: str) -> formula.Type:
        if kind in ("int", "bool"):
            return "int" if kind == "int" else "bool"
        return formula.scalar_type(0.0 if kind == "real" else 0, dtypes.values())

    types = {str(each.value): type_of(each.kind) for each in declared}
    inputs, outputs = (
        {each.name: dtypes[each.name] for each in side} for side in (signature.inputs, signature.outputs)
    )
    if source.is_glsl:
        if len(outputs) > 1:
            raise fault("an `expr` gives one output; write a `formula` for several", source.node.location)
        return Kernel(source.node.text, None, outputs | inputs, types, Outline(1, 1, len(dtypes)))

    parsed = formula.parse(source.node, inputs, outputs, types)
    whole = {name: dtype for name, dtype in outputs.items() if not parsed.is_reduced(name)}
    members = [member for stage in partial_members(parsed) for _, member in stage]
    outline = Outline(
        len(whole),
        len(outputs),
        len(dtypes),
        parsed.least_rank,
        parsed.has_rows,
        parsed.needs_elements,
        parsed.reads_position,
        bool(running_sums(parsed)),
        len(parsed.stages),
        _held_values(parsed),
        len(members) * (8 if any(member.type == "double" for member in members) else 4),
        tuple(leaf.value for leaf in parsed.element_leaves if leaf.op == "index"),
    )
    return Kernel(source.node.text, parsed, whole | outputs | inputs, types, outline)


def _held_values(parsed: formula.Formula) -> int:
    """The most registers that an element takes from one stage to a later one, where nothing is worked out twice."""
    roots = [[node.args[0] for node in stage] for stage in parsed.stages] + [list(parsed.outputs.values())]
    known: set[formula.Node] = set()
    most = 1
    for number, stage in enumerate(roots[:-1], 1):
        known.update(ordered(stage, lambda node: node.level < formula.Level.ELEMENT))
        later = (root for each in roots[number:] for root in each)
        needed = known.intersection(ordered(later, lambda node: node in known or node.level < formula.Level.ELEMENT))
        most = max(most, sum(1 + (node.type == "double") for node in needed if node.level == formula.Level.ELEMENT))
    return most


def _check(kernel: Kernel, first: Kernel, signature: Signature, source: Scalar) -> None:
    outline = kernel.outline
    if outline.operands > MOST_OPERANDS:
        counted = "tensors, different index() dims, and one for any argmax or argmin"
        raise fault(
            f"the formula has {outline.operands} operands ({counted}); the limit is {MOST_OPERANDS}", source.location
        )
    if _reduced(kernel) != _reduced(first):
        problem = f"this formula reduces {_reduced(kernel)}, but another in the family reduces {_reduced(first)}"
        raise fault(f"{problem}; give it a family of its own", source.location)
    if outline.outputs > outline.element_outputs and all(each.optional for each in signature.inputs):
        raise fault("a reduced output needs an input that is not optional, to give the shape", source.location)


def _reduced(kernel: Kernel) -> str:
    return ", ".join(list(kernel.dtypes)[kernel.outline.element_outputs : kernel.outline.outputs]) or "no output"
