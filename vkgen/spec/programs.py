"""Programs: the variants that make one pipeline together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.settings import STAGES
from vkgen.spec import document
from vkgen.spec.document import Node, as_list, as_text
from vkgen.spec.expressions import Expressions, Switches
from vkgen.spec.model import Family, Located, Variant
from vkgen.spec.names import check_file_name, collision, identifier

# In the order in which each hands its outputs on.
_VERTEX_STAGES, _MESH_STAGES = ("vert", "tesc", "tese", "geom", "frag"), ("task", "mesh", "frag")
_ORDER = ("task", "mesh", *_VERTEX_STAGES, *(stage for stage in STAGES if stage.startswith("r")))
_NEEDS = {"tesc": ("vert", "tese"), "tese": ("tesc",), "geom": ("vert",), "task": ("mesh",)}


class Program(NamedTuple):
    name: str
    variants: tuple[str, ...]  # in the order of their stages
    location: Location


def read_programs(families: Sequence[Family], switches: Switches, report: Report) -> tuple[Program, ...]:
    """By name."""
    declaring = [family for family in families if "program" in family.node.entries]
    if not declaring or report.failed:  # a family with a fault is left out, and its variants would be missed
        return ()
    variants = {variant.name: variant for family in families for variant in family.variants}
    found: dict[str, tuple[Located, dict[str, Variant]]] = {}
    for family in declaring:
        with report.collect():
            for name, members in _memberships(family, switches, report):
                first, joined = found.setdefault(identifier(name.text), (name, {}))
                if first.text != name.text:
                    raise fault(collision("the program", name.text, first.text, str(first.location)), name.location)
                for text, location in members:
                    if text not in variants:
                        raise fault(f"there is no variant '{text}'{suggest(text, variants)}", location)
                    joined[text] = variants[text]
    programs = []
    for name, joined in sorted(found.values(), key=lambda each: each[0].text):
        with report.collect():
            _check_stages(name, list(joined.values()))
            ordered = sorted(joined, key=lambda variant: _ORDER.index(variants[variant].stage))
            programs.append(Program(name.text, tuple(ordered), name.location))
    return tuple(programs)


def _memberships(family: Family, switches: Switches, report: Report) -> Iterator[tuple[Located, list[Located]]]:
    """For each variant that is in a program: the program's name, and the variants that it brings there."""

    def located(node: Node, what: str) -> Located:
        return Located(as_text(node, what), node.location)

    node, partners = family.node.entries["program"], []
    if isinstance(node, document.Mapping):
        document.check_keys(node, ("name", "with"), report)
        if "name" not in node.entries:
            raise fault("a program needs a 'name'", node.location)
        partners = [located(each, "a variant in 'with'") for each in as_list(node.entries.get("with"))]
        node = node.entries["name"]
    pattern, expressions = located(node, "a program's name"), Expressions(family, switches)
    for variant in family.variants:
        if variant.stage != "comp" and (name := expressions.text("program", pattern, variant.axes)):
            check_file_name(name, "the program name", pattern.location)
            others = [each._replace(text=expressions.text("with", each, variant.axes)) for each in partners]
            members = [pattern._replace(text=variant.name), *(each for each in others if each.text)]
            yield pattern._replace(text=name), members


def _check_stages(name: Located, variants: list[Variant]) -> None:
    stages = [variant.stage for variant in variants]
    listed = ", ".join(f"{variant.name} ({variant.stage})" for variant in variants[:8])

    def refuse(problem: str) -> Exception:
        return fault(f"the program '{name.text}' {problem}", name.location, f"it has {listed}")

    if all(stage.startswith("r") for stage in stages):  # ray tracing takes any number of each
        return
    if not any(set(stages) <= set(chain) for chain in (_VERTEX_STAGES, _MESH_STAGES)):
        raise refuse("has stages that no one pipeline can hold")
    for stage in stages:
        if stages.count(stage) > 1:
            raise refuse(f"has more than one {stage} stage; put the axes that set them apart in its name")
        for needed in ("vert",) if stage == "frag" and "mesh" not in stages else _NEEDS.get(stage, ()):
            if needed not in stages:
                raise refuse(f"has a {stage} stage and no {needed} stage")
