"""`vkgen init`."""

import os
from pathlib import Path

import click

from vkgen.cli.terminal import say
from vkgen.errors import Location, Report, plural
from vkgen.project.folders import LIBRARY, PACKAGE
from vkgen.project.inputs import display, is_inside

_SETTINGS = """\
# Every setting is optional; these are the defaults.
prefix: vkgen # starts every C name
target: vulkan1.1
optimize: performance # or size, or none
include_paths: [] # searched after templates/
library: [] # shipped families to build without a copy here, such as [binary, reduce]
"""


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--minimal", is_flag=True, help="One small family instead of the standard library.")
def command(folder: Path, minimal: bool) -> None:
    """Start a project in DIR, with a copy of the standard library. Nothing is overwritten."""
    source = PACKAGE / "starter" if minimal else LIBRARY
    paths = [path for name in ("templates", "variants") for path in sorted((source / name).rglob("[!.]*"))]
    files = {folder / path.relative_to(source): path.read_bytes() for path in paths if path.is_file()}
    if not any(os.path.lexists(folder / name) for name in ("vkgen.yaml", "vkgen.yml")):
        files[folder / "vkgen.yaml"] = _SETTINGS.encode()

    report = Report()
    for path, content in list(files.items()):
        if not is_inside(path, folder):
            report.error("a link leads this file outside the folder; nothing was written", Location(display(path)))
        elif path.is_file() and path.read_bytes() == content:
            del files[path]
        elif os.path.lexists(path):
            report.error("this file exists and would be overwritten; nothing was written", Location(display(path)))
    report.raise_if_failed()

    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    build = "vkgen build" if folder == Path() else f"vkgen -C {folder} build"
    say(f"{plural(len(files), 'file')} written to {folder}; next: {build}")
