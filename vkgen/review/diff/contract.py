"""What changed between a project and the runtime that uses it: names, enums, interfaces and requirements."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vkgen.review.diff.signatures import signature_changes
from vkgen.review.diff.snapshot import Built, Snapshot
from vkgen.spec.dtypes import TERMS
from vkgen.spirv.interface import Binding, Block, Interface, Member, Varying
from vkgen.spirv.requirements import Requirements
from vkgen.spirv.varyings import vectors

_BINDING_FIELDS = ("set", "binding", "name", "type", "access", "count", "dim", "format")
_VARYING_FIELDS = ("location", "component", "type", "blend_index", "rate")
_LAYOUT_FIELDS = ("offset", "array_stride", "matrix_stride", "row_major")


class Statement(NamedTuple):
    is_breaking: bool
    kind: str
    details: tuple[str, ...]


def _said(is_breaking: bool, kind: str, details: Iterator[str] | Sequence[str]) -> list[Statement]:
    return [Statement(is_breaking, kind, told)] if (told := tuple(details)) else []


def project_changes(old: Snapshot, new: Snapshot) -> list[Statement]:
    statements = []
    for name, before in old.settings.items():
        if (after := new.settings.get(name, before)) != before:
            statements += _said(name == "prefix", f"{name} changed", [f"{before} -> {after}"])
    for family, axes in old.families.items():
        if family in new.families:
            statements += _said(True, "enums and keys changed", _key_changes(family, axes, new.families[family]))
    statements += _said(True, "programs changed", _program_changes(old.programs, new.programs))
    if new.c_names and old.settings.get("prefix") == new.settings.get("prefix"):
        gone = [name for name in old.c_names if name not in new.c_names]
        statements += _said(True, "C names removed", gone)
        statements += _said(True, "prototypes changed", _prototype_changes(old.prototypes, new.prototypes))
    changes = [
        (is_breaking, f"{family}: {text}")
        for family, signature in old.signatures.items()
        for is_breaking, text in signature_changes(signature, new.signatures.get(family, signature))
    ]
    for wanted in (True, False):
        statements += _said(wanted, "signatures changed", [text for found, text in changes if found == wanted])
    return statements


def _prototype_changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for function, before in old.items():
        if (after := new.get(function, before)) != before:
            yield f"{function}({before}) -> ({after})"


def _program_changes(old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for name, before in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif new[name] != before:
            yield f"{name}: {', '.join(before)} -> {', '.join(new[name])}"


def _key_changes(family: str, old: Mapping[str, list[str]], new: Mapping[str, list[str]]) -> Iterator[str]:
    def is_library_wide(axis: str, values: list[str]) -> bool:
        return set(values) <= TERMS.get(axis.rpartition("_")[2], {}).keys()

    if [axis for axis in old if axis in new] != [axis for axis in new if axis in old]:
        yield f"{family}: the key's members are now in the order {', '.join(new)}"
    for axis, before in old.items():
        after = new.get(axis)
        if after is None:
            yield f"{family}: the axis {axis} is gone"
        elif is_library_wide(axis, before) != is_library_wide(axis, after):
            yield f"{family}: {axis} has another enum type"
        elif is_library_wide(axis, before):  # its numbers are fixed
            if before[:1] != after[:1]:
                yield f"{family}: the default key's {axis} was {before[0]}, and is {after[0]}"
        else:
            numbers = {value: number for number, value in enumerate(after)}
            for number, value in enumerate(before):
                if numbers.get(value) != number:
                    fate = f"was {number}, and is {numbers[value]}" if value in numbers else "is gone"
                    yield f"{family}: {axis}={value} {fate}"


def variant_changes(old: Built, new: Built) -> list[Statement]:
    statements = [*_interface_changes(old.interface, new.interface), *_needs_changes(old.needs, new.needs)]
    for kind, is_breaking, before, after in (
        ("stage", True, old.stage, new.stage),
        ("target", new.target > old.target, old.target, new.target),
        ("optimisation", False, old.optimize, new.optimize),
        ("grid rule", False, ", ".join(old.grid), ", ".join(new.grid)),
    ):
        if before != after:
            is_breaking |= not after  # the C function goes with the rule
            statements += _said(is_breaking, f"{kind} changed", [f"{before or 'none'} -> {after or 'none'}"])
    return statements


@functools.cache
def _needs_changes(old: Requirements, new: Requirements) -> list[Statement]:
    def names(needs: Requirements) -> list[str]:
        version = [f"Vulkan {needs.vulkan_version}"] if needs.vulkan_version else []
        operations = (f"subgroup {name}" for name in needs.subgroup_operations)
        return [*needs.features, *needs.extensions, *operations, *needs.properties, *version]

    before, after = names(old), names(new)
    gained, lost = [name for name in after if name not in before], [name for name in before if name not in after]
    return _said(True, "newly required", gained) + _said(False, "no longer required", lost)


@functools.cache
def _interface_changes(old: Interface, new: Interface) -> list[Statement]:
    sizes, memory = (_local_size(old), _local_size(new)), (old.shared_memory, new.shared_memory)
    breaking, harmless = _constant_changes(old, new)
    return [
        *_said(True, "bindings changed", _binding_changes(old.bindings, new.bindings)),
        *_said(True, "push constants changed", _block_changes(old.push_constants, new.push_constants)),
        *_said(True, "inputs changed", _varying_changes(old.inputs, new.inputs)),
        *_said(True, "outputs changed", _varying_changes(old.outputs, new.outputs)),
        *_said(True, "local size changed", ["{} -> {}".format(*sizes)] * (sizes[0] != sizes[1])),
        *_said(True, "specialization constants changed", breaking),
        *_said(False, "specialization constants changed", harmless),
        *_said(False, "shared memory changed", ["{} -> {} bytes".format(*memory)] * (memory[0] != memory[1])),
    ]


def _local_size(interface: Interface) -> str:
    size = " x ".join(map(str, interface.local_size or ["none"]))
    ids = ", ".join("-" if each is None else str(each) for each in interface.local_size_ids)
    return size + (f" (ids {ids})" if ids.strip("-, ") else "")


def _constant_changes(old: Interface, new: Interface) -> tuple[list[str], list[str]]:
    before, after = ({constant.name: constant for constant in each.spec_constants} for each in (old, new))
    breaking = [f"{name} is gone" for name in before if name not in after]
    harmless = [f"{name} is new, with id {constant.id}" for name, constant in after.items() if name not in before]
    for was, now in ((constant, after[name]) for name, constant in before.items() if name in after):
        breaking += _field_changes(was.name, {"id": (was.id, now.id), "type": (was.type, now.type)})
        harmless += _field_changes(was.name, {"default": (was.default, now.default)})
    return breaking, harmless


def _field_changes(subject: str, fields: Mapping[str, tuple[object, object]]) -> list[str]:
    changed = [f"{field} {before} -> {after}" for field, (before, after) in fields.items() if before != after]
    return [f"{subject}: {', '.join(changed)}"] if changed else []


def _binding_changes(old: Sequence[Binding], new: Sequence[Binding]) -> Iterator[str]:
    def slot(binding: Binding) -> str:
        return f"set {binding.set}, binding {binding.binding}" if binding.set else f"binding {binding.binding}"

    unmatched, kept_names = list(new), {binding.name for binding in old}
    for was in old:
        named = [each for each in unmatched if each.name == was.name]
        renamed = [each for each in unmatched if each[:2] == was[:2] and each.name not in kept_names]
        if not (now := next(iter(named + renamed), None)):
            yield f"{was.name} is gone from {slot(was)}"
            continue
        unmatched.remove(now)
        # An older manifest gives neither an attachment's index nor what a storage buffer holds.
        compared = (*_BINDING_FIELDS, *["input_attachment_index"] * (was.input_attachment_index is not None))
        yield from _field_changes(was.name, {field: (getattr(was, field), getattr(now, field)) for field in compared})
        if was.block and now.block:
            yield from (f"in {now.name}, {change}" for change in _block_changes(was.block, now.block))
    yield from (f"{each.name} is new at {slot(each)} ({each.type})" for each in unmatched)


def _varying_changes(old: Sequence[Varying] | None, new: Sequence[Varying] | None) -> Iterator[str]:
    """Stages meet by location, so a new name alone changes nothing."""
    if old is None or new is None:  # no graphics stage, or an older manifest
        return
    before, after = ({each.name: each for each in vectors(side)} for side in (old, new))
    old_places, new_places = ({each._replace(name="") for each in side.values()} for side in (before, after))
    for name, was in before.items():
        if now := after.get(name):
            yield from _field_changes(name, {key: (getattr(was, key), getattr(now, key)) for key in _VARYING_FIELDS})
        elif was._replace(name="") not in new_places:
            yield f"{name} is gone from location {was.location}"
    for name, now in after.items():
        if name not in before and now._replace(name="") not in old_places:
            yield f"{name} is new at location {now.location} ({now.type})"


def _block_changes(old: Block, new: Block) -> Iterator[str]:
    before, after = dict(_flattened(old.members)), dict(_flattened(new.members))
    yield from (f"{name} is new at offset {each.offset}" for name, each in after.items() if name not in before)
    yield from (f"{name} is gone from offset {each.offset}" for name, each in before.items() if name not in after)
    for name, was, now in ((name, each, after[name]) for name, each in before.items() if name in after):
        layout = {field: (getattr(was, field), getattr(now, field)) for field in _LAYOUT_FIELDS}
        yield from _field_changes(name, {"type": (_type(was), _type(now)), **layout})
    if old.size != new.size:
        yield f"size {old.size} -> {new.size} bytes"


def _flattened(members: Sequence[Member], prefix: str = "") -> Iterator[tuple[str, Member]]:
    for member in members:
        yield f"{prefix}{member.name}", member
        yield from _flattened(member.members, f"{prefix}{member.name}.")


def _type(member: Member) -> str:
    return f"{member.type}" + "".join(f"[{length or ''}]" for length in member.array)
