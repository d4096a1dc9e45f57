"""What `build` and `executorch` do first: find out how little they need do."""

from vkgen.caching.stamp import Edit, Stamp
from vkgen.caching.store import are_untouched
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import Dialect, usable_cores
from vkgen.project.inputs import Inputs

_VARIANTS_PER_WORKER = 6  # for fewer, starting another costs more than it saves
_USUAL_EDIT = 24  # variants


def find_edit(stamp: Stamp, inputs: Inputs, setup: Setup) -> Edit | None:
    """Workers start as soon as it is known that they will be needed: that takes as long as the driver's imports."""
    edit = stamp.edit(inputs)
    if edit and (families := [family for family in edit.families.values() if family.variants]):
        warm_up(setup, sum(family.variants for family in families), families[0].dialect)
    return edit if edit and are_untouched(stamp.out, edit.last.states) else None


def warm_up(setup: Setup, variants: int = _USUAL_EDIT, dialect: Dialect | None = None) -> None:
    if setup.workers and setup.compiler.is_installed:
        count = min(1 + variants // _VARIANTS_PER_WORKER, setup.jobs or usable_cores())
        setup.workers.have_ready(count, dialect or Dialect())
