"""Follows a shader's preprocessor directives, to learn which lines are live and what each `#if` really compares."""

import ctypes
import functools
import operator
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vkgen.render.model import Source
from vkgen.review.lint.finding import Finding, Place

_COMMENT = re.compile(r"//(?:[^\n\\]|\\.)*|/\*.*?\*/", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:[^\n\\]|\\.)*)", re.MULTILINE | re.DOTALL)
_HAS_CONDITION = re.compile(r"#[ \t]*(?:el)?if\b")
_DEFINITION = re.compile(r"(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_TOKEN = re.compile(r"\w+|&&|\|\||[=!<>]=|<<|>>|##|\S")
_PREDEFINED = re.compile(r"GL_(?!ES$)\w+|__\w+__|VULKAN")
_PREDEFINED_VALUES = {"VULKAN": "100", "__VERSION__": "450"}
_MOST_DEPTH = 64

_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.inv, "!": operator.not_}
_BINARY: Sequence[dict[str, Callable[[int, int], int]]] = (  # loosest first
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << b % 32, ">>": lambda a, b: a >> b % 32},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: b and int(a / b), "%": lambda a, b: b and a - b * int(a / b)},
)


class _Directive(NamedTuple):
    line: int
    word: str
    rest: str


class _Token(NamedTuple):
    text: str
    macro: str = ""  # the one in the `#if` that it came from


class _Value(NamedTuple):
    number: int
    names: tuple[_Token, ...] = ()  # that counted as 0 on the way here
    is_compared: bool = False  # whether one of them was


def without_comments(text: str) -> str:
    """With every line in its place."""
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)


@functools.lru_cache(maxsize=256)  # variants share their includes
def _scan(text: str) -> tuple[list[str], list[_Directive]]:
    code, directives, line, counted = without_comments(text), [], 1, 0
    for match in _DIRECTIVE.finditer(code):
        line, counted = line + code.count("\n", counted, match.start()), match.start()
        directives.append(_Directive(line, match[1], match[2].replace("\\\n", "").strip()))
    return code.split("\n"), directives


def check_conditions(source: Source) -> list[Finding]:
    texts = source.text, *(include.text for include in source.includes.values())
    return Preprocessor(source).findings if any(map(_HAS_CONDITION.search, texts)) else []


class Preprocessor:
    """For a source that compiles."""

    def __init__(self, source: Source) -> None:
        self.findings: list[Finding] = []
        self._source = source
        self._macros: dict[str, tuple[list[str] | None, str]] = {}  # parameters and body
        self._live: list[tuple[str, list[str], range]] = []
        self._run(source.path, source.text, 0)

    def live_lines(self) -> Iterator[tuple[Place, str]]:
        """In the order in which the compiler reads them, without comments."""
        return (((path, index + 1), lines[index]) for path, lines, indices in self._live for index in indices)

    def _run(self, path: str, text: str, depth: int) -> None:
        lines, directives = _scan(text)
        waiting: list[bool] = []  # for each open #if, whether a later branch may still be taken
        outer: list[bool] = []
        is_live, start = True, 0
        for line, word, rest in directives:
            if is_live:
                self._live.append((path, lines, range(start, line - 1)))
            start = line
            if word in ("if", "ifdef", "ifndef"):
                outer.append(is_live)
                waiting.append(is_live)
            if word in ("if", "ifdef", "ifndef", "elif", "else") and waiting:
                is_live = waiting[-1] and self._holds(word, rest, (path, line))
                waiting[-1] &= not is_live
            elif word == "endif" and waiting:
                waiting.pop()
                is_live = outer.pop()
            elif is_live:
                self._obey(word, rest, path, depth)
        self._live.append((path, lines, range(start, len(lines))))

    def _obey(self, word: str, rest: str, path: str, depth: int) -> None:
        if word == "define" and (match := _DEFINITION.match(rest)):
            self._macros[match[1]] = None if match[2] is None else re.findall(r"\w+", match[2]), match[3]
        elif word == "undef":
            self._macros.pop(rest, None)
        elif word == "include" and depth < _MOST_DEPTH:
            folders = [posixpath.dirname(path)] * rest.startswith('"') + list(self._source.search)
            names = (posixpath.normpath(posixpath.join(folder, rest[1:-1])) for folder in folders)
            if name := next((name for name in names if name in self._source.includes), None):
                self._run(name, self._source.includes[name].text, depth + 1)

    def _is_defined(self, name: str) -> bool:
        return name in self._macros or bool(_PREDEFINED.fullmatch(name))

    def _holds(self, word: str, rest: str, place: Place) -> bool:
        if word in ("else", "ifdef", "ifndef"):
            return word == "else" or self._is_defined(rest) == (word == "ifdef")
        rest = re.sub(r"\bdefined\b\s*(\()?\s*(\w+)(?(1)\s*\))", lambda m: f" {self._is_defined(m[2]):d} ", rest)
        value = _evaluate(self._expand(list(map(_Token, _TOKEN.findall(rest))), frozenset())[::-1])
        # `#if FEATURE` on a name that nobody defined is an idiom, and means what it says.
        if names := [name for name in value.names if value.is_compared or name.macro or name.text == "true"]:
            self.findings.append(_finding(word, list(dict.fromkeys(names)), bool(value.number), place))
        return bool(value.number)

    def _expand(self, tokens: list[_Token], open_macros: frozenset[str]) -> list[_Token]:
        expanded: list[_Token] = []
        waiting = tokens[::-1]
        while waiting:
            token = waiting.pop()
            parameters, body = self._macros.get(token.text, ([], None))
            is_called = parameters is None or (bool(waiting) and waiting[-1].text == "(")
            if body is None or not is_called or token.text in open_macros or len(open_macros) > _MOST_DEPTH:
                expanded.append(token)
                continue
            given = dict(zip(parameters, _arguments(waiting), strict=False)) if parameters is not None else {}
            words = [
                " ".join(each.text for each in self._expand(given[word], open_macros)) if word in given else word
                for word in _TOKEN.findall(body)
            ]
            pasted = _TOKEN.findall(" ".join(words).replace(" ## ", ""))
            origin = token.macro or token.text
            expanded += self._expand([_Token(word, origin) for word in pasted], open_macros | {token.text})
        return expanded


def _arguments(waiting: list[_Token]) -> list[list[_Token]]:
    """Takes a call's arguments from the end of the reversed tokens."""
    waiting.pop()
    arguments: list[list[_Token]] = [[]]
    depth = 0
    while waiting and ((token := waiting.pop()).text != ")" or depth):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "," and not depth:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments


def _evaluate(waiting: list[_Token], loosest: int = 0) -> _Value:
    """Takes an expression from the end of the reversed tokens."""
    left = _operand(waiting)
    while waiting:
        sign = waiting[-1].text
        level = next((level for level, signs in enumerate(_BINARY) if sign in signs), -1)
        if level < loosest:
            break
        waiting.pop()
        right = _evaluate(waiting, level + 1)
        if sign == ("||" if left.number else "&&"):  # as in `defined(N) && N > 1`, the right side has no say
            right = _Value(right.number)
        names = left.names + right.names
        is_compared = left.is_compared or right.is_compared or (sign in _COMPARISONS and bool(names))
        left = _Value(ctypes.c_int32(_BINARY[level][sign](left.number, right.number)).value, names, is_compared)
    return left


def _operand(waiting: list[_Token]) -> _Value:
    token = waiting.pop() if waiting else _Token("0")
    if token.text == "(":
        value = _evaluate(waiting)
        del waiting[-1:]
        return value
    if token.text in _UNARY:
        value = _operand(waiting)
        return value._replace(number=int(_UNARY[token.text](value.number)))
    text = _PREDEFINED_VALUES.get(token.text, "1") if _PREDEFINED.fullmatch(token.text) else token.text
    if number := re.match(r"(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[0-9]+", text):
        return _Value(int(number[0], 16 if number[1] else 8 if number[2] else 10))
    return _Value(0, () if text == "false" and token.macro else (token,))


def _finding(word: str, names: list[_Token], holds: bool, place: Place) -> Finding:
    told = [f"'{name.text}'" + (f" (from {name.macro})" if name.macro else "") for name in names]
    subject = (
        f"{told[0]} is not a number, and counts"
        if len(told) == 1
        else f"{' and '.join(told)} are not numbers, and count"
    )
    message = f"{subject} as 0, so this #{word} is {'true' if holds else 'false'}"
    advice = "the preprocessor knows only integers; give each name a number, or decide in the template"
    return Finding("if-name", message, place, advice, subject="names", amount=len(names))
