"""Adds files to a project: all of them or none, and never over one that is there."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from vkgen.errors import Location, Report, fault
from vkgen.project.inputs import display, is_inside


def create_files(
    root: Path,
    files: Mapping[Path, bytes],
    folders: Sequence[str],
    advice: Sequence[str],
    check: Callable[[], None] = lambda: None,
) -> int:
    """Returns how many files were new. `advice` is for one that exists with other content.

    `check` runs when all are written. If it raises, they are removed again.
    """
    report, new = Report(), {}
    for path, content in files.items():
        location = Location(display(path))
        if not is_inside(path, root):
            report.error("a link leads this file outside the folder; nothing was written", location)
        elif not os.path.lexists(path):
            new[path] = content
        elif not path.is_file() or path.read_bytes() != content:
            report.error("this file exists and would be overwritten; nothing was written", location, *advice)
    report.raise_if_failed()

    with contextlib.ExitStack() as undo:
        try:
            for folder in [*(root / name for name in folders), *(path.parent for path in new)]:
                for path in (each for each in [*reversed(folder.parents), folder] if not os.path.lexists(each)):
                    path.mkdir()
                    undo.callback(path.rmdir)
            for path, content in new.items():
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.write(content)
        except OSError as error:
            raise fault(f"{error.strerror}; nothing was written", Location(display(path))) from None
        check()
        undo.pop_all()
    return len(new)
