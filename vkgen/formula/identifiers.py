"""GLSL names for a formula's values: its own where GLSL allows them."""

import re
from collections.abc import Iterable

from vkgen.formula.functions import FUNCTIONS
from vkgen.formula.tree import Formula, Node

_KEYWORDS = """
    active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const continue default
    defined demote devicecoherent discard do double else enum extern external false filter fixed flat float for goto
    half highp if in inline inout input int interface invariant layout length long lowp main mediump namespace noinline
    nonprivate nontemporal noperspective out output packed partition patch precise precision public queuefamilycoherent
    readonly resource restrict return sample shadercallcoherent shared short sizeof smooth static struct
    subgroupcoherent subroutine superp switch template this true typedef uint uniform union unsigned using varying void
    volatile while workgroupcoherent writeonly
"""
_OURS = "element row partial position unused to_rank from_rank tying_rank uintBitsToFloat"
_CALLED = [name for function in FUNCTIONS.values() for name in re.findall(r"(\w+)\(", " ".join(function.glsl.values()))]
_RESERVED = frozenset([*_KEYWORDS.split(), *_OURS.split(), *_CALLED])
# Types, the words of extensions, and all that starts with a capital: macros and our structs.
_LOOKS_RESERVED = re.compile(
    r"[a-z]{0,2}\d*(vec\d|mat\d(x\d)?)|\w+_t|[iu]?(64)?(f16)?(sampler|image|texture|subpassInput)([0-9A-Z]\w*)?"
    r"|\w*coop(mat|vec)\w*|spirv_\w+|\w+(EXT|NV|KHR|AMD|ARM|QCOM)|[A-Z]\w*"
)
_NOUNS = {"+": "total", "-": "difference", "*": "product", "/": "quotient", "//": "quotient", "%": "remainder"}
_NOUNS |= {"**": "raised", "short **": "raised", "unary -": "negated", "where": "chosen", "to hide": "hidden"}
_NOUNS |= {"/ hidden": "quotient"}


class Identifiers:
    """Gives each output and node a name of its own, when it is first asked for."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._taken: set[str] = set()
        self._of: dict[Node, str] = {}
        for leaf in (*formula.element_leaves, *formula.uniform_leaves):
            self.of(leaf)
        self.outputs = {name: self._new("result" if name == "out" else name) for name in formula.outputs}
        for name, node in formula.outputs.items():
            if node.args and formula.names.get(node) == name:
                self._of[node] = self.outputs[name]
        for node in formula.names:
            self.of(node)

    def of(self, node: Node) -> str:
        if node not in self._of:
            self._of[node] = self._new(self._formula.names.get(node) or self._described(node))
        return self._of[node]

    def _described(self, node: Node) -> str:
        if node.op in ("index", "size"):
            return f"{node.op}_{node.value}".replace("-", "minus_")
        if node.op == "*" and node.args[0] is node.args[1]:
            return _joined([self._of.get(node.args[0]), "squared"])
        if node.op.isidentifier() and node.op not in _NOUNS:
            return _joined([node.op, self._of.get(node.args[0]) if node.args else None])
        return _NOUNS.get(node.op, "holds" if node.type == "bool" else "bits")

    def _new(self, wanted: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", wanted[:64]).strip("_")
        if not stem[:1].isalpha() or stem.lower().startswith(("gl_", "spirv_")) or stem == "gl":
            stem = _joined(["value", stem])
        stem += "_value" * bool(stem in _RESERVED or _LOOKS_RESERVED.fullmatch(stem))
        name, number = stem, 1
        while not self._taken.isdisjoint([name, f"{name}_rank", f"{name}_count"]):
            number += 1
            name = f"{stem}_{number}"
        self._taken |= {name, f"{name}_rank", f"{name}_count"}
        return name


def _joined(words: Iterable[str | None]) -> str:
    return "_".join(filter(None, words))
