"""Runs a `$` template: text with `${expression}` in it, between lines of Python that start with `$`."""

import builtins
import io
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from types import CodeType
from typing import Any

from vkgen.errors import Location, fault, suggest
from vkgen.render import glsl

_WRITE = "_vkgen_write"
_EXPRESSION = re.compile(r"\$\{([^}]*)\}")
# Text reads as the inside of a Python string would.
_ESCAPE = re.compile(r"\\([\\'\"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})")
_CONTINUES_BLOCK = re.compile(r"\$(else|elif|except|finally)\b")
_REACHES_OUTSIDE = re.compile(r"__\w+__|open|eval|exec|compile|input|breakpoint|help|getattr|globals|locals|vars")


class Template:
    """Each line becomes the Python line of the same number, so Python's own errors point into the template."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._lines = list(_translate(text, file))
        self._code = self._compile(_join_text(self._lines))
        statements = "\n".join(code for _, code, is_text in self._lines if not is_text)
        self.is_pure = not re.search(r"\bimport\b", statements) and not any(
            map(_REACHES_OUTSIDE.fullmatch, _names(self._code))
        )
        """Whether the text and the variables alone decide the result."""

    def render(self, variables: Mapping[str, Any]) -> str:
        return self._run(self._code, variables, io.StringIO())

    def trace(self, variables: Mapping[str, Any]) -> list[int]:
        """For each rendered line, the template's line that wrote it."""
        numbers: list[int] = []

        class Recorder(io.StringIO):
            def write(self, text: str) -> int:
                numbers.extend([sys._getframe(1).f_lineno] * text.count("\n"))
                return len(text)

        self._run(self._compile(self._lines), variables, Recorder())
        return numbers

    def _compile(self, lines: list["_Line"]) -> CodeType:
        source = "\n".join([indent + (f"{_WRITE}({code!r})" if is_text else code) for indent, code, is_text in lines])
        try:
            with warnings.catch_warnings(action="ignore"):
                return compile(source, self._file, "exec")
        except SyntaxError as error:
            raise fault(f"invalid Python: {error.msg}", Location(self._file, error.lineno or 0)) from None
        except UnicodeEncodeError as error:
            line = source.count("\n", 0, error.start) + 1
            raise fault("this line's Python is not UTF-8; save the file as UTF-8", Location(self._file, line)) from None

    def _run(self, code: CodeType, variables: Mapping[str, Any], stream: io.StringIO) -> str:
        try:
            exec(code, {**variables, "OUT_STREAM": stream, _WRITE: stream.write})
            return glsl.decode(
                glsl.encode(stream.getvalue())
            )  # what cannot be written fails here, as the template's fault
        except (Exception, SystemExit) as error:
            import traceback

            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_code.co_filename == self._file]
            message = f"{type(error).__name__}: {error}"
            if isinstance(error, NameError) and error.name:
                message = f"'{error.name}' is not defined{suggest(error.name, [*variables, *dir(builtins)])}"
            raise fault(message, Location(self._file, lines[-1] if lines else 0)) from None


_Line = tuple[str, str, bool]  # Python's indentation; then either code, or (if true) text to write as it is


def _translate(text: str, file: str) -> Iterator[_Line]:
    # A block's indentation in the template, and the part of it that is Python's and so is not written.
    blocks = [("", "")]
    opener: str | None = None  # the indentation of a line that has just opened a block
    skipped: list[str] = []  # what the lines since the last one with content write: a line end or nothing

    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
        if not line or "LINT" in line:
            skipped.append("" if line else "\n")
            continue
        content = line.strip()
        margin = line[: len(line) - len(line.lstrip())]
        previous_indent = blocks[-1][1]
        if opener is not None:
            if margin == opener or not margin.startswith(opener):
                raise fault("this line must be indented, as the one before it opens a block", Location(file, number))
            blocks.append((margin, previous_indent + margin.removeprefix(opener)))
        while not margin.startswith(blocks[-1][0]):
            blocks.pop()
        indent = blocks[-1][1]

        # Blank lines belong to the block of the line that follows them.
        blank_indent = previous_indent if skipped and _CONTINUES_BLOCK.match(content) else indent
        yield from ((blank_indent, each, bool(each)) for each in skipped)
        skipped.clear()

        if content.startswith("$") and not content.startswith("${"):
            opener = margin if content.endswith(":") else None
            yield indent, content.replace("$", ""), False
        else:
            opener = None
            yield indent, *_text_line(line[len(indent) :], file, number)
    yield from ((blocks[-1][1], each, bool(each)) for each in skipped)


def _text_line(line: str, file: str, number: int) -> tuple[str, bool]:
    if "${" not in line:
        return _unescape(line) + "\n", True
    parts = _EXPRESSION.split(line + "\n")
    if "${" in parts[-1]:
        raise fault("'${' has no '}' on its line", Location(file, number))
    terms = [f"str({part})" if index % 2 else repr(_unescape(part)) for index, part in enumerate(parts)]
    return f"{_WRITE}({' + '.join(terms)})", False


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), text) if "\\" in text else text


def _join_text(lines: list[_Line]) -> list[_Line]:
    """One write for each run of plain text, which Python compiles several times sooner. No line moves."""
    joined: list[_Line] = []
    start = None
    for indent, code, is_text in lines:
        if is_text and start is not None and joined[start][0] == indent:
            joined[start] = indent, joined[start][1] + code, True
            joined.append(("", "", False))
        else:
            start = len(joined) if is_text else None
            joined.append((indent, code, is_text))
    return joined


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
