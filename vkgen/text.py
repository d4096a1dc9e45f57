"""Users' text, made safe to print."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    # A CI runner would read a line of users' text that starts with "::" as a command.
    return re.sub(r"^(\s*):(?=:)", r"\1\\:", printable(text).replace("\n", "\\n"))
