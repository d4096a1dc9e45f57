"""What the output folder holds of a family's signature and checks, beside its C."""

from typing import Any

from vkgen.render import glsl
from vkgen.render.banner import banner
from vkgen.render.finder import Finder
from vkgen.spec.model import Family
from vkgen.spec.project import Project


def _check_path(family: Family) -> str:
    return f"checks/{family.name}.py"


def check_files(project: Project) -> dict[str, bytes]:
    """Copies, so that the folder can be verified where there is no project."""
    finder, files = Finder(project, project.inputs), {}
    for family in project.families:
        if check := family.operation and family.operation.check:
            first_line = "#" + banner(finder.shown_name(check.path)).removeprefix("//")
            files[_check_path(family)] = glsl.encode(f"{first_line}\n{check.text.rstrip()}\n")
    return files


def manifest_entry(family: Family) -> dict[str, Any]:
    entry: dict[str, Any] = {"axes": family.axis_values()}
    if family.operation:
        entry["signature"] = family.operation.signature.to_json()
    if family.operation and family.operation.check:
        of_values = {
            name: params
            for name, axis in family.axes.items()
            if (params := {text: value.params for text, value in axis.values.items() if value.params})
        }
        entry["check"] = {
            "file": _check_path(family),
            "params": family.params,
            "value_params": of_values,
            "bench": list(family.operation.bench),
        }
        if fusion := family.fusion:
            entry["check"]["formulas"] = [
                {
                    "axes": {axis: text for axis, text in zip(fusion.axes, key, strict=True) if text},
                    "text": kernel.text,
                    "types": kernel.types,
                }
                for key, kernel in fusion.kernels.items()
                if kernel.formula
            ]
    return entry
