"""Indents generated GLSL by its braces and thins its blank lines, so templates can be laid out for their reader."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from vkgen.render import glsl

INDENT = 2
_BRACKETS = frozenset("(){}[]")
_LABEL = re.compile(r"(case\b|default\s*:)")


class _Line(NamedTuple):
    text: str  # without indentation
    indent: int
    code: str  # without comments
    brackets: tuple[str, ...]
    opens_comment: bool
    is_label: bool


def _scan(line: str) -> _Line:
    text = line.strip()
    code = glsl.without_comments(text).strip()
    indent = len(line[: len(line) - len(line.lstrip())].expandtabs(INDENT))
    brackets = tuple(token for token in glsl.tokens(code) if token in _BRACKETS)
    return _Line(text, indent, code, brackets, glsl.ends_in_comment(text), bool(_LABEL.match(code)))


_scan_short = functools.lru_cache(maxsize=20_000)(_scan)  # a family's variants have most of their lines in common


def tidy(lines: Iterable[str]) -> list[tuple[int, str]]:
    """The lines to keep, each with its index among those given. Only white space changes."""
    kept: list[tuple[int, str]] = []
    stack: list[str] = []  # open brackets: "=" for an initialiser's brace, ":" for the statements under a case label
    branches: list[tuple[list[str], bool]] = []  # the state at each open #if
    in_statement = in_comment = in_macro = blank_before = False
    shift = 0  # how far the statement's first line moved; its other lines follow it

    for index, raw in enumerate(lines):
        if in_macro:  # white space can matter after a backslash
            kept.append((index, raw))
            in_macro = raw.endswith("\\")
            continue
        text, indent, code, brackets, opens_comment, is_label = _scan_short(raw) if len(raw) < 500 else _scan(raw)
        if not text:
            blank_before = True
            continue
        if blank_before and kept and text[0] != "}" and not kept[-1][1].endswith("{"):
            kept.append((index - 1, ""))
        blank_before = False
        if text[-1] == "\\":
            text, in_macro = raw.lstrip(), raw.endswith("\\")

        if in_comment:
            kept.append((index, " " * (indent + shift) + text))
            if "*/" not in text:
                continue
            _, _, code, brackets, opens_comment, _ = _scan(text.partition("*/")[2])
        elif text[0] == "#":
            kept.append((index, text))
            in_comment = opens_comment
            word = code[1:].lstrip()
            if word.startswith("if"):
                branches.append((stack.copy(), in_statement))
            elif branches and word.startswith(("elif", "else")):
                stack, in_statement = branches[-1][0].copy(), branches[-1][1]
            elif branches and word.startswith("endif"):
                branches.pop()
            continue
        else:
            if stack and stack[-1] == ":" and (is_label or text[0] == "}"):
                stack.pop()
            depth = INDENT * (len(stack) - stack.count("(") - (text[0] == "}"))
            if in_statement and text[0] not in "{}":
                column = max(indent + shift, depth + INDENT * (text[0] != ")"))
            else:
                column, shift = depth, depth - indent
            kept.append((index, " " * column + text))

        in_comment = opens_comment
        for bracket in brackets:
            if bracket in "([":
                stack.append("(")
            elif bracket == "{":
                stack.append("=" if code.endswith("= {") else "{")
            elif stack and stack.pop() == ":" and stack:
                stack.pop()
        if is_label and stack and not code.endswith("{") and stack[-1] == "{":
            stack.append(":")
        if code:
            innermost = stack[-1] if stack else ""
            is_complete = code[-1] in ";{}" or code.endswith("]]") or is_label or (innermost, code[-1]) == ("=", ",")
            in_statement = innermost == "(" or not is_complete
    return kept
