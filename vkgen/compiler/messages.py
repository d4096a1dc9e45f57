"""Turns the compiler's log into diagnostics at the lines that the user wrote."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from vkgen.compiler.model import CompileError
from vkgen.errors import Diagnostic, Location
from vkgen.render import glsl
from vkgen.render.model import FrontEnd, Origins, Source
from vkgen.spec.model import Family, Variant

_MESSAGE = re.compile(r"^(?P<path>.+?)(?::(?P<line>\d+))?: (?P<severity>error|warning): (?P<text>.*)", re.MULTILINE)
_TOKEN = re.compile(r"'([^']+)'")
_MISSING_HEADER = re.compile(r"(?i)cannot find.* for header name: (.*)")
_SAYS_NOTHING = re.compile(r"compilation terminated|missing #endif")
_LACKS_SUPPORT = re.compile(r"extension not supported|version not supported|invalid (target|value)", re.IGNORECASE)
_NAMED_ID = re.compile(r"'\d+\[%([A-Za-z_]\w*)\]'")
# The validator's rules for the types of descriptors, and a pointer to an array of arrays as it spells one.
_ARRAYS_OF_DESCRIPTORS = re.compile(r"-(04655|06807)\].*%_ptr_[A-Za-z]+(__(runtime)?arr){2}", re.DOTALL)
_FAILED_STEPS = {
    "optimize": "the shader compiles, but the optimiser fails on it",
    "validate": "the shader compiles, but its SPIR-V is not valid",
    "reflect": "cannot use what the compiler wrote",
    "crash": "the compiler failed",
}
_CAVEATS = {
    "optimize": "built without optimisation, as the optimiser fails on it",
    "validate": "its SPIR-V is not valid, and a driver may reject it",
}


class Messages:
    """Those of one variant."""

    def __init__(self, front: FrontEnd, family: Family, variant: Variant, source: Source, compiler: str) -> None:
        self._family, self._variant, self._source, self._compiler = family, variant, source, compiler
        self._front = front
        self._traced: dict[str, Origins] = {}

    def of_failure(self, error: CompileError) -> list[Diagnostic]:
        if error.step == "compile":
            found = list(self.of_log(error.log))
            if any(each.severity == "error" for each in found):
                return found
        notes = [f"compiler: {self._compiler}"]
        if error.step == "optimize":
            notes.append("'optimize: none' on the family, or on an axis value, builds it as it is")
        what = _FAILED_STEPS.get(error.step, _FAILED_STEPS["crash"])
        place = self._template()
        if error.step == "validate" and (named := _NAMED_ID.search(error.log)):
            place = self._first_mention(named[1]) or place
            if _ARRAYS_OF_DESCRIPTORS.search(error.log):
                message = f"'{named[1]}' is an array of arrays of descriptors, and Vulkan allows only one dimension"
                return [Diagnostic(f"{message}; write [A * B] for [A][B]", place)]
        return [Diagnostic(f"{what}: {_first_line(error.log)}", place, notes=tuple(notes))]

    def of_caveat(self, step: str, log: str) -> Diagnostic:
        return Diagnostic(f"{_CAVEATS[step]}: {_first_line(log)}", self._template(), "warning")

    def of_log(self, log: str) -> Iterator[Diagnostic]:
        failed_lines: set[tuple[str, str | None]] = set()
        for match in _MESSAGE.finditer(log):
            severity: Literal["error", "warning"] = "error" if match["severity"] == "error" else "warning"
            text = re.sub(r"^'' : *", "", " ".join(match["text"].split())).replace("' : ", "': ", 1)
            place = match["path"], match["line"]
            if severity == "error":
                # What follows the first error on a line is its consequence.
                if place in failed_lines or (failed_lines and _SAYS_NOTHING.search(text)):
                    continue
                failed_lines.add(place)
            notes = [f"compiler: {self._compiler}"] if _LACKS_SUPPORT.search(text) else []
            token = found[1] if (found := _TOKEN.match(text)) else None
            location = self._locate(posixpath.normpath(match["path"]), int(match["line"] or 0), token)
            missing = _MISSING_HEADER.search(match["text"])
            if cause := missing and self._front.why_missing(self._family, self._variant, missing[1], location):
                yield from cause.diagnostics
                continue
            if token and not _holds(location, token):
                notes += self._parameters_with(token)
            yield Diagnostic(text, location, severity, tuple(notes))

    def _origins(self, path: str) -> Origins:
        if path not in self._traced:
            self._traced[path] = self._front.origins(self._family, self._variant, path)
        return self._traced[path]

    def _template(self) -> Location:
        return Location(self._origins(self._source.path)[0][0].file)

    def _first_mention(self, name: str) -> Location | None:
        source = self._source
        for path, text in [*((path, each.text) for path, each in source.includes.items()), (source.path, source.text)]:
            for number, line in enumerate(glsl.without_comments(text).split("\n"), 1):
                if name in line and name in glsl.tokens(line):
                    return self._locate(path, number, name)
        return None

    def _locate(self, path: str, line: int, token: str | None) -> Location:
        if not line or (path != self._source.path and path not in self._source.includes):
            return self._template()
        origins = self._origins(path)
        candidates = origins[min(line, len(origins)) - 1]
        return next((each for each in candidates if token and _holds(each, token)), candidates[0])

    def _parameters_with(self, token: str) -> list[str]:
        own_file = self._family.location.file
        texts = {name: (text, own_file) for name, text in self._family.params_of(self._variant.axes).items()}
        texts |= {each.name: (each.value, each.location.file) for each in self._family.defines_of(self._variant)}
        return [
            f"'{token}' comes from '{name}' in {file}"
            for name, (text, file) in texts.items()
            if token.isidentifier() and isinstance(text, str) and _has_token(text, token)
        ][:1]


def _first_line(log: str) -> str:
    return next((line.strip() for line in log.split("\n") if line.strip()), "it gave no reason")


def _holds(location: Location, token: str) -> bool:
    lines = Path(location.file).read_text(encoding="utf-8", errors="replace").split("\n")
    return _has_token("".join(lines[location.line - 1 : location.line]), token)


def _has_token(text: str, token: str) -> bool:
    return token in (re.findall(r"\w+", text) if token.isidentifier() else text)
