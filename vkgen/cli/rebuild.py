"""What `build` and `executorch` do first: find out how little they need do."""

from vkgen.caching.stamp import Edit, Stamp
from vkgen.caching.store import are_untouched
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import Dialect, usable_cores
from vkgen.project.inputs import Inputs

_SPIRV_BYTES_PER_WORKER = 30_000  # for less, starting another costs more than it saves
_USUAL_WORKERS = 4


def find_edit(stamp: Stamp, inputs: Inputs, setup: Setup) -> Edit | None:
    """Workers start as soon as it is known that they will be needed: that takes as long as the driver's imports."""
    edit = stamp.edit(inputs)
    if edit and (families := [family for family in edit.families.values() if family.variants]):
        count = 1 + sum(family.spirv_bytes for family in families) // _SPIRV_BYTES_PER_WORKER
        warm_up(setup, min(count, sum(family.variants for family in families)), families[0].dialect)
    return edit if edit and are_untouched(stamp.out, edit.last.states) else None


def warm_up(setup: Setup, count: int = _USUAL_WORKERS, dialect: Dialect | None = None) -> None:
    if setup.workers and setup.compiler.is_installed:
        setup.workers.have_ready(min(count, setup.jobs or usable_cores()), dialect or Dialect())
