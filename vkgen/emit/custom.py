"""Outputs of the user's own: Jinja templates, rendered over the manifest and the modules."""

import functools
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from vkgen.caching.spool import Blob
from vkgen.caching.store import make_key
from vkgen.emit.c_modules import BYTES_PER_LINE, c_bytes
from vkgen.emit.c_names import c_string, c_words
from vkgen.emit.writer import Content
from vkgen.errors import Report, fault, suggest
from vkgen.project.sandbox import MOST_CHARACTERS, MOST_SECONDS, MOST_STEPS, LimitError
from vkgen.render import glsl
from vkgen.render.banner import MARK, comment_text
from vkgen.render.finder import File, Finder
from vkgen.render.jinja import Templates
from vkgen.spec.names import identifier
from vkgen.spec.outputs import OutputFile
from vkgen.spec.project import Project

_VARIANTS_PER_ALLOWANCE = 100  # a file gets one shader's limits for each so many of the project's variants
_MOST_COPIES = 8  # of the project's SPIR-V, in all outputs together
# A module's text never passes through Jinja: the template prints a stand-in, which is filled when the file is written.
_STAND_IN = re.compile(rb"\0(\d{1,9})\0")

Spelling = Callable[[bytes], bytes | bytearray]


class CustomFile(NamedTuple):
    content: Content
    digest: str  # known without making the content


def _spell_string(spirv: bytes) -> bytes:
    escaped = b"\\x" + spirv.hex("x").encode().replace(b"x", b"\\x")
    line = 4 * BYTES_PER_LINE
    return b'"%s"' % b'"\n"'.join([escaped[start : start + line] for start in range(0, len(escaped), line)])


_SPELLINGS: dict[str, Spelling] = {
    "spirv_words": lambda spirv: c_words(spirv).rstrip(),
    "spirv_bytes": c_bytes,
    "spirv_string": _spell_string,
    "spirv_raw": bytes,
}


def _json(value: object) -> str:
    return json.dumps(value)  # without its options, of which `indent` could multiply text


class _OutputTemplates(Templates):
    def __init__(self, modules: Mapping[str, Blob]) -> None:
        super().__init__()
        self.stand_ins: list[tuple[str, Blob]] = []
        self._modules = modules
        for name in self.helpers.globals().keys() - {"fail", "dtypes", "packings", "storages"}:
            del self.globals[name]  # they write GLSL
        for spelling in _SPELLINGS:
            self.globals[spelling] = self._printer(spelling)
        filters: dict[str, Callable[[Any], str]] = {
            "identifier": identifier,
            "c_string": c_string,
            "comment": comment_text,
            "json": _json,
        }
        self.filters |= {name: self._bounded(name, function) for name, function in filters.items()}

    def _printer(self, spelling: str) -> Callable[[Any], str]:
        def stand_in(variant: Mapping[str, Any] | str) -> str:
            name = str(variant["name"] if isinstance(variant, Mapping) else variant)
            if name not in self._modules:
                raise ValueError(f"no variant is named '{name}'{suggest(name, self._modules)}")
            self.stand_ins.append((spelling, self._modules[name]))
            return f"\0{len(self.stand_ins) - 1}\0"

        return stand_in

    def print(self, file: File, variables: Mapping[str, Any]) -> bytes:
        self.start(variables)
        more = len(self._modules) // _VARIANTS_PER_ALLOWANCE
        self._steps -= more * MOST_STEPS
        self._characters -= more * MOST_CHARACTERS
        self._deadline += more * MOST_SECONDS
        return glsl.encode(self.run(file, variables))

    def _spend(self, characters: int, steps: int = 0) -> None:
        try:
            super()._spend(characters, steps)
        except LimitError as error:
            scope = f"one file, and as much again for each {_VARIANTS_PER_ALLOWANCE} variants"
            raise LimitError(str(error).replace("one variant", scope)) from None


def custom_files(
    project: Project, plan: Sequence[OutputFile], document: Any, modules: Mapping[str, Blob], report: Report
) -> dict[str, CustomFile]:
    """`document` is the manifest. `modules` holds each variant's SPIR-V."""
    entries = {entry["name"]: entry for entry in document["variants"]}
    finder, templates = Finder(project, project.inputs), _OutputTemplates(modules)
    templates.use(finder)
    room = _MOST_COPIES * sum(map(len, modules.values()))
    files: dict[str, CustomFile] = {}
    failed = set()
    for path, output, piece, variants in plan:
        if output in failed:
            continue
        failed.add(output)
        with report.collect():
            name, location = output.template
            if not (file := finder.find(name, None, location)):
                raise finder.missing(name, project.root / "templates" / "_", location)
            variables = {
                "manifest": document,
                "variants": [entries[variant] for variant in variants],
                "banner": f"{MARK} from {comment_text(finder.shown_name(file.path))}. Do not edit.",
            }
            if output.split:
                variables[output.split] = entries[piece] if output.split == "variant" else piece
            pieces = _pieces(templates.print(file, variables), templates.stand_ins)
            room -= sum(len(each[1]) for each in pieces if isinstance(each, tuple))
            if room < 0:
                raise fault(f"the outputs hold more than the limit of {_MOST_COPIES} copies of the SPIR-V", location)
            files[path] = _file(pieces)
            failed.remove(output)
    return files


def _pieces(text: bytes, stand_ins: Sequence[tuple[str, Blob]]) -> list[bytes | tuple[str, Blob]]:
    return [
        stand_ins[int(piece)] if number % 2 and int(piece) < len(stand_ins) else piece
        for number, piece in enumerate(_STAND_IN.split(text))
    ]


def _file(pieces: Sequence[bytes | tuple[str, Blob]]) -> CustomFile:
    return CustomFile(
        [piece if isinstance(piece, bytes) else functools.partial(_spelled, *piece) for piece in pieces],
        make_key(*(piece if isinstance(piece, bytes) else piece[0] + piece[1].sha256 for piece in pieces)),
    )


def _spelled(spelling: str, spirv: Blob) -> bytes:
    return bytes(_SPELLINGS[spelling](spirv.read()))
