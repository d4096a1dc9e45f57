"""`vkgen stats` for phone GPUs, with no phone: Mesa's Adreno and Mali compilers, from Debian 13, under an emulator.

It needs Debian on x86-64, and unpacks about 700 MB into vkgen's toolchain folder. A pipeline takes 50 ms, once.
"""

import importlib.util
import json
import re
from pathlib import Path

import click
from debian_packages import unpack

from vkgen.cli.device_options import more_option
from vkgen.cli.options import filters
from vkgen.cli.terminal import progress
from vkgen.device import DeviceError
from vkgen.device.stats import report
from vkgen.device.stats.cost import Statistics
from vkgen.device.stats.driver import Target
from vkgen.project.folders import PACKAGE
from vkgen.spec.filters import Filter

# Each GPU's driver, and what has a stand-in for the kernel's driver answer as that GPU.
GPUS = {
    "adreno-740": ("freedreno", {"FD_GPU_ID": "740"}),
    "mali-g610": (
        "panfrost",
        {"PAN_GPU_ID": "a867", "PAN_I_WANT_A_BROKEN_VULKAN_DRIVER": "1", "BIFROST_MESA_DEBUG": "shaderdb"},
    ),
}
PACKAGES = "mesa-vulkan-drivers", "mesa-drm-shim", "python3-cffi-backend", "python3-minimal", "libpython3-stdlib"


def mali_statistics(log: str) -> Statistics:
    """Mali's compiler prints them. A core holds 2 units of threads at up to 32 registers, and 1 at up to 64."""
    found = re.search(r"(\d+) inst, .* (\d+) threads, .* (\d+):(\d+) spills:fills", log)
    return dict(zip(("instructions", "occupancy", "spills", "fills"), map(int, found.groups()), strict=True))


def target(gpu: str) -> Target:
    driver, variables = GPUS[gpu]
    emulator = unpack("qemu-user-static", dependencies=False) / "usr/bin/qemu-aarch64-static"
    root = unpack(*PACKAGES, foreign="arm64", suite="trixie")
    libraries = root / "usr/lib/aarch64-linux-gnu"
    binding = Path(importlib.util.find_spec("vulkan").origin).parents[1]
    variables = variables | {
        "VK_DRIVER_FILES": f"{root}/usr/share/vulkan/icd.d/{driver}_icd.json",
        "PYTHONHOME": f"{root}/usr",
        "PYTHONPATH": f"{root}/usr/lib/python3/dist-packages:{PACKAGE.parent}:{binding}",
        "PYTHONPYCACHEPREFIX": f"{root}/pycache",
        "PYTHONDONTWRITEBYTECODE": "",  # compiling the modules takes 20 s
    }
    shim = f"LD_PRELOAD={libraries}/lib{driver}_noop_drm_shim.so"
    python = [emulator, "-L", root, "-E", shim, libraries / "ld-linux-aarch64.so.1", root / "usr/bin/python3.13"]
    read_log = mali_statistics if driver == "panfrost" else Target.read_log
    return Target("0", variables, [*map(str, python)], f"delete {root} to have it unpacked again", read_log)


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})  # for --or
@click.argument("gpu", type=click.Choice([*GPUS]))
@filters
@click.option("--out", type=click.Path(path_type=Path), default="out", help="The built folder.  [default: out]")
@more_option
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("-j", "--jobs", type=click.IntRange(1, 64), help="Processes.")
def main(gpu: str, selection: Filter, out: Path, more: int, as_json: bool, jobs: int | None) -> None:
    try:
        with progress("Building pipelines") as update:
            costs = report.survey(out, selection, target(gpu), 0, more, jobs, update)
    except DeviceError as error:
        raise click.ClickException(str(error)) from error
    click.echo(json.dumps(report.as_json(costs)) if as_json else "\n".join(report.as_lines(costs, report.MOST_ROWS)))
    raise SystemExit(bool(costs.failed or costs.spilling))


if __name__ == "__main__":
    main()
