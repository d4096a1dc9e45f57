"""What a family is held to: the project's `lint` settings, then its own, then the command line's."""

import functools
from collections.abc import Collection

from vkgen.errors import Report
from vkgen.review.lint.examination import Examination
from vkgen.review.lint.limits import Limits
from vkgen.review.lint.targets import guaranteed, named_limits
from vkgen.spec.lint_settings import read_lint_settings
from vkgen.spec.model import Family
from vkgen.spec.project import Project

_BUFFERS = "maxPerStageDescriptorStorageBuffers"


class Plan:
    def __init__(self, project: Project, family: Family, device: Limits, ignored: Collection[str]) -> None:
        own = read_lint_settings(family.node.entries.get("lint"), Report())  # its faults were found on loading
        settings = [each for each in (project.settings.lint, own) if each]
        self.family = family
        self.ignored = {*ignored, *(rule for each in settings for rule in each.ignore)}
        self.ways = own.constants or settings[0].constants
        self._limits = {**named_limits((limit for each in settings for limit in each.limits), project), **device}
        self.examination = functools.cache(self._examination)

    def _examination(self, target: str) -> tuple[Examination, str]:
        """With a text that stands for it."""
        ways = [{name: value for name, value, _ in way} for way in self.ways]
        limits = {**guaranteed(target), **self._limits}
        fusion = self.family.fusion
        if fusion and (buffers := limits[_BUFFERS]).most == fusion.any_kernel.outline.tensors:
            # Where the scratch buffer is one too many, the plan takes variants that have none.
            limits[_BUFFERS] = buffers._replace(most=buffers.most + 1)
        examination = Examination(limits, ways)
        return examination, repr(examination)
