"""A signature as the C templates need it: its prototypes, and the checks of a call."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vkgen.emit.c_family import CFamily
from vkgen.emit.c_names import Symbols
from vkgen.spec import grid
from vkgen.spec.names import identifier
from vkgen.spec.signature.model import ANY, LAYOUT_KINDS, Argument, Operand
from vkgen.spec.signature.tensors import count_name

_C_TYPES = {"real": "double", "bool": "bool", "int": "int32_t", "size": "int64_t"}
_WIDTH = 120
# In a call's struct, and in the functions that take a signature's names as parameters.
_OWN_NAMES = ("device", "key", "memcpy", "new_call", "plan", "plan_call", "shape_call", "shapes_")


class CArgument(NamedTuple):
    declared: Argument
    member: str

    @property
    def count(self) -> str:  # type: ignore[override]
        return count_name(self.declared.name) if self.declared.type == "dims" else ""

    @property
    def declaration(self) -> str:
        length = self.declared.length
        return f"{_C_TYPES[self.declared.element]} {self.member}{f'[{length}]' if length else ''}"

    @property
    def default(self) -> str:
        """Its initializer, after that of its count."""
        value = self.declared.default
        if not self.declared.length:
            return _literal(value or 0)
        return f"{len(value or ())}, " * bool(self.count) + f"{{{', '.join(map(_literal, value or [0]))}}}"


class ShapeRule(NamedTuple):
    tensor: str
    leading: str  # in C: the tensor that has the leading dims, and their count
    sizes: list[str]
    result: int | None  # its place among the results; any other tensor is checked against the rule
    message: str

    @property
    def is_checked(self) -> bool:
        return self.result is None


class CCall:
    def __init__(self, tables: CFamily, symbols: Symbols) -> None:
        family = tables.family
        assert family.operation
        self.tables, self.name, self.operation = tables, family.name, family.operation
        prefix = self._prefix = symbols.prefix
        signature = self.signature = family.operation.signature
        self.stem = f"{prefix}_{identifier(family.name)}"
        self.header = f"{self.stem}_planner.h"
        self._axes = dict(zip(family.axes, tables.axes, strict=True))
        self.choices = [self._axes[name] for name in signature.choices]
        self.names = symbols.members(
            [*signature.choices, *signature.tensors, *signature.named_sizes(), *(a.name for a in signature.arguments)],
            _OWN_NAMES,
        )
        self.arguments = [CArgument(each, self.names[each.name]) for each in signature.arguments]
        self._arguments = {each.declared.name: each for each in self.arguments}
        self.words = [
            (f"{self.stem}_{each.name}_{word}".upper(), value)
            for each in signature.arguments
            for word, value in each.words
        ]
        self.has_plan = bool(family.fusion or (family.code and family.code.files))
        self.plan_has_shapes = signature.outputs[0].shape is None

    @property
    def shape_parameters(self) -> list[str]:
        """Without what decides no shape."""
        signature = self.signature
        unused = {*signature.choices, *(each.name for each in signature.arguments if each.type == "real")}
        unused |= {each.name for each in signature.tensors.values() if each.optional or each in signature.outputs}
        return [name for name in self.operation.prototype if name not in unused]

    @property
    def shape_prototype(self) -> str:
        results = [f"{self._prefix}_tensor *{self.names[operand.name]}" for operand in self.signature.results]
        return self._prototype(f"{self.stem}_shape", [*map(self._parameter, self.shape_parameters), *results])

    @property
    def plan_function(self) -> str:
        return f"{self._prefix}_plan_{identifier(self.name)}"

    @property
    def plan_prototype(self) -> str:
        own = map(self._parameter, self.operation.prototype)
        return self._prototype(
            self.plan_function, [f"const {self._prefix}_device *device", *own, f"{self._prefix}_plan *plan"]
        )

    def _prototype(self, function: str, parameters: list[str]) -> str:
        lines = [f"{self._prefix}_status {function}("]
        indent = " " * len(lines[0])
        for parameter in parameters:
            if len(lines[-1]) + len(parameter) + len(");") > _WIDTH:
                lines.append(indent)
            lines[-1] += f"{parameter}, "
        return "\n".join(map(str.rstrip, lines)).removesuffix(",") + ")"

    def _parameter(self, name: str) -> str:
        if name == "args":
            return f"const {self.stem}_args *args"
        if argument := self._arguments.get(name):
            kind = _C_TYPES[argument.declared.element]
            return f"const {kind} *{argument.member}" if argument.declared.length else f"{kind} {argument.member}"
        kind = f"{self._axes[name].type} " if name in self._axes else f"const {self._prefix}_tensor *"
        return kind + self.names[name]

    def gathering(self, parameters: Iterable[str]) -> Iterator[str]:
        """Statements that put a function's parameters in `call`."""
        upper = self._prefix.upper()
        for name in parameters:
            given, argument = self.names.get(name, name), self._arguments.get(name)
            if name == "args":
                yield from (f'{upper}_REQUIRE(args, "args is NULL");', "call.args = *args;")
            elif argument and argument.declared.length:
                count = str(argument.declared.length)
                if argument.declared.is_per_dim:
                    first = self.names[self.signature.inputs[0].name]
                    yield f"{upper}_TRY({self._prefix}_check_extent({first}));"
                    count = f"{first}->rank"
                yield f'{upper}_REQUIRE({given} || {count} == 0, "{name} is NULL");'
                yield f"if ({given}) memcpy(call.args.{given}, {given}, {count} * sizeof *{given});"
            else:
                place = (
                    f"args.{given}" if argument else f"key.{self._axes[name].member}" if name in self._axes else given
                )
                yield f"call.{place} = {given};"

    def _tensor(self, operand: Operand) -> str:
        return f"call->{self.names[operand.name]}"

    def shared_axes(self) -> Iterator[tuple[str, str, list[str], str]]:
        """Each axis that tensors decide: its kind and member, those tensors, and what to say if they disagree."""
        for name, axis in self._axes.items():
            for kind in LAYOUT_KINDS:
                if sharers := [each for each in self.signature.tensors.values() if getattr(each, kind) == name]:
                    message = f"the {kind}s of {_listed([each.name for each in sharers])} differ"
                    yield kind, axis.member, list(map(self._tensor, sharers)), message

    def requirements(self) -> Iterator[tuple[str, str]]:
        """Conditions on single tensors and arguments, each with its message."""
        prefix = self._prefix
        for operand in self.signature.tensors.values():
            tensor = self._tensor(operand)
            absent = f"!{tensor} || " * operand.optional
            for kind in LAYOUT_KINDS:
                value = getattr(operand, kind)
                if value not in (ANY, *self._axes) and (kind, operand.storage) != ("packing", "buffer"):
                    exempt = f"{prefix}_is_buffer({tensor}) || " * (kind == "packing")
                    condition = f"{tensor}->{kind} == {f'{prefix}_{kind}_{value}'.upper()}"
                    yield absent + exempt + condition, f"the {kind} of {operand.name} must be {value}"
            if not operand.strided:
                yield f"{absent}{prefix}_is_dense({tensor})", f"{operand.name} must be contiguous, with no offset"

    def shape_rules(self) -> Iterator[ShapeRule]:
        signature = self.signature
        leader = next((each for each in signature.inputs if each.has_leading_dims and not each.optional), None)
        for operand in signature.tensors.values():
            leading, message = "NULL, 0", f"{operand.name} must have the shape [{', '.join(operand.shape or ())}]"
            if leader and operand.has_leading_dims:
                tensor, count = self._tensor(leader), len(leader.sizes)
                rank = f"{tensor}->rank" + f" - {self._prefix}_min({tensor}->rank, {count})" * bool(count)
                leading = f"{tensor}, {rank}"
                if operand.shape == leader.shape and operand is not leader:
                    message = f"{operand.name} must have the shape of {leader.name}"
            sizes = [self.expression(grid.parse(text)) for text in operand.sizes]
            result = signature.results.index(operand) if operand in signature.results else None
            yield ShapeRule(self.names[operand.name], leading, sizes, result, message)

    def expression(self, node: grid.Expression) -> str:
        """As a 64-bit C expression over `call`."""
        prefix = self._prefix
        if node.operands:
            return f"{prefix}_grid_{node.head}({', '.join(map(self.expression, node.operands))})"
        if isinstance(node.head, int):
            return str(node.head)
        name, *steps = re.findall(r"-?\w+", node.head)
        if name in self._arguments:
            return f"call->args.{self.names[name]}" + "".join(f"[{step}]" for step in steps)
        member = f"call->{self.names[name]}"
        if not steps:
            return member
        functions = {"size": f"count({member})", "sizes": f"size({member}, {steps[-1]})"}
        functions["strides"] = f"stride({member}, {steps[-1]})"
        fact = f"{prefix}_{functions[steps[0]]}" if steps[0] in functions else f"{member}->{steps[0]}"
        return f"({member} ? {fact} : 0)" if self.signature.tensors[name].optional else fact

    def plan_params(self) -> Iterator[tuple[str, str, list[tuple[str, int]], int]]:
        """Each parameter that the plan reads: the key's member that sets it, its values there, and its default."""
        family = self.tables.family
        for name in self.operation.plan_params:
            member, values = "", []
            for axis, in_c in zip(family.axes.values(), self._axes.values(), strict=True):
                for value in (each for each in axis.values.values() if name in each.params):
                    member = in_c.member
                    values.append((in_c.enumerators[value.text], int(value.params[name])))
            yield name, member, values, int(family.params.get(name, 0))

    def tensor_notes(self) -> Iterator[str]:
        """What a caller must know that the prototype does not show."""
        for operand in self.signature.tensors.values():
            notes = [f"shape [{', '.join(operand.shape)}]"] if operand.shape is not None else []
            notes += [f"{kind} {value}" for kind in LAYOUT_KINDS if (value := getattr(operand, kind)) != kind]
            notes += ["any strides"] * operand.strided + ["may be NULL"] * operand.optional
            notes += ["updated"] * operand.updated + [f"may be {name} itself" for name in operand.in_place]
            if notes:
                yield f"{operand.name}: {', '.join(notes)}"


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("inf", "HUGE_VAL")
    return str(value).lower()


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
