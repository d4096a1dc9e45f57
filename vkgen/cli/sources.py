"""Where `list`, `show` and `lint` find their variants: the project here, or an ExecuTorch shader tree."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from vkgen.caching.store import Cache
from vkgen.cli.options import Handler, project_options
from vkgen.errors import Report
from vkgen.project.folders import cache_folder
from vkgen.project.request import Request
from vkgen.project.settings import Overrides, Settings
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.project import Project, load_project

if TYPE_CHECKING:
    from vkgen.executorch.front import ExecuTorchFrontEnd


class Sources(NamedTuple):
    overrides: Overrides
    executorch: tuple[Path, ...]

    def load(self, report: Report) -> tuple[Project, "NativeFrontEnd | ExecuTorchFrontEnd"]:
        """Every family, and the front end that renders them."""
        cache = Cache(cache_folder())
        if not self.executorch:
            project = load_project(Request(Path.cwd(), overrides=self.overrides), report)
            return project, NativeFrontEnd(project, cache)
        from vkgen.executorch.front import ExecuTorchFrontEnd
        from vkgen.executorch.request import TreeInputs, TreeRequest
        from vkgen.executorch.tree import load_tree

        settings = Settings(optimize=self.overrides.optimize or Settings().optimize)
        request, inputs = TreeRequest(self.executorch, settings.optimize), TreeInputs()
        tree = load_tree(request, inputs, cache, report)
        project = Project(Path.cwd(), settings, tree.families, inputs, lambda _name: inputs)
        return project, ExecuTorchFrontEnd(request, tree, inputs, cache)


def source_options(handler: Handler) -> Handler:
    """Adds `--executorch` and the options that override `vkgen.yaml`, and passes them on as `sources`."""

    @project_options
    @click.option(
        "--executorch",
        metavar="DIR",
        multiple=True,
        type=click.Path(exists=True, file_okay=False),
        help="Read the ExecuTorch shader tree in DIR. Its templates are Python programs, and are run.",
    )
    @functools.wraps(handler)
    def choose(*args: Any, overrides: Overrides, executorch: tuple[str, ...], **options: Any) -> None:
        if executorch and (overrides.prefix or overrides.target or overrides.include_paths or overrides.defines):
            raise click.UsageError("--prefix, --target, -I and -D do not apply to --executorch")
        handler(*args, sources=Sources(overrides, tuple(Path(os.path.abspath(each)) for each in executorch)), **options)

    return choose
