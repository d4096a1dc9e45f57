"""Finds the glslc commands in a build log or a `compile_commands.json`. Nothing in either is run."""

import itertools
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.errors import Diagnostic, Location, Report, fault

_GLSLC = re.compile(r"(?:[^-=][^=]*[/\\]|[/\\])?glslc(?:\.exe)?", re.IGNORECASE)
_GLSLANG = re.compile(r"(?:^|[\s/\\])glslang(?:Validator)?(?:\.exe)?\"?\s.*-(?:V|o)\b")
_MAKE_FOLDER = re.compile(r"make(?:\[\d+\])?: (Entering|Leaving) directory .(.*).$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CMD = re.compile(r'.*\bcmd(?:\.exe)?"? /[cC] "(.*)"')  # it does not escape the quotes within
_DOCKER_STEP = re.compile(r"^#\d+ \d+\.\d+ ")
_WRITES_A_MODULE = re.compile(r"\bglslc\b(?:.*\W-o\W.*\.spv|\S* @)", re.IGNORECASE)
_OPERATORS = ("&&", "||", ";", "|", "&")


class Command(NamedTuple):
    arguments: Sequence[str]  # without the program
    folder: Path
    location: Location


def read_commands(text: str, file: str, folder: Path, report: Report) -> list[Command]:
    """`folder` is where the commands ran, unless the text says otherwise."""
    if "\0" in text[:1000]:
        raise fault("this is not text; save the file as UTF-8", Location(file))
    is_json = file.lower().endswith(".json") or re.match(r'\s*\[\s*\{\s*"', text)
    return list((_of_database if is_json else _of_log)(text, file, folder, report))


def _of_log(text: str, file: str, folder: Path, report: Report) -> Iterator[Command]:
    folders, start, pieces = [folder], 1, []
    for number, line in enumerate([*_COLOUR.sub("", text).split("\n"), ""], 1):
        if line.rstrip().endswith(("\\", " ^")):
            pieces.append(line.rstrip()[:-1])
            continue
        line, location = _DOCKER_STEP.sub("", "".join([*pieces, line]).strip()), Location(file, start)
        start, pieces = number + 1, []
        if move := _MAKE_FOLDER.search(line):
            folders = [*folders, folder / move[2]] if move[1] == "Entering" else folders[:-1] or folders
        elif re.fullmatch(r"(\+ )?cd [^;&|]+", line):
            with report.collect():
                folders[-1] /= _split(line, location)[-1]
        elif _GLSLANG.search(line):
            report.add(Diagnostic("only glslc's commands are read; glslang's are left out", Location(file), "warning"))
        elif not line.startswith("#"):
            yield from _of_line(line, folders[-1], location, report)


def _of_line(line: str, folder: Path, location: Location, report: Report) -> Iterator[Command]:
    if "glslc" not in line.lower():
        return
    with report.collect():
        commands = list(_of_words(_split(line, location), folder, location))
        is_read = any(not word.startswith("@") for each in commands for word in each.arguments)
        if not is_read and _WRITES_A_MODULE.search(line):
            report.add(Diagnostic("cannot read a glslc command here; it is left out", location, "warning"))
        yield from commands


def _of_database(text: str, file: str, folder: Path, report: Report) -> Iterator[Command]:
    try:
        entries: Any = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        cause, line = getattr(error, "msg", "it nests too deeply"), getattr(error, "lineno", 0)
        raise fault(f"invalid JSON: {cause}", Location(file, line)) from None
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], 1):
        location = Location(f"{file}, entry {number}")
        match entry:
            case {"arguments": list(words), **rest} if all(isinstance(word, str) for word in words):
                yield from _of_words(words, folder / str(rest.get("directory", "")), location)
            case {"command": str(line), **rest}:
                yield from _of_line(line, folder / str(rest.get("directory", "")), location, report)
            case _:
                raise fault("expected a list of objects, each with 'command' or 'arguments'", location)


def _split(line: str, location: Location) -> list[str]:
    lexer = shlex.shlex(wrapped[1] if (wrapped := _CMD.fullmatch(line)) else line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\xa0"  # as a log that was copied from a web page has
    if re.search(r"glslc\.exe", line, re.IGNORECASE):  # on Windows a backslash separates folders
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(itertools.takewhile(lambda word: word != "#", lexer))
    except ValueError as error:
        if re.search(r"glslc(\.exe)?\"?\s.*-o", line, re.IGNORECASE):
            raise fault(f"cannot split this command into words: {str(error).lower()}", location) from None
        return []  # prose, with an apostrophe


def _of_words(words: Sequence[str], folder: Path, location: Location) -> Iterator[Command]:
    """A line may chain commands, and start with a progress mark, a time or a launcher."""
    commands: list[list[str]] = [[]]
    for word in words:
        ends_command = word in _OPERATORS or (word.endswith(";") and not word.startswith("-D"))
        if word not in _OPERATORS:
            commands[-1].append(word.removesuffix(";") if ends_command else word)
        if ends_command:
            commands.append([])
    for command in commands:
        if "cd" in command[-3:-1] or "(cd" in command[-3:-1]:
            folder /= command[-1].replace("\\", "/")
        for index, word in enumerate(command):
            if index > 1 and command[index - 1] == "-c" and command[index - 2].endswith("sh"):
                yield from _of_words(_split(word, location), folder, location)
            # After an option, as in `generator --glslc /bin/glslc`, it is that option's value.
            if _GLSLC.fullmatch(word) and not (index and re.fullmatch(r"--?\w[\w-]*", command[index - 1])):
                yield Command(command[index + 1 :], folder, location)
                break
