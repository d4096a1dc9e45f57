"""Follows a shader's preprocessor directives, to learn which lines are live and what each `#if` really compares."""

import ctypes
import functools
import operator
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vkgen.compiler.model import CompileJob
from vkgen.render import glsl
from vkgen.review.lint.finding import Finding, Place

_PREDEFINED = re.compile(r"GL_(?!ES$)\w+|__\w+__|VULKAN")
_PREDEFINED_VALUES = {"VULKAN": "100", "__VERSION__": "450"}
_MOST_DEPTH = 64
_OPENING = frozenset(["if", "ifdef", "ifndef", "elif", "else"])
_CLOSING = frozenset(["elif", "else", "endif"])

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


class _Token(NamedTuple):
    text: str
    macro: str = ""  # the one in the `#if` that it came from


class _Value(NamedTuple):
    number: int
    names: tuple[_Token, ...] = ()  # that counted as 0 on the way here
    is_compared: bool = False  # whether one of them was, and with more than a number that stands in the `#if` itself
    is_from_macro: bool = False


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]


@functools.lru_cache(maxsize=32)  # variants share their includes
def _directives(text: str) -> tuple[list[glsl.Directive], dict[int, int]]:
    """With the number of the directive that ends each branch, by that of the one that starts it."""
    found, ends, open_branches = list(glsl.directives(text)), {}, list[int]()
    for number, directive in enumerate(found):
        if directive.word in _CLOSING and open_branches:
            ends[open_branches.pop()] = number
        if directive.word in _OPENING:
            open_branches.append(number)
    return found, ends


@functools.lru_cache(maxsize=32)
def _code_lines(text: str) -> list[str]:
    return glsl.without_comments(text).split("\n")


tokens_of = functools.lru_cache(maxsize=8192)(glsl.tokens)


@functools.lru_cache(maxsize=8192)
def _definition(text: str) -> tuple[str, _Macro]:
    name, *rest = glsl.tokens(text) or [""]
    if text.startswith(f"{name}(") and ")" in rest:
        return name, _Macro(rest[1 : rest.index(")") : 2], rest[rest.index(")") + 1 :])
    return name, _Macro(None, rest)


class Preprocessor:
    """For a source that compiles."""

    def __init__(self, job: CompileJob) -> None:
        self.findings: list[Finding] = []
        self._job = job
        self._macros: dict[str, _Macro] = {}
        self._live: list[tuple[str, str, range]] = []
        self._run(job.path, job.text, 0)

    def live_lines(self, words: Sequence[str]) -> Iterator[tuple[Place, str]]:
        """Of the files that have one of these words, in the order in which the compiler reads them. No comments."""
        files = {self._job.path: self._job.text, **self._job.includes}
        wanted = {path for path, text in files.items() if any(word in text for word in words)}
        for path, text, indices in (each for each in self._live if each[0] in wanted):
            yield from zip(
                ((path, index + 1) for index in indices), _code_lines(text)[indices.start : indices.stop], strict=False
            )

    def _run(self, path: str, text: str, depth: int) -> None:
        directives, ends = _directives(text)
        waiting: list[bool] = []  # for each open #if, whether a later branch may still be taken
        is_live, start, number = True, 0, 0
        while number < len(directives):
            word, rest, line, last_line, _, _ = directives[number]
            if is_live and start < line - 1:
                self._live.append((path, text, range(start, line - 1)))
            start = last_line
            if word in ("if", "ifdef", "ifndef"):
                waiting.append(True)
            if word in _OPENING and waiting:
                is_live = waiting[-1] and self._holds(word, rest, (path, line))
                waiting[-1] &= not is_live
            elif word == "endif" and waiting:
                waiting.pop()
                is_live = True
            else:
                self._obey(word, rest, path, depth)
            number = number + 1 if is_live else ends.get(number, len(directives))
        self._live.append((path, text, range(start, text.count("\n") + 1)))

    def _obey(self, word: str, rest: str, path: str, depth: int) -> None:
        if word == "define":
            name, self._macros[name] = _definition(rest)
        elif word == "undef":
            self._macros.pop(rest, None)
        elif word == "include" and depth < _MOST_DEPTH:
            folders = [posixpath.dirname(path)] * rest.startswith('"') + list(self._job.options.search)
            names = (posixpath.normpath(posixpath.join(folder, rest[1:-1])) for folder in folders)
            if found := next((name for name in names if name in self._job.includes), None):
                self._run(found, self._job.includes[found], depth + 1)

    def _is_defined(self, name: str) -> bool:
        return name in self._macros or bool(_PREDEFINED.fullmatch(name))

    def _holds(self, word: str, rest: str, place: Place) -> bool:
        if word in ("else", "ifdef", "ifndef"):
            return word == "else" or self._is_defined(rest) == (word == "ifdef")
        words = tokens_of(rest)
        if len(words) == 4 and words[:2] == ["defined", "("]:  # by far the most common
            return self._is_defined(words[2])
        value = _evaluate(self._expand(list(map(_Token, words)), frozenset())[::-1])
        # On a macro that nobody defined, `#if FEATURE` and `#if WIDTH == 4` are idioms, and mean what they say.
        if names := [name for name in value.names if value.is_compared or name.macro or name.text == "true"]:
            self.findings.append(_finding(word, list(dict.fromkeys(names)), bool(value.number), place))
        return bool(value.number)

    def _expand(self, tokens: list[_Token], open_macros: frozenset[str]) -> list[_Token]:
        expanded: list[_Token] = []
        waiting = tokens[::-1]
        while waiting:
            token = waiting.pop()
            if token.text == "defined" and waiting:
                asked = _arguments(waiting)[0] if waiting[-1].text == "(" else [waiting.pop()]
                expanded.append(_Token(f"{all(self._is_defined(each.text) for each in asked):d}"))
                continue
            parameters, body = self._macros.get(token.text) or ([], None)
            is_called = parameters is None or (bool(waiting) and waiting[-1].text == "(")
            if body is None or not is_called or token.text in open_macros or len(open_macros) > _MOST_DEPTH:
                expanded.append(token)
                continue
            given = dict(zip(parameters, _arguments(waiting), strict=False)) if parameters is not None else {}
            words = [
                " ".join(each.text for each in self._expand(given[word], open_macros)) if word in given else word
                for word in body
            ]
            pasted = tokens_of(" ".join(words).replace(" ## ", ""))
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
        is_against_number = any(not side.names and not side.is_from_macro for side in (left, right))
        is_suspect = sign in _COMPARISONS and bool(names) and not is_against_number
        number = ctypes.c_int32(_BINARY[level][sign](left.number, right.number)).value
        is_compared = left.is_compared or right.is_compared or is_suspect
        left = _Value(number, names, is_compared, left.is_from_macro or right.is_from_macro)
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
        return _Value(int(number[0], 16 if number[1] else 8 if number[2] else 10), is_from_macro=bool(token.macro))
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
