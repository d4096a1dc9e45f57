"""What `verify` and `bench` share."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

import click

from vkgen.cli.options import Handler
from vkgen.device.errors import DeviceError, PlanError
from vkgen.errors import fault

_EXTRA = ("cffi", "ml_dtypes", "numpy", "vulkan")


def device_options(handler: Handler) -> Handler:
    """Adds the options that choose the library and the device, and reports their faults as a project's."""

    @click.option(
        "--out", type=click.Path(path_type=Path), default="out", help="The built folder to run.  [default: out]"
    )
    @click.option("--device", metavar="D", help="An index, part of a name, or lavapipe.  [default: the best GPU]")
    @click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks the random shapes and data.")
    @click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
    @functools.wraps(handler)
    def run(*args: Any, **options: Any) -> None:
        if missing := [name for name in _EXTRA if importlib.util.find_spec(name) is None]:
            raise fault(f"this command needs {', '.join(missing)}", None, "install vkgen with its `device` extra")
        try:
            handler(*args, **options)
        except (DeviceError, PlanError) as error:
            message, *notes = str(error).splitlines()
            raise fault(message, None, *notes) from error

    return run
