"""The formula language: a typed expression tree from text, and its GLSL. `reference` has its NumPy meaning."""

from vkgen.formula.code import Code, glsl
from vkgen.formula.syntax import parse
from vkgen.formula.tree import Formula, Level, Node, Type, compute_type, scalar_type

__all__ = ["Code", "Formula", "Level", "Node", "Type", "compute_type", "glsl", "parse", "scalar_type"]
