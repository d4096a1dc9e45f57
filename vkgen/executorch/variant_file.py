"""Expands one of ExecuTorch's YAML files into plain data, which the cache can hold."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from vkgen.errors import Location, Report, fault, suggest
from vkgen.spec import parser
from vkgen.spec.document import Mapping, Node, Scalar, Sequence, as_list, as_mapping, as_text, is_null
from vkgen.spec.matrix import MOST_VARIANTS

_DEFAULTS, _FOR_ALL, _ENTRIES = "parameter_names_with_default_values", "generate_variant_forall", "shader_variants"
_COMBINATION = re.compile(r"combination\d*")

Params = dict[str, Any]
# An item of `shader_variants`: its line, its own parameters, and for each of its variants the iterated ones, with NAME.
Entry = tuple[int, Params, list[Params]]
Listing = tuple[str, int, Params, list[Entry]]  # a template's name, its line, its defaults and its entries


class _Choice(NamedTuple):
    suffix: str
    params: Params


def expand(text: str, file: str) -> list[Listing]:
    report = Report()
    top = as_mapping(parser.parse(text, file, report), "the file")
    listings = []
    for template, node in top.entries.items():
        with report.collect():
            body = as_mapping(node, f"'{template}'")
            defaults = _params(as_mapping(_required(body, _DEFAULTS), _DEFAULTS))
            items = as_list(_required(body, _ENTRIES))
            entries = [_entry(as_mapping(item, "a variant"), defaults, body.entries.get(_FOR_ALL)) for item in items]
            listings.append((template, top.key_locations[template].line, defaults, entries))
    report.raise_if_failed()
    return listings


def _entry(item: Mapping, defaults: Params, shared_loops: Node | None) -> Entry:
    name = as_text(_required(item, "NAME"), "NAME")
    known = [*defaults, *(as_mapping(shared_loops, _FOR_ALL).entries if shared_loops else ()), "NAME", _FOR_ALL]
    for key, location in item.key_locations.items():
        if key not in known:
            raise fault(f"'{key}' has no default value{suggest(key, known)}", location)
    own = {key: value for key, value in _params(item).items() if key != _FOR_ALL} | {"NAME": name}

    loops = item.entries.get(_FOR_ALL, shared_loops)
    if loops is None or is_null(loops):
        return item.location.line, own, [{"NAME": name}]
    axes = [
        list(_combinations(node) if _COMBINATION.fullmatch(key) else _values(key, node))
        for key, node in as_mapping(loops, _FOR_ALL).entries.items()
        if key not in own or _COMBINATION.fullmatch(key)
    ]
    if math.prod(map(len, axes)) > MOST_VARIANTS:
        raise fault(f"'{name}' has more than the limit of {MOST_VARIANTS:,} variants", item.location)
    variants = [
        {key: value for choice in choices for key, value in choice.params.items()}
        | {"NAME": "_".join([name, *(choice.suffix for choice in choices if choice.suffix)])}
        for choices in itertools.product(*axes)
    ]
    return item.location.line, own | {"VARIANT_NAME": name}, variants


def _values(param: str, node: Node) -> Iterator[_Choice]:
    for item in (as_mapping(each, f"a value of {param}") for each in as_list(node)):
        given = _params(item)
        if "RANGE" in given:
            match given["RANGE"]:
                case [int(first), int(last)] if last - first < MOST_VARIANTS:
                    start = f"{given['SUFFIX']}_" if given.get("SUFFIX") else ""
                    yield from (_Choice(f"{start}{number}", {param: number}) for number in range(first, last + 1))
                case _:
                    rule = f"[first, last], two integers less than {MOST_VARIANTS:,} apart"
                    raise fault(f"RANGE must be {rule}", item.key_locations["RANGE"])
        elif "VALUE" not in given:
            raise fault(f"a value of {param} needs VALUE or RANGE", item.location)
        elif given["VALUE"] in ("int", "uint"):
            raise fault(f"write {given['VALUE']}32, as ExecuTorch's runtime names this type", item.location)
        else:
            yield _Choice(str(given.get("SUFFIX", given["VALUE"])), {param: given["VALUE"]})


def _combinations(node: Node) -> Iterator[_Choice]:
    table = as_mapping(node, "a combination")
    names = [as_text(each, "a parameter's name") for each in as_list(_required(table, "parameter_names"))]
    for row in (as_mapping(each, "an item of combos") for each in as_list(_required(table, "combos"))):
        values = [_data(each) for each in as_list(_required(row, "parameter_values"))]
        suffix = _params(row).get("suffix", "_".join(filter(None, map(str, values))))
        yield _Choice(str(suffix), dict(zip(names, values, strict=False)))


def _required(mapping: Mapping, key: str) -> Node:
    if key not in mapping.entries:
        raise fault(f"'{key}' is missing here", mapping.location)
    return mapping.entries[key]


def _params(mapping: Mapping) -> Params:
    return {key: _data(node) for key, node in mapping.entries.items()}


def _data(node: Node) -> Any:
    if isinstance(node, Scalar):
        return _typed(node.text, node.location) if node.plain else node.text
    if isinstance(node, Sequence):
        return [_data(item) for item in node.items]
    return {_typed(key, node.location): value for key, value in _params(node).items()}


def _typed(text: str, location: Location) -> Any:
    try:
        return _plain_scalar(text)
    except ValueError:
        raise fault(f"'{text[:60]}' is not a valid number; quote it", location) from None


@functools.cache
def _plain_scalar(text: str) -> Any:
    """As YAML 1.1 reads it, which these files are written in: `on` is true, and `1e-5` is text."""
    loader: Any = yaml.SafeLoader("")
    tag = loader.resolve(yaml.ScalarNode, text, (True, False))
    is_typed = tag.endswith(("bool", "int", "float", "null"))
    return loader.construct_object(yaml.ScalarNode(tag, text)) if is_typed else text
