"""The names in a signature, which become names in C, GLSL and Python."""

import re

from vkgen.errors import Location, fault
from vkgen.spec.document import spelling_hints

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")


def check_name(name: str, what: str, location: Location) -> None:
    if not _NAME.fullmatch(name):
        rule = "start with a letter, and have at most 40 ASCII letters, digits and _"
        raise fault(f"'{name[:60]}' cannot name {what}: it must {rule}", location, *spelling_hints(name))
