"""Reads what a variant file says of its plan, its strategies and its checks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.inputs import display
from vkgen.spec import document, parser
from vkgen.spec.document import Node, as_data, as_list, as_mapping, as_text
from vkgen.spec.dtypes import canonical
from vkgen.spec.model import Family
from vkgen.spec.search import Search
from vkgen.spec.signature import blocks, tensors
from vkgen.spec.signature.model import MOST_DIMS, Code, Fill, Operation, Signature, SourceFile
from vkgen.spec.signature.names import check_name

STRATEGY_FILE = "strategy.yaml"
MOST_DISPATCHES = 64
_USUAL_DISPATCHES = 4
CODE_KEYS = ("uses", "plan", "blocks", "base", *blocks.KEYS)
_OPERATION_KEYS = (*tensors.KEYS, "prototype", "dispatches", "plan_params", "fill", "check", "bench")
KEYS = (*_OPERATION_KEYS, *CODE_KEYS)


class Strategies:
    """A project's strategies, each read once."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._known: dict[Path, Code | None] = {}

    def file(self, node: Node, folder: Path, suffix: str = "") -> SourceFile:
        """The file that `node` names, with `suffix` added."""
        name = as_text(node, "a file").rstrip("/") + suffix
        if file := self._search.find(name, folder / "_", node.location):
            return SourceFile(file.path, file.text, node.location)
        raise fault(f"cannot find '{name}'", node.location, f"looked in {display(folder)}/")

    def load(self, node: Node, folder: Path) -> Code:
        path, text, _ = self.file(node, folder, f"/{STRATEGY_FILE}")
        if path not in self._known:
            self._known[path] = None
            try:
                self._known[path] = self._read(path, text)
            finally:
                if self._known[path] is None:
                    del self._known[path]
        if not (code := self._known[path]):
            raise fault(f"the strategy '{path.parent.name}' uses itself", node.location)
        return code

    def _read(self, path: Path, text: str) -> Code:
        report = Report()
        top = as_mapping(parser.parse(text, display(path), report), "a strategy")
        document.check_keys(top, CODE_KEYS, report)
        check_name(path.parent.name, "a strategy", top.location)
        code = self.code(path.parent.name, top, lambda _: path.parent, report)
        report.raise_if_failed()
        return code

    def code(self, name: str, top: document.Mapping, folder_of: Callable[[Location], Path], report: Report) -> Code:
        uses = tuple(self.load(node, folder_of(node.location)) for node in as_list(top.entries.get("uses")))
        files = tuple(self.file(node, folder_of(node.location)) for node in as_list(top.entries.get("plan")))
        for file in files:
            if file.path.suffix not in (".c", ".h"):
                raise fault(f"a plan is made of .c and .h files, not '{file.path.name}'", file.location)
        code = Code(name, top.location, (), files, uses)
        return code._replace(blocks=blocks.read_blocks(name, top, code.visible_blocks(), report))


def declare(family: Family, strategies: Strategies, report: Report) -> Family:
    """The family with its plan's code, and with its operation if it has a signature."""
    top = family.node
    if not top.entries.keys() & KEYS:
        return family
    family = replace(family, code=strategies.code(family.name, top, family.root_of, report))
    if top.entries.keys() & {"inputs", "outputs"}:
        return replace(family, operation=_read_operation(family, strategies, report))
    for key in top.entries.keys() & {*_OPERATION_KEYS, "plan"}:
        report.error(f"'{key}' needs a signature: give the family `inputs` or `outputs`", top.key_locations[key])
    return family


def _read_operation(family: Family, strategies: Strategies, report: Report) -> Operation:
    entries, places = family.node.entries, family.node.key_locations
    signature = tensors.read_signature(family.node, family.axes, report)
    has_plan = bool(as_list(entries.get("plan")) or family.fusion)
    for key in entries.keys() & ({"fill"} if has_plan else {"shapes", "plan_chooses", "plan_params", "dispatches"}):
        report.error(f"'{key}' is for a family {'without' if has_plan else 'with'} a `plan`", places[key])
    check = entries.get("check")
    return Operation(
        signature,
        places.get("inputs") or places["outputs"],
        _prototype(entries.get("prototype"), signature),
        _dispatches(entries.get("dispatches")),
        tuple(_plan_param(node, family) for node in as_list(entries.get("plan_params"))),
        dict(_fill(entries.get("fill"), signature)),
        strategies.file(check, family.root_of(check.location)) if check and not document.is_null(check) else None,
        tuple(_bench_row(node, family, signature) for node in as_list(entries.get("bench"))),
    )


def _prototype(node: Node | None, signature: Signature) -> tuple[str, ...]:
    inputs, outputs = ([operand.name for operand in each] for each in (signature.inputs, signature.outputs))
    arguments = [argument.name for argument in signature.arguments]
    if node is None:
        return (*signature.choices, *inputs, *["args"] * bool(arguments), *outputs)
    listed = [as_text(item, "a parameter") for item in as_list(node)]
    singly = "args" not in listed and not any(argument.type == "dims" for argument in signature.arguments)
    wanted = [*signature.choices, *inputs, *(arguments if singly else ["args"] * bool(arguments)), *outputs]
    if sorted(listed) != sorted(wanted):
        raise fault(f"the prototype must list each of {', '.join(wanted)} once, in any order", node.location)
    return tuple(listed)


def _dispatches(node: Node | None) -> int:
    count = as_data(node) if node else _USUAL_DISPATCHES
    if node and (type(count) is not int or not 1 <= count <= MOST_DISPATCHES):
        raise fault(f"dispatches must be a number from 1 to {MOST_DISPATCHES}", node.location)
    return int(count)


def _plan_param(node: Node, family: Family) -> str:
    name = as_text(node, "a parameter")
    check_name(name, "a parameter of the plan", node.location)
    setters = [family.params, *(value.params for axis in family.axes.values() for value in axis.values.values())]
    values = [params[name] for params in setters if name in params]
    if not values:
        known = {each: None for params in setters for each in params}
        raise fault(f"the family has no parameter '{name}'{suggest(name, known)}", node.location)
    if not all(isinstance(value, int) and abs(value) < 2**31 for value in values):
        raise fault(f"a plan can read '{name}' only if it is always a 32-bit integer, true or false", node.location)
    return name


def _fill(node: Node | None, signature: Signature) -> Iterator[tuple[str, Fill]]:
    known = tensors.integer_names(signature)
    for name in signature.tensors:
        known += [f"{name}.{fact}" for fact in ("size", "rank", "offset")]
        known += [f"{name}.{fact}[{dim}]" for fact in ("sizes", "strides") for dim in range(-MOST_DIMS, MOST_DIMS)]
    for member, value in as_mapping(node, "fill").entries.items() if node else ():
        yield member, Fill(tuple(tensors.read_expression(item, known) for item in as_list(value)), value.location)


def _bench_row(node: Node, family: Family, signature: Signature) -> dict[str, Any]:
    mapping, row = as_mapping(node, "a bench row"), {}
    known = [*family.axes, *signature.tensors, *(argument.name for argument in signature.arguments)]
    for key, value in mapping.entries.items():
        if key not in known:
            problem = f"'{key}' is no axis, tensor or argument{suggest(key, known)}"
            raise fault(problem, mapping.key_locations[key])
        row[key] = as_data(value)
        if key in family.axes:
            row[key] = list(_axis_values(family, key, value))
        elif key in signature.tensors and not _is_shape(row[key]):
            raise fault(f"{key} takes a shape, such as [64, 4096]", value.location)
    return row


def _axis_values(family: Family, axis: str, listed: Node) -> Iterator[str]:
    """An inherited row may name a value that this family has taken out."""
    for item in as_list(listed):
        text, known = canonical(axis, as_text(item, axis)), family.axes[axis].values
        if text in known:
            yield text
        elif item.location.file == family.location.file:
            raise fault(f"the axis '{axis}' has no value '{text}'{suggest(text, known)}", item.location)


def _is_shape(value: Any) -> bool:
    return isinstance(value, list) and all(type(size) is int and size > 0 for size in value)
