"""What a command asks of a project."""

from pathlib import Path
from typing import NamedTuple

from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs
from vkgen.project.settings import Overrides
from vkgen.spec.filters import Filter


class Request(NamedTuple):
    root: Path
    selection: Filter = Filter()
    overrides: Overrides = Overrides()

    def inputs(self) -> Inputs:
        return Inputs([self.root, LIBRARY / "templates", LIBRARY / "variants", *self.overrides.include_paths])
