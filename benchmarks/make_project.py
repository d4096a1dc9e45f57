"""Writes a project with any number of variants, no two of which compile to the same module."""

import argparse
import json
import re
import shutil
from itertools import product
from pathlib import Path

SOURCES = Path(__file__).parent / "synthetic"
ACTIVATIONS = {"relu": "max(x, 0.0)", "silu": "x / (1.0 + exp(-x))", "hardswish": "x * clamp(x / 6.0 + 0.5, 0.0, 1.0)"}
OTHER_AXES = {"taps": [3, 5], "dtype": ["f32", "f16"], "storage": ["texture3d", "buffer"]}


def make_project(root: Path, variant_count: int) -> None:
    """Each family has 24 variants (the last may have fewer), a copy of the template and a constant of its own."""
    for folder in ("templates", "variants"):
        (root / folder).mkdir(parents=True)
    shutil.copy(SOURCES / "indexing.glsl", root / "templates")
    axes = {"activation": {name: {"expression": text} for name, text in ACTIVATIONS.items()}, **OTHER_AXES}
    combinations = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    for number, first in enumerate(range(0, variant_count, len(combinations))):
        template = (SOURCES / "filter.comp.j2").read_text().replace("{{ bias }}", f"{number}.5")
        (root / f"templates/filter{number}.comp.j2").write_text(template)
        family = {
            "template": f"filter{number}.comp.j2",
            "axes": axes,
            "exclude": combinations[variant_count - first :],
            "grid": ["ceil_div(sizes.x * sizes.y * sizes.z * sizes.w, local_size_x)"],
        }
        (root / f"variants/filter{number}.yaml").write_text(json.dumps(family, indent=2))


def make_other_trees(root: Path, variant_count: int) -> None:
    """As many variants of a small shader, 24 to a file: in ExecuTorch's form under `tree/`, and as `glslc.log`."""
    (root / "tree").mkdir(parents=True)
    text, lines = (SOURCES / "scale.glsl").read_text(), []
    for number, first in enumerate(range(0, variant_count, 24)):
        family, pairs = f"scale{number}", [*product(range(2, 8), range(4))][: variant_count - first]
        variants = [{"NAME": f"{family}_{scale}_{offset}", "SCALE": scale, "OFFSET": offset} for scale, offset in pairs]
        defaults = {"SCALE": 1, "OFFSET": 0, "BIAS": number}
        listing = {"parameter_names_with_default_values": defaults, "shader_variants": variants}
        (root / f"tree/{family}.yaml").write_text(json.dumps({family: listing}))
        (root / f"tree/{family}.glsl").write_text(text)
        (root / f"{family}.comp").write_text(re.sub(r"\$\{(\w+)\}", r"\1", text))
        command = f"glslc -O {family}.comp -DBIAS={number} -DSCALE={{SCALE}} -DOFFSET={{OFFSET}} -o {{NAME}}.spv\n"
        lines += map(command.format_map, variants)
    (root / "glslc.log").write_text("".join(lines))


def edit(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new, 1))


def edit_template(root: Path) -> None:
    """Gives one family's modules a constant that they have not had before."""
    edit(root / "templates/filter0.comp.j2", "BIAS = ", "BIAS = 1")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("variants", type=int)
    arguments = parser.parse_args()
    make_project(arguments.folder, arguments.variants)
