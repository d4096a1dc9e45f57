"""A Makefile rule that tells Make, Ninja and CMake what a build read."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from vkgen.errors import fault
from vkgen.project.inputs import ABSENT


def _escape(path: str | Path) -> str:
    text = Path(path).as_posix()
    if re.search(r"[\n\r\t]", text):
        raise fault(f"a depfile cannot name {text!r}")
    return re.sub(r"([ #])", r"\\\1", text).replace("$", "$$")


def write_depfile(path: Path, target: Path, fingerprints: Mapping[str, str]) -> None:
    """A file that was looked for in vain is stood for by its folder, whose time changes when the file appears."""
    inputs = set()
    for name, digest in fingerprints.items():
        while not os.path.exists(name):
            name = os.path.dirname(name.rstrip(os.sep))
        # The project's own folder would be touched by every build that writes into it.
        is_read = digest != ABSENT and not name.endswith(os.sep + os.curdir)
        if is_read or not any(each.is_relative_to(name) for each in (path.absolute(), target.absolute())):
            inputs.add(_escape(name))
    text = " \\\n  ".join([f"{_escape(target)}:", *sorted(inputs)]) + "\n"
    # As with `gcc -MP`: an empty rule for each input lets Make go on when that file is deleted.
    # CMake before 3.23 cannot read one without the space.
    rule = os.fsencode(text + "".join(f"\n{name}: \n" for name in sorted(inputs)))
    if not path.is_file() or path.read_bytes() != rule:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rule)
