"""`vkgen build --watch`."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import watchfiles

from vkgen.cli.terminal import print_diagnostics, say
from vkgen.errors import Diagnostic, ProjectError
from vkgen.project.inputs import Inputs
from vkgen.project.request import Request
from vkgen.spec.filters import FilterError

_QUIET_MILLISECONDS = 10  # after which a save counts as finished


def keep_running(run: Callable[[Inputs], None], request: Request, out: Path, prepare: Callable[[], None]) -> None:
    """Runs now, and again whenever a file that the last run read or looked for changes, or its output is removed.

    `prepare` readies the next run while there is time.
    """
    events = watchfiles.watch(
        *filter(os.path.isdir, request.inputs().folders),
        watch_filter=lambda _change, path: not Path(path).is_relative_to(out),
        # The timeouts catch what was saved before the watch began.
        yield_on_timeout=True,
        rust_timeout=1000,
        step=_QUIET_MILLISECONDS,
        ignore_permission_denied=True,
    )
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            inputs = request.inputs()
            try:
                run(inputs)
                prepare()
            except ProjectError as error:
                print_diagnostics(error.diagnostics)
            except (OSError, FilterError) as error:
                print_diagnostics([Diagnostic(str(error))])
            written = [*out.glob("[!.]*")]  # before the message, after which the user may remove them
            say("Watching for changes; Ctrl-C ends it")
            for changes in events:
                if not all(map(os.path.exists, written)):
                    break
                # A file that could not be read has no fingerprint, so then any change counts.
                if not request.inputs().confirm(inputs.fingerprints) or (changes and inputs.refused):
                    break
