"""Reads the tensors and arguments of a signature."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.spec import document, grid
from vkgen.spec.document import Node, as_choice, as_data, as_list, as_mapping, as_text
from vkgen.spec.dtypes import TERMS, canonical
from vkgen.spec.model import Axis
from vkgen.spec.signature.model import ANY, LAYOUT_KINDS, LEADING, MOST_DIMS, Argument, Operand, Signature
from vkgen.spec.signature.names import check_name

KEYS = ("doc", "inputs", "outputs", "scalars", "arguments", "strides", "shapes", "plan_chooses")
MOST_TENSORS, MOST_ARGUMENTS = 32, 64
_FALLBACKS = {"dtype": "f32", "storage": "buffer", "packing": "width"}
_ARGUMENT_TYPES = ("bool", "int", "dims", "int[rank]", "size[rank]")
_ARRAY_TYPE = re.compile(r"int\[([1-9]|1[0-6])\]")
# Words of `prototype`, of a check's `reference`, of a plan's operands and of `Runner.run`.
_RESERVED = ("args", "call", "in_place", "packing", "scratch", "storage")


def read_signature(top: document.Mapping, axes: Mapping[str, Axis], report: Report) -> Signature:
    return _Reader(top, axes, report).signature()


def read_expression(node: Node, known: Collection[str]) -> grid.Expression:
    text = as_text(node, "an expression")
    try:
        expression = grid.parse(text)
    except grid.GridError as error:
        raise fault(f"in '{text[:80]}': {error}", node.location) from None
    for name in expression.names():
        if name not in known:
            raise fault(f"in '{text[:80]}': '{name}' has no value here{suggest(name, known)}", node.location)
    return expression


def integer_names(signature: Signature) -> list[str]:
    """What the expressions in a shape can use."""
    names = list(signature.named_sizes())
    for argument in signature.arguments:
        if _ARRAY_TYPE.fullmatch(argument.type):
            names += [f"{argument.name}[{at}]" for at in range(argument.length or 0)]
        elif argument.type in ("int", "bool"):
            names.append(argument.name)
    return names


class _Reader:
    def __init__(self, top: document.Mapping, axes: Mapping[str, Axis], report: Report) -> None:
        self._top, self._axes, self._report = top, axes, report
        self._taken = dict.fromkeys(_RESERVED, "vkgen") | {name.lower(): "an axis" for name in axes}
        self._shapes: dict[str, tuple[Node, ...]] = {}
        self._plan_chooses = tuple(self._axis(node) for node in as_list(top.entries.get("plan_chooses")))
        self._strided = _is_strided(top, False)
        shapes = top.entries.get("shapes")
        self._plan_has_shapes = bool(shapes and as_choice(shapes, "source of shapes", ["plan"]))

    def signature(self) -> Signature:
        entries, location = self._top.entries, self._top.location
        inputs = tuple(self._tensors(entries.get("inputs"), "optional"))
        default = document.Scalar("out", True, location)
        outputs = tuple(self._tensors(entries.get("outputs", default), "updated", [each.name for each in inputs]))
        arguments = (*self._arguments(), *self._scalars())
        self._report.raise_if_failed()
        if not outputs:
            raise fault("a signature needs an output", entries["outputs"].location)
        if len(inputs) + len(outputs) > MOST_TENSORS or len(arguments) > MOST_ARGUMENTS:
            raise fault(f"a signature has at most {MOST_TENSORS} tensors and {MOST_ARGUMENTS} arguments", location)
        if any(each.is_per_dim for each in arguments) and (not inputs or inputs[0].optional):
            raise fault("an argument for each dim needs a first input that is not optional", location)

        decided = {getattr(operand, kind) for operand in (*inputs, *outputs) for kind in LAYOUT_KINDS}
        choices = tuple(axis for axis in self._axes if axis not in decided and axis not in self._plan_chooses)
        doc = " ".join(as_text(entries["doc"], "doc").split()) if "doc" in entries else ""
        signature = Signature(doc, inputs, outputs, arguments, choices, self._plan_chooses)
        if not self._plan_has_shapes:
            self._check_shapes(signature)
        return signature

    def _axis(self, node: Node) -> str:
        if (name := as_text(node, "an axis")) not in self._axes:
            raise fault(f"unknown axis '{name}'{suggest(name, self._axes)}", node.location)
        return name

    def _claim(self, name: str, what: str, location: Location) -> None:
        check_name(name, what, location)
        if name.lower() in self._taken:
            raise fault(f"'{name}' cannot name {what}: {self._taken[name.lower()]} has that name", location)
        self._taken[name.lower()] = what

    def _tensors(self, listed: Node | None, flag: str, inputs: Collection[str] | None = None) -> Iterator[Operand]:
        """`flag` is the one that this kind of tensor may have. Outputs are given the names of the `inputs`."""
        for item in as_list(listed):
            if not isinstance(item, document.Mapping):
                name, nothing = as_text(item, "a tensor's name"), document.Scalar("", True, item.location)
                item = document.Mapping({name: nothing}, {name: item.location}, item.location)
            for name, node in item.entries.items():
                with self._report.collect():
                    self._claim(name, "a tensor", item.key_locations[name])
                    yield self._tensor(name, node, flag, inputs)

    def _tensor(self, name: str, node: Node, flag: str, inputs: Collection[str] | None) -> Operand:
        if isinstance(node, document.Scalar) and not document.is_null(node):
            node = document.Mapping({"dtype": node}, {"dtype": node.location}, node.location)
        settings = as_mapping(node, f"the tensor '{name}'")
        known = [*LAYOUT_KINDS, "shape", "strides", flag, *([] if inputs is None else ["in_place"])]
        document.check_keys(settings, known, self._report)
        dtype, storage, packing = (self._layout(kind, settings.entries.get(kind)) for kind in LAYOUT_KINDS)
        in_place = tuple(as_text(each, "an input") for each in as_list(settings.entries.get("in_place")))
        for other in in_place:
            if inputs is not None and other not in inputs:
                raise fault(f"there is no input '{other}'{suggest(other, inputs)}", settings.key_locations["in_place"])
        is_set = flag in settings.entries and as_choice(settings.entries[flag], flag, ["true", "false"]) == "true"
        shape, strided = self._shape(name, settings), _is_strided(settings, self._strided)
        optional, updated = is_set and flag == "optional", is_set and flag == "updated"
        return Operand(name, dtype, storage, packing, shape, strided, optional, updated, in_place)

    def _layout(self, kind: str, node: Node | None) -> str:
        axes = [name for name, axis in self._axes.items() if axis.kind == kind]
        if node is None:
            return ANY if kind in self._plan_chooses else kind if kind in axes else _FALLBACKS[kind]
        text = canonical(kind, as_text(node, f"a tensor's {kind}"))
        if text not in (known := [*TERMS[kind], *axes, ANY]):
            raise fault(f"'{text}' is no {kind}, nor an axis of them{suggest(text, known)}", node.location)
        return text

    def _shape(self, name: str, settings: document.Mapping) -> tuple[str, ...] | None:
        node = settings.entries.get("shape")
        if self._plan_has_shapes:
            if node:
                raise fault("with `shapes: plan`, no tensor has a shape of its own", node.location)
            return None
        self._shapes[name] = as_list(node) if node else (document.Scalar(LEADING, True, settings.location),)
        shape = tuple(" ".join(as_text(item, "a size").split()) for item in self._shapes[name])
        if node and (LEADING in shape[1:] or len(shape) - shape.count(LEADING) > MOST_DIMS):
            raise fault(f"a shape has at most {MOST_DIMS} sizes, and `...` only before them", node.location)
        return shape

    def _check_shapes(self, signature: Signature) -> None:
        for name, (operand, dim) in signature.named_sizes().items():
            self._claim(name, "a size", self._shapes[operand.name][dim].location)
        has_leading_dims = any(each.has_leading_dims and not each.optional for each in signature.inputs)
        for operand in signature.tensors.values():
            nodes = self._shapes[operand.name]
            if operand.has_leading_dims and not has_leading_dims:
                problem = f"no required input has `...`, so nothing gives the leading dims of '{operand.name}'"
                raise fault(f"{problem}; give it a shape without them", nodes[0].location)
            for node in nodes[operand.has_leading_dims :]:
                read_expression(node, integer_names(signature))

    def _members(self, key: str, what: str) -> Iterator[tuple[str, Node]]:
        if key in self._top.entries:
            mapping = as_mapping(self._top.entries[key], key)
            for name, node in mapping.entries.items():
                self._claim(name, what, mapping.key_locations[name])
                yield name, node

    def _scalars(self) -> Iterator[Argument]:
        for name, node in self._members("scalars", "a scalar"):
            yield Argument(name, "real", read_real(name, node))

    def _arguments(self) -> Iterator[Argument]:
        for name, node in self._members("arguments", "an argument"):
            given = as_data(node)
            if isinstance(node, document.Mapping):
                document.check_keys(node, ("type", "default", "words"), self._report)
            else:
                given = {"type" if isinstance(given, str) else "default": given}
            default = given.get("default")
            implied = f"int[{len(default)}]" if isinstance(default, list) else type(default).__name__
            kind = str(given.get("type", implied)).replace(" ", "")
            if kind not in _ARGUMENT_TYPES and not _ARRAY_TYPE.fullmatch(kind):
                types = f"{', '.join(_ARGUMENT_TYPES)} or int[1] to int[16]"
                raise fault(f"{name} must be one of {types}", node.location, "a real number goes in `scalars`")
            argument = Argument(name, kind, tuple(default) if isinstance(default, list) else default)
            if default is not None and not _holds(argument, default):
                raise fault(f"{name} is of type {kind}, which cannot have the default {default}", node.location)
            if kind == "dims":
                self._claim(count_name(name), f"the count of {name}", node.location)
            words = node.entries.get("words") if isinstance(node, document.Mapping) else None
            yield argument._replace(words=tuple(_words(argument, words)) if words else ())


def _words(argument: Argument, node: Node) -> Iterator[tuple[str, int]]:
    for word, given in as_mapping(node, "words").entries.items():
        check_name(word, "a word", given.location)
        if argument.element == "bool" or not _holds(Argument(word, "int"), value := as_data(given)):
            raise fault("a word stands for a whole number, in an argument of integers", given.location)
        yield word, value


def count_name(argument: str) -> str:
    """In C, the member that counts the entries of a `dims` argument."""
    return f"{argument.removesuffix('s')}_count"


def _is_strided(settings: document.Mapping, default: bool) -> bool:
    node = settings.entries.get("strides")
    return default if node is None else as_choice(node, "kind of strides", ["dense", ANY]) == ANY


def read_real(name: str, node: Node) -> float | str | None:
    value = as_data(node)
    if isinstance(value, str) and re.fullmatch(r"[-+]?\.?inf", value, re.IGNORECASE):
        value = float(value.replace(".", ""))
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise fault(f"the default of the scalar {name} must be a number", node.location)
    return None if value is None else float(value) if math.isfinite(value) else str(value)


def _holds(argument: Argument, value: Any) -> bool:
    if argument.length is None:
        return type(value).__name__ == argument.type and abs(value) < 2**31
    if not isinstance(value, list) or argument.is_per_dim:
        return False
    fits = len(value) <= MOST_DIMS if argument.type == "dims" else len(value) == argument.length
    return fits and all(type(item) is int and abs(item) < 2**31 for item in value)
