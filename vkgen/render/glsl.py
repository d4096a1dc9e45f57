"""GLSL's lexical rules, as glslang applies them: continuations, comments, strings, directives and tokens.

Whatever looks into GLSL text does so through this module. Lines end with LF, and are counted from 1.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple


def _run_of(pattern: str) -> str:
    """As many as there are, with none given back. Before Python 3.11.5, a possessive group matches wrongly."""
    return f"(?>(?:{pattern})*)"


_CONTINUATION = "\\\n"
_JOINS = _run_of(r"\\\n")  # a continuation may stand anywhere, even between the two characters that open a comment
_BLOCK_COMMENT = rf"/{_JOINS}\*.*?(?:\*{_JOINS}/|\Z)"
_COMMENT = f"/{_JOINS}/" + _run_of(r"[^\n\\]++|\\\n?") + f"|{_BLOCK_COMMENT}"
_OLD_COMMENT = rf"/{_JOINS}/[^\n]*+|{_BLOCK_COMMENT}"  # before GLSL 4.20, a backslash does not continue a comment
_STRING = '"' + _run_of(rf'[^"\n\\]++|\\\n|\\{_JOINS}[^\n]?') + '"?'

_COMMENT_OR_STRING = re.compile(f"({_COMMENT})|{_STRING}", re.DOTALL)
_GAP = _run_of(rf"[ \t]++|\\\n|{_COMMENT}")
_HEADER_NAME = re.compile(rf'#{_GAP}{_JOINS.join("include")}{_GAP}("[^"]+"|<[^>]+>)', re.DOTALL)
_AFTER_INCLUDE = re.compile(rf"""include(?=[ \t]*(?:"([^"\n]*)"|<([^>\n]*)>)|{_GAP}({_STRING}))""", re.DOTALL)
_SPLIT_WORD = re.compile(r"\\\n(?<=[a-z]\\\n)")
_WORD = re.compile(r"#\s*(\w*)(.*)", re.DOTALL)
_TOKEN = re.compile(
    rf"{_STRING}|\.?[0-9](?:[eE][-+]|[\w.])*|\w+|<<=?|>>=?|\+\+|--|&&|\|\||\^\^|##|[-+*/%&|^=!<>]=|\S", re.DOTALL
)


class Directive(NamedTuple):
    word: str  # such as "include"
    rest: str  # what follows the word, on one line and without comments
    line: int
    last_line: int  # a continuation or a comment can carry it over several
    start: int  # the offset of its "#"
    end: int  # the offset of the line end after it


class Header(NamedTuple):
    """The file that an `#include` names."""

    name: str
    is_angled: bool
    start: int  # offsets, around the quotes or angle brackets
    end: int
    line: int
    is_conditional: bool  # whether the compiler may pass over it


def encode(text: str) -> bytes:
    """The bytes of GLSL text. Those that were not UTF-8 in the file come back as they were."""
    return text.encode(errors="surrogateescape")


def decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def without_comments(text: str) -> str:
    """With a space for each comment, and every line in its place."""
    return _COMMENT_OR_STRING.sub(lambda match: " " + "\n" * match[0].count("\n") if match[1] else match[0], text)


def ends_in_comment(line: str) -> bool:
    """Whether a comment that opens on this line goes on past it."""
    return "/*" in line and not without_comments(f"{line}\n;").endswith(";")


def tokens(code: str) -> list[str]:
    """Of text that has no comments."""
    return _TOKEN.findall(code.replace(_CONTINUATION, ""))


def token_matches(code: str) -> Iterator[re.Match[str]]:
    """The tokens with their offsets, in text that has neither comments nor continuations."""
    return _TOKEN.finditer(code)


@functools.cache
def _next_directive(comment: str) -> re.Pattern[str]:
    gap = _run_of(rf"[ \t]++|\\\n|{comment}")
    line = _run_of(rf'[^\n/"\\]++|\\\n|{comment}|{_STRING}|[/\\]')
    plain_lines = r'[^#/"\\]*\n'  # most are, and many pass in one step
    return re.compile(_run_of(rf"{plain_lines}|(?!{gap}#){line}\n") + f"{gap}(#{line})", re.DOTALL)


def directives(text: str, comment: str = _COMMENT) -> Iterator[Directive]:
    """In live and dead branches alike."""
    find, end, line = _next_directive(comment).match, 0, 1
    while match := find(text, end):
        first_line = line + text.count("\n", end, match.start(1))
        line, end = first_line + match[1].count("\n"), match.end()
        spelled = match[1].replace(_CONTINUATION, "")
        words = _WORD.match(without_comments(spelled).replace("\n", "") if "/" in spelled else spelled)
        assert words
        yield Directive(words[1], words[2].strip(), first_line, line, match.start(1), end)


def version(text: str) -> Directive | None:
    """glslang heeds the first `#version`, even in a dead branch."""
    return next((directive for directive in directives(text) if directive.word == "version"), None)


def headers(text: str) -> list[Header]:
    """Every file that the compiler could come to include from this text, in order."""
    last_start = len(text) if _SPLIT_WORD.search(text) else text.rfind("include")
    found = {header.start: header for header in _headers(text, _COMMENT, last_start)}
    # Whether a comment goes on is for the shader's version to say, which a header does not know.
    if _CONTINUATION in text and any("//" in line for line in text.split("\n") if line.endswith("\\")):
        for header in _headers(text, _OLD_COMMENT, last_start):
            found[header.start] = header._replace(is_conditional=header.is_conditional or header.start not in found)
    return [found[start] for start in sorted(found)]


def _headers(text: str, comment: str, last_start: int) -> Iterator[Header]:
    depth = 0
    for directive in directives(text, comment) if last_start >= 0 else ():
        depth += (directive.word in ("if", "ifdef", "ifndef")) - (directive.word == "endif")
        if directive.word == "include" and (match := _HEADER_NAME.match(text, directive.start, directive.end)):
            name = match[1][1:-1].replace(_CONTINUATION, "")
            yield Header(name, match[1][0] == "<", *match.span(1), directive.line, depth > 0)
        if directive.end > last_start:
            return


def conceivable_headers(text: str) -> Iterator[str]:
    """Every name after the word `include`, in comments too, for a check that must not rest on the rules above."""
    for quoted, angled, string in _AFTER_INCLUDE.findall(text.replace(_CONTINUATION, "")):
        # After a comment, glslang reads the name as a string, with C's escapes.
        yield (
            quoted
            or angled
            or decode(encode(string[1:-1]).decode("unicode_escape", "replace").encode("latin-1", "replace"))
        )


def without_directives(text: str, word: str) -> str:
    """With every other line in its place."""
    for directive in reversed([each for each in directives(text) if each.word == word]):
        text = text[: directive.start] + "\n" * (directive.last_line - directive.line) + text[directive.end :]
    return text
