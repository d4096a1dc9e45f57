"""Reads the variant files of vkgen 0.1 that build on the shipped library's templates or planner."""

import re

from vkgen.spec import document
from vkgen.spec.document import Mapping, Scalar, Sequence, as_list, texts_in
from vkgen.spec.inherit import overlay

_OLD_TEMPLATE = re.compile(r"vkgen/(\w+)\.comp\.j2")
_OLD_PLANNER = "vkgen/planner/"
_OWN_MATRIX = ("axes", "exclude", "include", "when", "name")
_FOR_SHADERS = ("template", "params", "uses", "blocks")
_FOR_FORMULAS = ("inputs", "outputs", "scalars", "params")


def old_base(node: Mapping) -> str | None:
    """The shipped family whose template the file names, from when each template lay at the top of the library."""
    template = node.entries.get("template")
    match = isinstance(template, Scalar) and _OLD_TEMPLATE.fullmatch(template.text.strip())
    return match[1] if match else None


def migrated(node: Mapping, base: Mapping) -> tuple[Mapping, Mapping]:
    """What the file takes from that family, and what is left of the file. It keeps its own variants."""
    c_files = as_list(node.entries.get("c"))
    own_c = tuple(each for each in c_files if not any(text.startswith(_OLD_PLANNER) for text in texts_in(each)))
    own = document.without(node, "template")
    if own_c == c_files:
        wanted = _FOR_SHADERS if "template" in base.entries else _FOR_FORMULAS
        if wanted is _FOR_FORMULAS:
            own = overlay(
                own, Mapping({"plan": Scalar("", True, node.location)}, {"plan": node.location}, node.location)
            )
        return document.without(base, *(key for key in base.entries if key not in wanted)), own
    own.entries["c"] = Sequence(own_c, node.key_locations["c"])
    return document.without(base, *_OWN_MATRIX), own
