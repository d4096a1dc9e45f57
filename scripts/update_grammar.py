"""Regenerates vkgen/spirv/grammar.py.

Usage: python scripts/update_grammar.py spirv.core.grammar.json
The grammar comes with Khronos's SPIR-V headers.
"""

import json
import sys
import textwrap
from pathlib import Path

MODULE = Path(__file__).parent.parent / "vkgen/spirv/grammar.py"
KINDS = (
    "BuiltIn",
    "Decoration",
    "ExecutionMode",
    "ExecutionModel",
    "FPEncoding",
    "GroupOperation",
    "ImageOperands",
    "LoopControl",
    "Scope",
    "StorageClass",
)
OPCODES = '''
def opcodes(*starts: str) -> frozenset[int]:
    """Of the instructions whose names start with one of these."""
    return frozenset(number for name, number in vars(Op).items() if name.startswith(starts))
'''


def namespace(title: str, numbers: dict[str, int | str]) -> str:
    wanted = (name for name in numbers if name != "None" and not name.endswith(("INTEL", "ALTERA")))
    return f"\nclass {title}:\n" + "".join(f"    {name} = {numbers[name]}\n" for name in wanted)


def main(grammar_path: str) -> None:
    grammar = json.loads(Path(grammar_path).read_bytes())
    instructions = [each for each in grammar["instructions"] if each["class"] not in ("Pipe", "Device-Side_Enqueue")]
    kinds = {kind["kind"]: kind.get("enumerants") for kind in grammar["operand_kinds"]}
    typed = [each["opcode"] for each in instructions if each.get("operands", [{}])[0].get("kind") == "IdResultType"]
    numbers = textwrap.indent(textwrap.fill(", ".join(map(str, typed)) + ",", 116), "    ")
    parts = [
        '"""SPIR-V\'s numbers, by the names of Khronos\'s grammar. Written by scripts/update_grammar.py."""\n',
        namespace("Op", {each["opname"].removeprefix("Op"): each["opcode"] for each in instructions}),
        *(namespace(kind, {each["enumerant"]: each["value"] for each in kinds[kind]}) for kind in KINDS),
        "\n# The instructions whose first operands are a result's type and id.\n"
        f"TYPED = frozenset([\n{numbers}\n])  # fmt: skip\n",
        OPCODES,
    ]
    MODULE.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
