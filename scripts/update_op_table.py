"""Writes docs/ops.md from the signatures in out/manifest.json. Run `vkgen build` first."""

import json
from pathlib import Path

from vkgen.spec.signature.model import Argument, Signature

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/ops.md"
INTRODUCTION = """\
<!-- Written by scripts/update_op_table.py. -->
# The library's ops

Each family is `gpu.run("NAME", ...)` in [Python](device.md#the-runner) and `vkgen_plan_NAME` in [C](runtime.md).
It runs on buffers and on 3D textures in three packings unless its row says otherwise, under
[the library's contract](kernel-library.md#the-contract). Brackets mark an input that may be left out, and an axis's
first value is its default. Not every combination is built; `vkgen list` says which are.

| call | does | axes |
|---|---|---|
"""


def spelled(argument: Argument) -> str:
    default = list(argument.default) if isinstance(argument.default, tuple) else argument.default
    return (
        argument.name if default is None else f"{argument.name}={f'{default:g}' if type(default) is float else default}"
    )


def row(name: str, family: dict) -> str:
    signature, axes = Signature.from_json(family["signature"]), family["axes"]
    parameters = [f"[{each.name}]" if each.optional else each.name for each in signature.inputs]
    parameters += [each.name for each in signature.outputs if each.updated] + list(map(spelled, signature.arguments))
    results = " → " + ", ".join(each.name for each in signature.outputs) if len(signature.outputs) > 1 else ""
    listed = [axis for axis in axes if axis in signature.choices or axis.endswith("dtype")]
    listed += ["storage"] * (len(axes["storage"]) == 1)
    values = "<br>".join(f"`{axis}`: {', '.join(axes[axis])}" for axis in listed)
    doc = signature.doc.replace("*", r"\*").replace("|", r"\|")
    return f"| `{name}({', '.join(parameters)})`{results} | {doc} | {values} |\n"


def page() -> str:
    families = json.loads((ROOT / "out/manifest.json").read_bytes())["families"]
    return INTRODUCTION + "".join(row(name, family) for name, family in families.items())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
