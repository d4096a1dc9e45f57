"""Names that become file names and C identifiers."""

import functools
import re

from vkgen.errors import Location, fault

MOST_CHARACTERS = 160
_PORTABLE = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_.+-]*[A-Za-z0-9_+-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)
_NOT_IN_IDENTIFIERS = re.compile(r"[^A-Za-z0-9]")


@functools.lru_cache(maxsize=1 << 15)  # the C asks for each variant's several times
def identifier(text: str) -> str:
    return _NOT_IN_IDENTIFIERS.sub("_", text).lower()


def check_file_name(name: str, what: str, location: Location, *notes: str) -> None:
    if not _PORTABLE.fullmatch(name):
        rule = "ASCII letters, digits and _ . + -, starting with a letter, a digit or _"
        raise fault(f"{what} '{name[:MOST_CHARACTERS]}' must be made of {rule}", location, *notes)
    if len(name) > MOST_CHARACTERS:
        raise fault(f"{what} '{name[:40]}...' is longer than the limit of {MOST_CHARACTERS} characters", location)
    if _WINDOWS_DEVICE.fullmatch(name):
        raise fault(f"{what} '{name}' cannot be a file's name on Windows; choose another", location)


def collision(what: str, name: str, other: str, other_source: str) -> str:
    """The message for two names that are one in C, or on a file system that ignores case."""
    if name == other:
        return f"{what} '{name}' is already defined by {other_source}; rename one"
    return f"{what} '{name}' collides with '{other}' of {other_source}: case and punctuation are lost in C; rename one"
