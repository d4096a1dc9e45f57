"""Runs a generator with a stand-in for glslc, which notes its arguments and compiles nothing."""

import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from vkgen.errors import Location, fault
from vkgen.importing.log import Command

PLACEHOLDER = "{glslc}"
_EMPTY_MODULE = struct.pack("<5I", 0x07230203, 0x10000, 0, 1, 0)
# A shell starts several times faster than Python, and a generator may call thousands of times.
_STAND_IN = r"""#!/bin/sh
here=${0%/*}
printf '%s\0' "$#" "$PWD" "$@" >> "$here/$$.call"
for word; do
  if [ "$previous" = -o ] && [ "$word" != - ] && [ ! -e "$word" ]; then
    printf '%s\0' "$PWD" "$word" >> "$here/$$.made"
    cat "$here/empty.spv" > "$word"
  fi
  previous=$word
done
"""


def record(program: Sequence[str]) -> list[Command]:
    """The stand-in is first on PATH, is `$GLSLC`, and replaces the placeholder in the arguments."""
    if os.name == "nt":
        raise fault("recording needs a POSIX shell; on Windows, import a verbose build log")
    with tempfile.TemporaryDirectory(prefix="vkgen-") as name:
        folder = Path(name)
        stand_in = folder / "glslc"
        stand_in.write_text(_STAND_IN)
        stand_in.chmod(0o700)
        (folder / "empty.spv").write_bytes(_EMPTY_MODULE)
        environment = os.environ | {"GLSLC": str(stand_in), "PATH": os.pathsep.join([name, *os.get_exec_path()])}
        try:
            done = subprocess.run([word.replace(PLACEHOLDER, str(stand_in)) for word in program], env=environment)
        finally:
            _remove_empty_modules(folder)
        if done.returncode:
            raise fault(f"{program[0]} failed with status {done.returncode}, so its commands may be incomplete")
        calls = sorted(call for path in folder.glob("*.call") for call in _calls(_words(path)))
    return [Command(words, Path(cwd), Location(f"glslc {' '.join(words)}"[:200])) for cwd, *words in calls]


def _words(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).split("\0")[:-1]


def _calls(words: list[str]) -> Iterator[list[str]]:
    while words:  # several, if the system gave a process id out again
        end = int(words[0]) + 2
        yield words[1:end]
        words = words[end:]


def _remove_empty_modules(folder: Path) -> None:
    """The generator's next real run would take them for up to date."""
    for words in map(_words, folder.glob("*.made")):
        for path in map(Path, words[::2], words[1::2]):
            if path.is_file() and path.read_bytes() == _EMPTY_MODULE:
                path.unlink()
