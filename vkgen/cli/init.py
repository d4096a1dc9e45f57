"""`vkgen init`."""

import os
from pathlib import Path

import click

from vkgen.cli.terminal import say
from vkgen.errors import plural
from vkgen.project.creating import create_files
from vkgen.project.folders import PACKAGE
from vkgen.project.schemas import schema_text, shipped_families

_FAMILY_SCHEMA_LINE = b"# yaml-language-server: $schema=../.schemas/family.schema.json\n"
_SETTINGS = """\
# yaml-language-server: $schema=.schemas/settings.schema.json
# Every setting is optional.
prefix: vkgen # starts every C name
target: vulkan1.1
optimize: performance # or size, or none
include_paths: [] # searched after templates/
defines: {} # macros for every shader
# Shipped families to build. Each may take a filter, as in `- binary: op=add,mul dtype!=bf16`.
library:"""


@click.command()
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--minimal", is_flag=True, help="One small family of your own instead of the standard library.")
def command(folder: Path, minimal: bool) -> None:
    """Start a project in DIR that builds the standard library. Nothing is overwritten."""
    starter = PACKAGE / "starter"
    paths = [path for name in ("templates", "variants") for path in sorted((starter / name).glob("[!.]*")) if minimal]
    files = {folder / path.relative_to(starter): path.read_bytes() for path in paths}
    files |= {path: _FAMILY_SCHEMA_LINE + text for path, text in files.items() if path.suffix == ".yaml"}
    shipped = [] if minimal else shipped_families()
    settings = next((folder / name for name in ("vkgen.yaml", "vkgen.yml") if os.path.lexists(folder / name)), None)
    if shipped or not settings:
        library = "".join(f"\n  - {name}" for name in shipped) or " []"
        files[settings or folder / "vkgen.yaml"] = f"{_SETTINGS}{library}\n".encode()
    for name in ("family", "settings"):
        if not os.path.lexists(path := folder / f".schemas/{name}.schema.json"):
            files[path] = schema_text(name).encode()

    advice = f"to build the library in a project that exists, add to vkgen.yaml: library: [{', '.join(shipped)}]"
    written = create_files(folder, files, ["templates", "variants"], [advice] if shipped else [])
    build = "vkgen build" if folder == Path() else f"vkgen -C {folder} build"
    say(f"{plural(written, 'file')} written to {folder}; next: {build}")
