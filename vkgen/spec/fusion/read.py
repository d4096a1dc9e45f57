"""Fills in the keys of a variant file that a formula leaves to vkgen. It works on nodes, as `extends` does."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from vkgen.errors import Location, Report, fault
from vkgen.spec import document
from vkgen.spec.document import Node, Scalar, as_data, as_list, as_mapping, as_text, texts_in
from vkgen.spec.dtypes import PACKINGS, canonical
from vkgen.spec.fusion.kernels import read_fusion
from vkgen.spec.fusion.model import SPLIT_AXIS, Fusion, block_name, strategy_block
from vkgen.spec.inherit import axis_as_mapping, overlay
from vkgen.spec.model import Family
from vkgen.spec.signature.blocks import push_size
from vkgen.spec.signature.model import MOST_DIMS, Code, Signature
from vkgen.spec.signature.read import KEYS, Strategies, declare
from vkgen.spec.signature.tensors import read_real, read_signature

FOLDER = "vkgen/shared/fusion"
_SUPPLIED = {"plan", "plan_chooses", "plan_params", "uses", "push", "constants", "blocks", "base", "fill"}
_SUPPLIED |= {"shapes", "dispatches", "template"}
# The least that Vulkan guarantees.
_PUSH_BYTES, _STORAGE_BUFFERS = 128, 4


def read_formula_family(
    top: document.Mapping, read: Callable[[document.Mapping], Family], strategies: Strategies, report: Report
) -> Family:
    """`read` gives the axes and variants of an ordinary family. With `plan: null` there are only shaders."""
    is_planned = "plan" not in top.entries or not document.is_null(top.entries["plan"])
    top = top if is_planned else document.without(top, "plan")
    for key in top.entries.keys() & _SUPPLIED:
        report.error(f"vkgen supplies the '{key}' of a formula; remove one or the other", top.key_locations[key])
    report.raise_if_failed()
    where = top.key_locations.get("inputs", top.location)  # in the file that is extended, if there is one
    defaults: dict[str, float | str] = {}
    top = _with_layouts(_with_tensors(top, defaults), where)
    family = replace(read(document.without(top, *KEYS)), node=top)
    signature = read_signature(top, family.axes, report)
    fusion = read_fusion(family, signature, {name: float(value) for name, value in defaults.items()})

    top = _with_calls(top, fusion, signature, where)
    if _needs_split_variants(fusion):
        top = _with_split_axis(top, family, fusion, where)
        family = read(document.without(top, *KEYS))
    strategy = strategies.load(_node(FOLDER, where), family.root)
    top = overlay(top, _mapping({"uses": FOLDER, "blocks": dict(_blocks(fusion, strategy))}, where))
    family = declare(replace(family, node=top, fusion=fusion), strategies, report)
    if not is_planned:
        return replace(family, operation=None)
    assert family.operation
    signature = family.operation.signature
    inputs = tuple(each._replace(default=defaults.get(each.name)) for each in signature.inputs)
    return replace(family, operation=family.operation._replace(signature=signature._replace(inputs=inputs)))


def _node(data: Any, where: Location) -> Node:
    if isinstance(data, dict):
        return _mapping(data, where)
    if isinstance(data, list):
        return document.Sequence(tuple(_node(item, where) for item in data), where)
    return data if isinstance(data, Node) else Scalar(str(data), True, where)


def _mapping(data: Mapping[str, Any], where: Location) -> document.Mapping:
    return document.Mapping({key: _node(item, where) for key, item in data.items()}, dict.fromkeys(data, where), where)


def _changed(mapping: document.Mapping, changes: Mapping[str, Any], where: Location) -> document.Mapping:
    """Keys that were typed keep their places."""
    added = _mapping(changes, where)
    return document.Mapping(
        mapping.entries | added.entries, added.key_locations | mapping.key_locations, mapping.location
    )


def _section(top: document.Mapping, key: str) -> document.Mapping:
    return as_mapping(top.entries[key], key) if key in top.entries else _mapping({}, top.location)


def _tensors(listed: Node | None) -> Iterator[tuple[str, Location, document.Mapping]]:
    for item in as_list(listed):
        if not isinstance(item, document.Mapping):
            yield as_text(item, "a tensor's name"), item.location, _mapping({}, item.location)
            continue
        for name, node in item.entries.items():
            is_dtype = isinstance(node, Scalar) and not document.is_null(node)
            settings = (
                _mapping({"dtype": node}, node.location) if is_dtype else as_mapping(node, f"the tensor '{name}'")
            )
            yield name, item.key_locations[name], settings


def _with_tensors(top: document.Mapping, defaults: dict[str, float | str]) -> document.Mapping:
    """Also fills in `defaults`."""
    sides: dict[str, list[Node]] = {"inputs": [], "outputs": []}
    for side, items in sides.items():
        usual = _node("out", top.location) if side == "outputs" else None
        for name, where, settings in _tensors(top.entries.get(side, usual)):
            for key in settings.entries.keys() & {"shape", "storage", "packing"}:
                raise fault(f"a formula's tensors broadcast and share a layout; remove '{key}'", where)
            if side == "inputs" and (default := settings.entries.get("default")):
                defaults[name] = read_real(name, default) or 0.0
                settings = _changed(document.without(settings, "default"), {"optional": True}, where)
            elif as_data(settings).get("optional"):
                raise fault(f"say what '{name}' is when it is left out, as in `{name}: {{default: 0}}`", where)
            is_shaped_by_caller = side == "outputs" and len(defaults) == len(sides["inputs"])
            if is_shaped_by_caller:
                settings = _changed(settings, {"updated": True}, where)
            elif "updated" in settings.entries:
                raise fault(f"a formula writes all of '{name}'; remove 'updated', and pass it as an input too", where)
            items.append(_mapping({name: settings}, where))
    return _changed(top, {**sides, "shapes": "plan"}, top.location)


def _with_layouts(top: document.Mapping, where: Location) -> document.Mapping:
    axes = _section(top, "axes")
    storages = axis_as_mapping("storage", axes.entries.get("storage", _node(["texture3d", "buffer"], where)))
    for text in storages.entries.keys() - {"texture3d", "buffer"}:
        raise fault(f"a formula runs on buffer and texture3d, not on '{text}'", storages.key_locations[text])
    added: dict[str, Any] = {}
    if "texture3d" in storages.entries and "packing" not in axes.entries:
        added["packing"] = list(PACKINGS)
    is_released_form = "formula" not in texts_in(top) and {"packing", "storage"} <= axes.entries.keys()
    if "packing" in (*added, *axes.entries) and not is_released_form:  # whose variants keep their names
        storages = _dropping(storages, ["buffer"], "packing", where)
    axes = _changed(axes, {**added, "storage": storages}, where)

    supplied = {"template": f"{FOLDER}/fused.comp.j2", "axes": axes}
    if own := top.entries.get("formula"):
        supplied["params"] = _changed(_section(top, "params"), {"formula": own}, where)
    if rules := list(_wide_textures(top, axes) if "texture3d" in storages.entries else ()):
        supplied["exclude"] = _node([*as_list(top.entries.get("exclude")), *rules], where)
    usual = _mapping({"strides": "any", "check": f"{FOLDER}/check.py"}, where)
    return _changed(overlay(usual, document.without(top, "formula")), supplied, where)


def _dropping(values: document.Mapping, texts: list[str], axis: str, where: Location) -> document.Mapping:
    for text in values.entries.keys() & texts:
        settings = as_mapping(values.entries[text], f"the parameters of {text}")
        dropped = dict.fromkeys([*map(as_data, as_list(settings.entries.get("without"))), axis])
        values = _changed(values, {text: _changed(settings, {"without": list(dropped)}, where)}, where)
    return values


def _wide_textures(top: document.Mapping, axes: document.Mapping) -> Iterator[dict[str, str]]:
    """Rules that leave out textures of f64, which no image format holds."""
    tensors = [settings for side in ("inputs", "outputs") for *_, settings in _tensors(top.entries[side])]
    for dtype in dict.fromkeys(str(as_data(each).get("dtype", "dtype")) for each in tensors):
        if dtype in axes.entries and "f64" in axis_as_mapping("dtype", axes.entries[dtype]).entries:
            yield {dtype: "f64", "storage": "texture3d"}
        elif canonical("dtype", dtype) == "f64":
            yield {"storage": "texture3d"}


def _with_calls(top: document.Mapping, fusion: Fusion, signature: Signature, where: Location) -> document.Mapping:
    """Adds the arguments of reductions, and says which outputs may be inputs too."""
    kernel = fusion.any_kernel
    whole = list(kernel.dtypes)[: kernel.outline.element_outputs]
    outputs = []
    for name, location, settings in _tensors(top.entries["outputs"]):
        if name in whole and "in_place" not in settings.entries:
            alike = [each.name for each in signature.inputs if each.dtype == signature.tensors[name].dtype]
            settings = _changed(settings, {"in_place": alike}, location)
        outputs.append(_mapping({name: settings}, location))
    supplied = {"outputs": outputs, "dispatches": 1 + max(each.outline.stages for each in fusion.kernels.values())}
    if fusion.has_rows:
        usual = {"dims": {"type": "dims", "default": [-1]}, "keepdim": False}
        arguments = overlay(_mapping(usual, where), _section(top, "arguments"))
        typed = {each.name: each.type for each in signature.arguments}
        if typed.get("dims", "dims") != "dims" or typed.get("keepdim", "bool") != "bool":
            raise fault(
                "beside reductions, `dims` is an argument of type dims, and `keepdim` a bool", arguments.location
            )
        supplied["arguments"] = arguments
    return _changed(top, supplied, where)


def _needs_split_variants(fusion: Fusion) -> bool:
    """Whether a scratch buffer could be one binding too many, so that there must also be variants with none."""
    return any(each.outline.stages and each.outline.tensors >= _STORAGE_BUFFERS for each in fusion.kernels.values())


def _with_split_axis(top: document.Mapping, family: Family, fusion: Fusion, where: Location) -> document.Mapping:
    axes = _section(top, "axes")
    if SPLIT_AXIS in family.axes:
        raise fault(f"this formula needs the axis name '{SPLIT_AXIS}'; rename yours", family.axes[SPLIT_AXIS].location)
    storages = _dropping(as_mapping(axes.entries["storage"], "storage"), ["texture3d"], SPLIT_AXIS, where)
    supplied: dict[str, Any] = {"plan_chooses": SPLIT_AXIS}
    supplied["axes"] = _changed(axes, {"storage": storages, SPLIT_AXIS: ["whole", "split"]}, where)
    supplied["include"] = [
        _changed(entry, {SPLIT_AXIS: value} if value else {}, where)
        for entry in (as_mapping(item, "an include entry") for item in as_list(top.entries.get("include")))
        for value in (
            ("whole", "split") if canonical("storage", str(as_data(entry).get("storage"))) == "buffer" else [""]
        )
    ]
    if name := top.entries.get("name"):
        suffix = f'{{{{ "_split" if {SPLIT_AXIS} is defined and {SPLIT_AXIS} == "split" }}}}'
        supplied["name"] = Scalar(as_text(name, "'name'").strip() + suffix, False, name.location)
    return _changed(top, supplied, where)


def _blocks(fusion: Fusion, strategy: Code) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each is a strategy's block, then the uniforms, and on buffers the table of walk.glsl."""
    types = {type for kernel in fusion.kernels.values() for type in kernel.types.values()}
    type, size = ("uvec2", 8) if "double" in types else ("uint", 4)
    push = {each.member: type for each in fusion.uniforms}
    for has_rows in sorted({kernel.outline.has_rows for kernel in fusion.kernels.values()}):
        operands = max(each.outline.operands for each in fusion.kernels.values() if each.outline.has_rows == has_rows)
        words = operands + MOST_DIMS + operands * MOST_DIMS
        for is_buffer in (True, False):
            base = strategy_block(has_rows, is_buffer)
            block: dict[str, Any] = {
                "base": base,
                "push": push,
                "constants": {"LEFT_OUT": 0} if fusion.defaults else {},
            }
            if is_buffer:
                end = -(-push_size(strategy.visible_blocks()[base]) // size) * size + len(push) * size
                pushed = min(words, max(1, (_PUSH_BYTES - end) // 4))
                block["push"] = push | {"table": f"uint[{pushed}]"}
                block["constants"] |= {f"SPILLED_{index}": 0 for index in range(words - pushed)}
            yield block_name(base), block
