"""One variant's facts, as rows of a title and a text."""

import json
from collections.abc import Iterator

from vkgen.compiler.shaders import SpooledModule
from vkgen.errors import plural
from vkgen.spec.model import Family, Variant
from vkgen.spirv.interface import Member, to_json
from vkgen.spirv.varyings import vectors

Row = tuple[str, str]


def parameter_rows(family: Family, variant: Variant) -> Iterator[Row]:
    yield "family", f"{family.name} ({family.location.file})"
    yield "template", variant.template.text
    yield "compiled", f"{variant.stage}, {variant.target}, optimize {variant.optimize}"
    yield from variant.axes.items()
    for param, value in family.params_of(variant.axes).items():
        yield param, value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def interface_rows(module: SpooledModule, variant: Variant) -> Iterator[Row]:
    interface = module.interface
    for each in interface.bindings:
        name = each.name + ("" if each.count == 1 else f"[{each.count or ''}]")
        facts = ", ".join(filter(None, [each.type, each.dim, each.format, each.access]))
        members = _members(each.block.members if each.block else ())
        yield f"binding {each.set}.{each.binding}", "\n".join([f"{name}: {facts}", *members])
    if (push := interface.push_constants).members:
        yield "push constants", "\n".join([plural(push.size, "byte"), *_members(push.members)])
    for side, varyings in (("input", interface.inputs), ("output", interface.outputs)):
        yield from ((f"{side} {each.location}", f"{each.type} {each.name}") for each in vectors(varyings or ()))
    for constant in interface.spec_constants:
        yield f"constant {constant.id}", f"{constant.type} {constant.name} = {str(constant.default).lower()}"
    if interface.local_size:
        ids = ", ".join("-" if each is None else str(each) for each in interface.local_size_ids)
        suffix = f" (constants {ids})" if set(interface.local_size_ids) != {None} else ""
        yield "local size", " x ".join(map(str, interface.local_size)) + suffix
    if variant.grid:
        yield "grid", "\n".join(variant.grid.texts)
    if interface.shared_memory:
        yield "shared memory", plural(interface.shared_memory, "byte")
    for title, needs in to_json(module.requirements).items():
        yield title.replace("_", " "), needs if isinstance(needs, str) else ", ".join(needs) or "none"
    yield "module size", plural(len(module.spirv), "byte")


def _members(members: tuple[Member, ...], base: int = 0, path: str = "") -> Iterator[str]:
    for member in members:
        name = path + member.name + "".join(f"[{length or ''}]" for length in member.array)
        yield f"{base + member.offset:5}  {member.type} {name}"
        yield from _members(member.members, base + member.offset, f"{name}.")
