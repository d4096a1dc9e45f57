"""What a family's variants may share or differ in: push structs, buffer structs, constant ids and grid functions.

Each has a name in every scope that holds a variant with it: the family, each of its axis values, and the variant. The
name means what the scope's first variant has. So the names of a variant are the same whatever else is built. Where a
filter has removed that first variant and the rest differ, the name is left out: it could mean another than it did.
"""

import functools
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.c_names import Symbols
from vkgen.emit.c_structs import CStruct, grid_expression
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.programs import LinkedProgram
from vkgen.spec.filters import narrowed_axes, spell_axes
from vkgen.spec.names import identifier
from vkgen.spirv.interface import Block, Interface

_MOST_DESCRIBED = 64  # saying which variants have something costs a pass over the family


class Part(NamedTuple):
    kind: str  # "push", "grid", "block", "element" or "spec"
    owner: str  # the name of the binding or of the constant
    value: Hashable


class Scope(NamedTuple):
    stem: str
    groups: Collection[int]  # of the family's interfaces, in the order of its variants
    size: int  # how many variants it gathers; 0 for a variant's own
    has_first: bool = True  # whether the first variant that it has with no filter is built


class CTypedef(NamedTuple):
    name: str
    remark: str
    struct: CStruct
    has_exact_size: bool


class CGrid(NamedTuple):
    function: str
    scope: str
    push_type: str | None
    rules: list[tuple[str, str]]  # as typed, and in C


def _parts(interface: Interface, grid: tuple[str, ...]) -> Iterator[Part]:
    if interface.push_constants.members:
        yield Part("push", "", interface.push_constants)
    if grid:
        yield Part("grid", "", (interface.push_constants, grid))
    for binding in interface.bindings:
        if not binding.block:
            continue
        *fixed, last = binding.block.members
        if 0 not in last.array:
            yield Part("block", binding.name, (binding.block, ""))
            continue
        if fixed:
            yield Part("block", binding.name, (Block(last.offset, tuple(fixed)), last.name))
        if last.members:
            yield Part("element", binding.name, Block(last.array_stride, last.members))
    yield from (Part("spec", constant.name, constant.id) for constant in interface.spec_constants)


def program_push(program: LinkedProgram, symbols: Symbols) -> CTypedef:
    size, members, _ = program.push_constants
    name = symbols.free(f"{symbols.prefix}_program_{identifier(program.name)}_push")
    return CTypedef(name, f"{size} bytes, for the program {program.name}", CStruct(members, size, symbols), False)


class CLayouts:
    def __init__(self, built: BuiltFamily, symbols: Symbols, reserved: dict[str, str], families: set[str]) -> None:
        """`reserved` has the family's own names for "push" and "grid"; `families` has every family's identifier."""
        self._built, self._symbols = built, symbols
        numbers: dict[Part, int] = {}
        self._of_groups = [
            {part[:2]: numbers.setdefault(part, len(numbers)) for part in _parts(*group.value)}
            for group in built.interfaces
        ]
        self._parts = list(numbers)
        self._scoped: list[dict[str, Scope]] = [{} for _ in numbers]  # each part's names
        whole, *narrower = self._scopes(families)
        for (kind, owner), number in self._firsts(whole).items():
            self._scoped[number][reserved.get(kind) or symbols.free(self._spell(whole, kind, owner))] = whole
        for scope in narrower:
            for (kind, owner), number in self._firsts(scope).items():
                # A variant lists its own constants, with their ids.
                if (scope.size or kind != "spec") and symbols.offer(name := self._spell(scope, kind, owner)):
                    self._scoped[number][name] = scope
        self._names = [self._main_name(number) for number in range(len(numbers))]

    def _scopes(self, families: set[str]) -> list[Scope]:
        family, groups = self._built.family, self._built.interfaces
        group_of = {shader.variant.name: number for number, group in enumerate(groups) for shader in group.shaders}
        of_values: dict[str, list[int]] = {}
        for variant, _, _ in self._built.shaders:
            for value in variant.axes.values():
                of_values.setdefault(value, []).append(group_of[variant.name])
        variants = [
            Scope(identifier(each.variant.name), [group_of[each.variant.name]], 0) for each in self._built.shaders
        ]
        filtered = family.unfiltered if len(family.unfiltered) > len(variants) else ()
        has_first = {value: each.name in group_of for each in reversed(filtered) for value in each.axes.values()}
        values = [
            Scope(identifier(f"{family.name}_{value}"), dict.fromkeys(found), len(found), has_first.get(value, True))
            for value, found in of_values.items()
        ]
        is_first_built = not filtered or filtered[0].name in group_of
        whole = Scope(identifier(family.name), range(len(groups)), len(variants), is_first_built)
        # A variant's name is its own, even where it reads like an axis value's.
        own = {scope.stem: scope.groups for scope in variants}
        values = [scope._replace(groups=own.get(scope.stem, scope.groups)) for scope in values]
        return [whole, *(scope for scope in (*values, *variants) if scope.stem not in families)]

    def _firsts(self, scope: Scope) -> dict[tuple[Any, ...], int]:
        firsts: dict[tuple[Any, ...], int] = {}
        for group in scope.groups:
            firsts = self._of_groups[group] | firsts
        if scope.has_first:
            return firsts
        parts = [self._of_groups[group] for group in scope.groups]
        return {key: first for key, first in firsts.items() if all(each.get(key, first) == first for each in parts)}

    def _spell(self, scope: Scope, kind: str, owner: str) -> str:
        start = f"{self._symbols.prefix}_{scope.stem}"
        return f"{start}_spec_{owner}".upper() if kind == "spec" else "_".join(filter(None, [start, owner, kind]))

    def _main_name(self, number: int) -> str:
        """The one that it is defined under, and that the manifest gives."""
        kind, owner, _ = self._parts[number]
        family, names = self._built.family, self._scoped[number]
        if kind == "spec" or len(names) == 1:
            return next(iter(names), "")
        first = self._shaders(number)[0].variant
        if not names:
            return self._symbols.free(self._spell(Scope(identifier(first.name), (), 0), kind, owner))
        declaring = [
            identifier(f"{family.name}_{value}")
            for axis, value in first.axes.items()
            if kind == "grid" and family.axes[axis].values[value].choices.grid
        ]

        def fitness(name: str) -> tuple[bool, bool, bool, int]:
            stem, groups, size, _ = names[name]
            is_alone = all(self._of_groups[group].get((kind, owner), number) == number for group in groups)
            return stem in declaring, stem == identifier(family.name), is_alone, size

        return max(names, key=fitness)

    def _shaders(self, number: int) -> list[BuiltVariant]:
        key, groups = self._parts[number][:2], zip(self._built.interfaces, self._of_groups, strict=True)
        return [shader for group, parts in groups if parts.get(key) == number for shader in group.shaders]

    def _describe(self, number: int) -> str:
        """Which variants have a part, if not all."""
        shaders, among = self._shaders(number), self._built.shaders
        if len(shaders) == len(among):
            return ""
        if len(shaders) > 1 and len(self._parts) <= _MOST_DESCRIBED:
            chosen = [shader.variant.axes for shader in shaders]
            if scope := spell_axes(narrowed_axes(chosen, [shader.variant.axes for shader in among])):
                return scope
        return "variants such as " * (len(shaders) > 1) + shaders[0].variant.name

    def _of_kinds(self, *kinds: str) -> list[tuple[int, Any]]:
        return [(number, part.value) for number, part in enumerate(self._parts) if part.kind in kinds]

    def typedefs(self, *kinds: str) -> Iterator[CTypedef]:
        for number, value in self._of_kinds(*kinds):
            kind, owner, _ = self._parts[number]
            block, unsized = value if kind == "block" else (value, "")
            remarks = [f"{block.size} bytes", f"one element of {owner}" * (kind == "element")]
            remarks += [
                f"which {unsized}[] follows" * bool(unsized),
                (scope := self._describe(number)) and f"for {scope}",
            ]
            struct = CStruct(block.members, block.size, self._symbols)
            yield CTypedef(
                self._names[number], ", ".join(filter(None, remarks)), struct, kind == "element" or bool(unsized)
            )

    @functools.cached_property
    def grids(self) -> list[CGrid]:
        pushes = {block: self._names[number] for number, block in self._of_kinds("push")}
        grids = []
        for number, (block, texts) in self._of_kinds("grid"):
            grid = self._shaders(number)[0].variant.grid
            assert grid
            rules = [grid_expression(expression, block, self._symbols) for expression in grid.expressions]
            both = list(zip(texts, rules, strict=True))
            grids.append(CGrid(self._names[number], self._describe(number), pushes.get(block), both))
        return grids

    def grid_functions(self) -> dict[str, str]:
        """By variant."""
        groups = zip(self._built.interfaces, self._of_groups, strict=True)
        return {
            shader.variant.name: self._names[parts["grid", ""]]
            for group, parts in groups
            if ("grid", "") in parts
            for shader in group.shaders
        }

    def spec_ids(self) -> list[tuple[str, int]]:
        """The macros of the family's own scope."""
        stem = identifier(self._built.family.name)
        named = (
            (name, scope, value) for at, value in self._of_kinds("spec") for name, scope in self._scoped[at].items()
        )
        return [(name, value) for name, scope, value in named if scope.stem == stem]

    def other_names(self, kinds: Collection[str]) -> Iterator[tuple[bool, str, list[str]]]:
        """For each part: whether it is a type, what the names stand for, and the names that are not yet defined."""
        defined = {name for name, _ in self.spec_ids()}
        for (kind, _, value), main, names in zip(self._parts, self._names, self._scoped, strict=True):
            meaning = str(value) if kind == "spec" else main
            if kind in kinds and (others := [name for name in names if name != meaning and name not in defined]):
                yield kind not in ("spec", "grid"), meaning, others
