"""What the commands that open a device share."""

import functools
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from vkgen.cli.options import Handler
from vkgen.device.errors import DeviceError, PlanError
from vkgen.errors import fault

_EXTRA = ("cffi", "ml_dtypes", "numpy", "vulkan")

device_option = click.option(
    "--device", metavar="D", help="An index, part of a name, or lavapipe.  [default: the best GPU]"
)
chip_option = click.option("--chip", metavar="NAME", help="With no GPU, compile for this AMD chip, such as navi21.")
more_option = click.option(
    "--more",
    type=click.IntRange(0, 1000),
    default=0,
    metavar="N",
    help="Also plan N random small shapes and N large ones for each variant.",
)
defaults_option = click.option(
    "--defaults", is_flag=True, help="Leave specialization constants at their defaults, and run no project's code."
)


@contextmanager
def device_faults() -> Iterator[None]:
    """Reports a missing extra, and a device's faults, as a project's."""
    if missing := [name for name in _EXTRA if importlib.util.find_spec(name) is None]:
        raise fault(f"this command needs {', '.join(missing)}", None, "install vkgen with its `device` extra")
    from vkgen.device.native.crashes import report_crashes

    report_crashes()
    try:
        yield
    except (DeviceError, PlanError) as error:
        message, *notes = str(error).splitlines()
        raise fault(message, None, *notes) from error


def device_options(handler: Handler) -> Handler:
    """Adds the options that choose the library and the device."""

    @click.option(
        "--out", type=click.Path(path_type=Path), default="out", help="The built folder to run.  [default: out]"
    )
    @device_option
    @click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks the random shapes and data.")
    @click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
    @functools.wraps(handler)
    def run(*args: Any, **options: Any) -> None:
        with device_faults():
            handler(*args, **options)

    return run
