"""What a change to a family's signature means to its callers."""

from collections.abc import Iterator
from typing import Any

from vkgen.spec.signature.model import ANY, LAYOUT_KINDS, Argument, Operand, Signature

Change = tuple[bool, str]  # whether it is breaking, and what it is


def signature_changes(old: Signature, new: Signature) -> Iterator[Change]:
    for what, before, after in (
        ("inputs", [each.name for each in old.inputs], [each.name for each in new.inputs]),
        ("outputs", [each.name for each in old.outputs], [each.name for each in new.outputs]),
        ("caller's axes", list(old.choices), list(new.choices)),
    ):
        if before != after:
            yield True, f"the {what} were {_shown(before)}, and are {_shown(after)}"
    for name, operand in old.tensors.items():
        if name in new.tensors:
            yield from _tensor_changes(operand, new.tensors[name])
    yield from _argument_changes(*({each.name: each for each in side.arguments} for side in (old, new)))


def _tensor_changes(old: Operand, new: Operand) -> Iterator[Change]:
    takes_more = {kind: getattr(new, kind) == ANY for kind in LAYOUT_KINDS}
    takes_more |= {
        "strided": new.strided,
        "optional": new.optional,
        "in_place": set(old.in_place) <= set(new.in_place),
        "default": not old.optional,
    }
    for field, before, after in zip(Operand._fields, old, new, strict=True):
        if before != after:
            yield not takes_more.get(field), f"{old.name}: {field} {_shown(before)} -> {_shown(after)}"


def _argument_changes(old: dict[str, Argument], new: dict[str, Argument]) -> Iterator[Change]:
    for name, was in old.items():
        if not (now := new.get(name)):
            yield True, f"{name} is gone"
        elif was.type != now.type:
            yield True, f"{name}: type {was.type} -> {now.type}"
        elif was.default != now.default:
            yield was.default is not None, f"{name}: default {_shown(was.default)} -> {_shown(now.default)}"
        elif lost := [word for word, value in was.words if (word, value) not in now.words]:
            yield True, f"{name}: the words {_shown(lost)} are gone, or stand for other numbers"
    for name, now in new.items():
        if name not in old:
            yield now.default is None, f"{name} is new, with the default {_shown(now.default)}"
    if (order := [name for name in new if name in old]) != [name for name in old if name in new]:
        yield True, f"the arguments are now in the order {_shown(order)}"


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(str, value))}]"
    return value if isinstance(value, str) else str(value).lower()
