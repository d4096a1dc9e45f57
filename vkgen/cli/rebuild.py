"""What `build` and `executorch` do first: find out how little they need do."""

from vkgen.caching.stamp import Edit, Stamp
from vkgen.caching.store import are_untouched
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import FEW_JOBS, Dialect, usable_cores
from vkgen.project.inputs import Inputs

_USUAL_WORKERS = 4


def find_edit(stamp: Stamp, inputs: Inputs, setup: Setup) -> Edit | None:
    """Workers start as soon as it is known that they will be needed: that takes as long as the driver's imports."""
    edit = stamp.edit(inputs)
    if edit and (families := [family for family in edit.families.values() if family.variants]):
        variants = sum(family.variants for family in families)
        warm_up(setup, variants if variants > FEW_JOBS else 1, families[0].dialect)
    return edit if edit and are_untouched(stamp.out, edit.last.states) else None


def warm_up(setup: Setup, count: int = _USUAL_WORKERS, dialect: Dialect | None = None) -> None:
    if setup.workers and setup.compiler.is_installed:
        setup.workers.have_ready(min(count, setup.jobs or usable_cores()), dialect or Dialect())
