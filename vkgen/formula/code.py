"""A formula as GLSL functions on scalars. The kernel around them loads, combines and stores."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from vkgen.formula.expressions import ANY, ATOM, expression
from vkgen.formula.functions import FUNCTIONS
from vkgen.formula.identifiers import Identifiers
from vkgen.formula.online import COUNT, counted, running_sums
from vkgen.formula.reductions import REDUCTIONS, Accumulator, Member
from vkgen.formula.tree import TYPES, Formula, Level, Node, ordered

_WIDTH = 120


@dataclass(frozen=True)
class Code:
    text: str
    includes: tuple[str, ...]


def glsl(formula: Formula) -> Code:
    """With no rows, the function `formula`. With rows, the structs and functions that _RowWriter describes."""
    headers = {"math", *(FUNCTIONS[node.op].header for node in formula.nodes if node.op in FUNCTIONS)}
    headers |= {"compare"} if formula.needs_elements else set()
    headers |= {"moments"} if running_sums(formula) else set()
    includes = tuple(f"lib/{header}.glsl" for header in sorted(headers))
    if formula.has_rows:
        writer = _RowWriter(formula)
        return Code("\n\n".join(writer.definitions()), includes)
    names, leaves = Identifiers(formula), (*formula.element_leaves, *formula.uniform_leaves)
    body = _Body(formula, names, given=leaves)
    results = body.assign(formula.outputs)
    return Code(_function("void formula", [*_declarations(names, leaves), *results], body.lines), includes)


def partial_members(formula: Formula) -> list[list[tuple[Node, Member]]]:
    """Those of each stage's struct, each with its reduction."""
    with_count = counted(formula)
    return [
        [(node, member) for node in stage for member in (*_accumulator(node).members, *[COUNT] * (node in with_count))]
        for stage in formula.stages
    ]


def _is_trivial(node: Node) -> bool:
    """Whether it reads better written out each time: a plain number, or a cast."""
    return node.op == "constant" or (node.op in TYPES and node.level < Level.ELEMENT)


def _rounds(node: Node) -> bool:
    return node.op in ("+", "-", "*") and node.type in ("float", "double")


class _Body:
    """The statements of one function. Values that are named, shared or wanted get a variable.

    Float arithmetic is `precise`, so that a driver neither fuses nor reorders it: z - amax(z) must reach 0, and
    0 * inf must be NaN.
    """

    def __init__(
        self, formula: Formula, names: Identifiers, given: Iterable[Node] = (), held: Mapping[Node, str] | None = None
    ) -> None:
        self._formula, self._names = formula, names
        self._held = held or {}  # values that an expression outside the formula gives
        self.known = {node: names.of(node) for node in given}
        self._results: dict[str, bool] = {}  # the `out` parameters, and whether each must be precise
        self.lines: list[str] = []

    def define(self, wanted: Sequence[Node], inline: Sequence[Node] = ()) -> None:
        nodes = ordered([*wanted, *inline], lambda node: node in self.known or node in self._held)
        uses = Counter([*inline, *(arg for node in nodes if node not in self._held for arg in node.args)])
        for node in nodes:
            name = self._formula.names.get(node)
            is_named = name and node.op != "constant" and (name not in self._formula.outputs or node in inline)
            is_worth_it = (uses[node] > 1 or node in wanted) and not _is_trivial(node)
            if node not in self.known and (node in self._held or is_named or is_worth_it):
                self._set(self._names.of(node), node)
                self.known[node] = self._names.of(node)

    def assign(self, outputs: Mapping[str, Node]) -> list[str]:
        """Gives the declarations of the `out` parameters."""
        nodes = {self._names.outputs[name]: node for name, node in outputs.items()}
        self._results = dict.fromkeys(nodes, False)
        self.define([], inline=list(nodes.values()))
        for name, node in nodes.items():
            if self.known.get(node) != name:
                self._set(name, node)
        return [f"{'precise ' * self._results[name]}out {node.type} {name}" for name, node in nodes.items()]

    def _set(self, name: str, node: Node) -> None:
        is_precise = node not in self._held and any(
            _rounds(each) and each not in self.known for each in ordered([node], self.known.__contains__)
        )
        value = self.known.get(node) or self._held.get(node) or expression(node, self.known)
        if name in self._results:
            self._results[name] = is_precise
            self.lines.append(f"{name} = {value};")
        else:
            self.lines.append(f"{'precise ' * is_precise}{node.type} {name} = {value};")


class _RowWriter:
    """Writes, for the stages k from 1:

        Element new_element(element leaves)     Row new_row(uniform leaves)
        Partialk start_k()                      Partialk terms_k(inout Element, Row, int position)
        Partialk combine_k(a, b)                void finish_k(Partialk, inout Row)
        void element_outputs(Element, Row, out ...)     void row_outputs(Row, out ...)
        Row estimate(Partial1, Row)     Partial2 move_2(Partial2, Partial1 from, Partial1 to)     see online.py

    Each value is worked out by one function, and kept in the Element or the Row if another needs it.
    """

    def __init__(self, formula: Formula) -> None:
        self._formula, self._names = formula, Identifiers(formula)
        self._reduced = {name: node for name, node in formula.outputs.items() if formula.is_reduced(name)}
        self._whole = {name: node for name, node in formula.outputs.items() if name not in self._reduced}
        passes = [[node.args[0] for node in stage] for stage in formula.stages] + [list(self._whole.values())]

        # A home is (level, k): terms_k or, past the last stage, element_outputs; finish_k or, for 0, new_row.
        self._homes = {node: (Level.ROW, node.stage) for node in formula.nodes if node.level < Level.ELEMENT}
        self._homes |= dict.fromkeys(formula.element_leaves, (Level.ELEMENT, 0))
        for number, roots in enumerate(passes, 1):
            for node in ordered(roots, self._homes.__contains__):
                self._homes.setdefault(node, (Level.ELEMENT, number))

        needs = [(root, (Level.ELEMENT, number)) for number, roots in enumerate(passes, 1) for root in roots]
        needs += [(node, (Level.ROW, len(passes))) for node in self._reduced.values()]
        needs += [(arg, home) for node, home in self._homes.items() if not node.is_reduction for arg in node.args]
        kept = set()
        for node, home in needs:
            while _is_trivial(node) and node.args:
                node = node.args[0]
            if node.op != "constant" and self._homes[node] != home:
                kept.add(node)
        self._kept = [node for node in formula.nodes if node in kept]
        self.members = [
            [(self._names.of(node) + member.suffix, node, member) for node, member in stage]
            for stage in partial_members(formula)
        ]

    def definitions(self) -> Iterable[str]:
        yield from self._holder("Element", Level.ELEMENT, self._formula.element_leaves)
        yield from self._holder("Row", Level.ROW, self._formula.uniform_leaves)
        for number in range(1, len(self.members) + 1):
            yield from self._stage(number)
        yield from self._online()
        last = len(self.members) + 1
        if self._whole:
            body = self._body((Level.ELEMENT, last))
            yield _function(
                "void element_outputs", ["Element element", "Row row", *body.assign(self._whole)], body.lines
            )
        if self._reduced:
            body = self._body((Level.ROW, last))
            yield _function("void row_outputs", ["Row row", *body.assign(self._reduced)], body.lines)

    def _holder(self, struct: str, level: Level, leaves: Sequence[Node]) -> Iterable[str]:
        members = [node for node in self._kept if self._homes[node][0] == level]
        yield _struct(struct, _declarations(self._names, members) or ["int unused"])
        body, variable = _Body(self._formula, self._names, given=leaves), struct.lower()
        body.lines.append(f"{struct} {variable};")
        self._keep(body, (level, 0))
        lines = [*body.lines, f"return {variable};"]
        yield _function(f"{struct} new_{variable}", _declarations(self._names, leaves), lines)

    def _stage(self, number: int) -> Iterable[str]:
        struct, members, stage = f"Partial{number}", self.members[number - 1], self._formula.stages[number - 1]

        def returning(values: Iterable[str]) -> str:
            return _listed(f"return {struct}", list(values), "  ") + ";"

        def combined(pattern: str, node: Node) -> str:
            return pattern.format(a=f"a.{self._names.of(node)}", b=f"b.{self._names.of(node)}")

        def term(member: Member, node: Node) -> str:
            return member.term.format(x=expression(node.args[0], body.known, ANY if member.term == "{x}" else ATOM))

        yield _struct(struct, [f"{member.type} {name}" for name, _, member in members])
        yield _function(f"{struct} start_{number}", [], [returning(member.start for *_, member in members)])

        body = self._body((Level.ELEMENT, number))
        self._keep(body, (Level.ELEMENT, number), [node.args[0] for node in stage])
        lines = [*body.lines, returning(term(member, node) for _, node, member in members)]
        yield _function(f"{struct} terms_{number}", ["inout Element element", "Row row", "int position"], lines)

        lines = [returning(combined(member.combine, node) for _, node, member in members)]
        yield _function(f"{struct} combine_{number}", [f"{struct} a", f"{struct} b"], lines)

        results = {node: _accumulator(node).finish.format(a=f"partial.{self._names.of(node)}") for node in stage}
        body = self._body((Level.ROW, number), results)
        self._keep(body, (Level.ROW, number))
        yield _function(f"void finish_{number}", [f"{struct} partial", "inout Row row"], body.lines)

    def _online(self) -> Iterable[str]:
        if not (sums := running_sums(self._formula)):
            return
        name = self._names.of
        lines = [
            f"{self._member(each.center)} = {each.estimate.format(p=f'partial.{name(each.source)}')};" for each in sums
        ]
        yield _function("Row estimate", ["Partial1 partial", "Row row"], [*dict.fromkeys(lines), "return row;"])
        moved = []
        for each in sums:
            a, b = (f"{side}.{name(each.source)}" for side in ("from", "to"))
            from_a, from_b = (each.estimate.format(p=side) for side in (a, b))
            moved.append(each.move.format(total=f"partial.{name(each.total)}", a=a, from_a=from_a, from_b=from_b))
        lines = [_listed("return Partial2", moved, "  ") + ";"]
        yield _function("Partial2 move_2", ["Partial2 partial", "Partial1 from", "Partial1 to"], lines)

    def _body(self, home: tuple[Level, int], results: Mapping[Node, str] | None = None) -> _Body:
        held = {node: self._member(node) for node in self._kept if self._homes[node] != home}
        return _Body(self._formula, self._names, held={**held, **(results or {})})

    def _keep(self, body: _Body, home: tuple[Level, int], wanted: Sequence[Node] = ()) -> None:
        own = [node for node in self._kept if self._homes[node] == home]
        body.define([*own, *wanted])
        body.lines += [f"{self._member(node)} = {body.known[node]};" for node in own]

    def _member(self, node: Node) -> str:
        return f"{'element' if node.level == Level.ELEMENT else 'row'}.{self._names.of(node)}"


def _accumulator(node: Node) -> Accumulator:
    return REDUCTIONS[node.op].glsl[node.args[0].type]


def _declarations(names: Identifiers, nodes: Iterable[Node]) -> list[str]:
    return [f"{node.type} {names.of(node)}" for node in nodes]


def _listed(head: str, items: Sequence[str], indent: str = "") -> str:
    line = f"{head}({', '.join(items)})"
    return (
        line if len(indent + line) + 2 <= _WIDTH else f"{head}(" + ",".join(f"\n{indent}    {x}" for x in items) + ")"
    )


def _function(head: str, parameters: Sequence[str], lines: Iterable[str]) -> str:
    return _listed(head, parameters) + " {\n" + "".join(f"  {line}\n" for line in lines) + "}"


def _struct(name: str, members: Iterable[str]) -> str:
    return f"struct {name} {{\n" + "".join(f"  {member};\n" for member in members) + "};"
