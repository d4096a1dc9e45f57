"""Where a place in a formula is in its variant file."""

import re
from pathlib import Path
from typing import Protocol

from vkgen.errors import Location


class Source(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def location(self) -> Location: ...


def locate(source: Source, offset: int) -> Location:
    """YAML indents and folds a value, so the file is searched for all of the formula but its white space."""
    path = Path(source.location.file)
    lines = path.read_text("utf-8-sig", errors="replace").split("\n") if path.is_file() else []
    rest = "\n".join(lines[source.location.line - 1 :])
    parts = source.text[:offset], source.text[offset:]
    before, after = (r"\s*".join(map(re.escape, "".join(part.split()))) for part in parts)
    gap = r"\s*" if before and after else ""
    found = re.search(rf"""(?:[:"']|^)[ \t]*{before}{gap}(){after}(?![\w:])""", rest, re.MULTILINE)
    if not found:  # it was written with escapes
        return source.location
    passed = rest[: found.start(1)].split("\n")
    return Location(source.location.file, source.location.line + len(passed) - 1, len(passed[-1]) + 1)
