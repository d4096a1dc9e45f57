"""Macros: as variant files give them, and as one variant gets them."""

import re
from collections.abc import Callable, Iterable

from vkgen.errors import Location, Report, fault
from vkgen.project.settings import MACRO_PATTERN
from vkgen.spec import document
from vkgen.spec.document import Node, as_data, as_mapping, as_text
from vkgen.spec.model import Define, Located

_JINJA = re.compile(r"\{[{%#]")
_ONE_EXPRESSION = re.compile(r"\{\{(?![-+])((?:(?!\}\}).)*)(?<!-)\}\}", re.DOTALL)
_UNDEFINED = "\0"  # no variant file's text holds it


def has_jinja(text: str) -> bool:
    return _JINJA.search(text) is not None


def literal(text: str) -> str:
    """Jinja that prints the text as it is."""
    return text.replace("{", '{{ "{" }}') if has_jinja(text) else text


def read_defines(node: Node | None, report: Report, axis: str = "") -> tuple[Define, ...]:
    defines = []
    with report.collect():
        mapping = as_mapping(node, "defines") if node else document.EMPTY
        for name, value in mapping.entries.items():
            with report.collect():
                if not has_jinja(name):
                    _check_name(name, mapping.key_locations[name])
                defines.append(Define(name, _text(name, value), value.location, axis))
    return tuple(defines)


def _text(name: str, node: Node) -> str | None:
    if isinstance(node, document.Scalar) and not node.text.strip():
        return ""
    if document.is_null(node):
        return None
    text = as_text(node, f"the value of {name}")
    return text.lower() if isinstance(as_data(node), bool) else text


def _check_name(name: str, location: Location) -> None:
    if not re.fullmatch(MACRO_PATTERN, name):
        raise fault(f"'{name}' is not a name for a macro", location)


def resolve(defines: Iterable[Define], run: Callable[[str, Location], str]) -> dict[str, Located]:
    """Each macro that ends up defined, with its value. The last definition wins. `run` evaluates Jinja."""
    latest: dict[str, Define] = {}
    for name, value, location, axis in defines:
        if has_jinja(name):
            if not (name := run(name, location).strip()):
                continue
            _check_name(name, location)
        if value and has_jinja(value):
            if whole := _ONE_EXPRESSION.fullmatch(value.strip()):
                value = f'{{% set _ = ({whole[1]}) %}}{{{{ "\\0" if _ is none else _ }}}}'
            value = run(value, location)
        define = Define(name, None if value in (None, _UNDEFINED) else str(value).strip(), location, axis)
        macro = name.partition("(")[0]
        other = latest.get(macro, define)
        if axis and other.axis not in ("", axis) and (other.name, other.value) != (name, define.value):
            message = f"the axes '{other.axis}' and '{axis}' give {macro} different values; set it on one of them"
            raise fault(message, location, f"the other is at {other.location}")
        latest[macro] = define
    return {each.name: Located(each.value, each.location) for each in latest.values() if each.value is not None}
