"""Outputs of the user's own: Jinja templates, rendered over the manifest and the modules."""

import copy
import functools
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jinja2.runtime import Context

from vkgen.caching.spool import Blob
from vkgen.caching.store import make_key
from vkgen.emit.c_modules import BYTES_PER_LINE, c_bytes, hex_bytes
from vkgen.emit.c_names import c_string, c_words
from vkgen.emit.shares import Shares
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

KEY_LIST = "*"  # stands among the keys of an entry for which ones it has
_MANIFEST = "manifest"
_VARIANTS_PER_ALLOWANCE = 100  # a file gets one shader's limits for each so many of the project's variants
_MOST_COPIES = 8  # of the project's SPIR-V, in all outputs together
# A module's text never passes through Jinja: the template prints a stand-in, which is filled when the file is written.
_STAND_IN = re.compile(rb"\0(\d{1,9})\0")

Spelling = Callable[[bytes], bytes | bytearray]


class CustomRecord(NamedTuple):
    """What a file was made from, so that an edit to anything else need not run its template."""

    variants: Sequence[str]
    keys: set[str]  # that it read of their entries
    modules: set[str]  # that it holds
    reads_manifest: bool
    spirv_bytes: int
    digest: str  # of its content, and known without making that

    def holds_for(self, file: OutputFile, changes: Mapping[str, set[str]]) -> bool:
        """`changes` has the keys that differ in each variant's entry."""
        if self.reads_manifest or self.variants != file.variants or not self.modules.isdisjoint(changes):
            return False
        return all(self.keys.isdisjoint(changes[name]) for name in self.variants if name in changes)


class ManifestEntry(Mapping[str, Any]):
    """A variant's. It notes what a template reads of it, and no template can change it for the next."""

    def __init__(self, fields: dict[str, Any], keys_read: set[str]) -> None:
        self._fields, self._keys_read = fields, keys_read

    def __getitem__(self, key: str) -> Any:
        if isinstance(key, str):
            self._keys_read.add(key)
        return copy.copy(self._fields[key])

    def __iter__(self) -> Iterator[str]:
        self._keys_read.add(KEY_LIST)
        return iter(self._fields)

    def __len__(self) -> int:
        self._keys_read.add(KEY_LIST)
        return len(self._fields)

    def __repr__(self) -> str:
        return repr(dict(self))


class _Context(Context):
    """Most templates never name the manifest, which takes long to parse."""

    def resolve_or_missing(self, key: str) -> Any:
        value = super().resolve_or_missing(key)
        return value() if key == _MANIFEST and isinstance(value, functools.partial) else value


def _spell_string(spirv: bytes) -> bytes:
    escaped = hex_bytes(spirv, b"\\x00")
    line = 4 * BYTES_PER_LINE
    return b'"%s"' % b'"\n"'.join([escaped[start : start + line] for start in range(0, len(escaped), line)])


_SPELLINGS: dict[str, Spelling] = {
    "spirv_words": lambda spirv: c_words(spirv).rstrip(),
    "spirv_bytes": c_bytes,
    "spirv_string": _spell_string,
    "spirv_raw": bytes,
}


def _as_dict(value: object) -> dict[str, Any]:
    if not isinstance(value, ManifestEntry):
        raise TypeError(f"a {type(value).__name__} has no JSON")
    return dict(value)


def _json(value: object) -> str:
    return json.dumps(value, default=_as_dict)  # without its options, of which `indent` could multiply text


class _OutputTemplates(Templates):
    context_class = _Context

    def __init__(self, entries: Mapping[str, str], index: bytes) -> None:
        super().__init__()
        self.stand_ins: list[tuple[str, str]] = []  # each one's spelling and variant
        self.keys_read: set[str] = set()
        self.reads_manifest = False
        self._entries, self._index, self._from_json = entries, index, functools.cache(json.loads)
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
            if name not in self._entries:
                raise ValueError(f"no variant is named '{name}'{suggest(name, self._entries)}")
            self.stand_ins.append((spelling, name))
            return f"\0{len(self.stand_ins) - 1}\0"

        return stand_in

    def _manifest(self) -> Any:
        self.reads_manifest = True
        return self._from_json(self._index)

    def print(self, file: File, planned: OutputFile, banner: str) -> bytes:
        self.stand_ins, self.keys_read, self.reads_manifest = [], set(), False
        variants = [ManifestEntry(self._from_json(self._entries[name]), self.keys_read) for name in planned.variants]
        variables = {_MANIFEST: functools.partial(self._manifest), "variants": variants, "banner": banner}
        if split := planned.output.split:
            variables[split] = variants[0] if split == "variant" else planned.piece
        self.start(variables)
        more = len(self._entries) // _VARIANTS_PER_ALLOWANCE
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
    project: Project,
    plan: Sequence[OutputFile],
    shares: Shares,
    index: bytes,
    module: Callable[[str], Blob],
    still_holds: Callable[[OutputFile], CustomRecord | None],
    report: Report,
) -> tuple[dict[str, Content], dict[str, CustomRecord]]:
    """The files that had to be made, and the records of all. `index` is the manifest."""
    if not plan:
        return {}, {}
    finder, templates = Finder(project, project.inputs), _OutputTemplates(shares.entries(shares.families), index)
    templates.use(finder)
    room = _MOST_COPIES * sum(each.spirv_bytes for each in shares.families.values())
    files, records, failed = {}, {}, set()
    for planned in plan:
        if planned.output in failed:
            continue
        failed.add(planned.output)
        name, location = planned.output.template
        with report.collect():
            if not (record := still_holds(planned)):
                if not (file := finder.find(name, None, location)):
                    raise finder.missing(name, project.root / "templates" / "_", location)
                banner = f"{MARK} from {comment_text(finder.shown_name(file.path))}. Do not edit."
                files[planned.path], record = _file(templates.print(file, planned, banner), planned, templates, module)
            records[planned.path] = record
            room -= record.spirv_bytes
            if room < 0:
                raise fault(f"the outputs hold more than the limit of {_MOST_COPIES} copies of the SPIR-V", location)
            failed.remove(planned.output)
    return files, records


def _file(
    text: bytes, planned: OutputFile, templates: _OutputTemplates, module: Callable[[str], Blob]
) -> tuple[Content, CustomRecord]:
    stand_ins = [(spelling, module(name)) for spelling, name in templates.stand_ins]
    pieces = [
        stand_ins[int(piece)] if number % 2 and int(piece) < len(stand_ins) else piece
        for number, piece in enumerate(_STAND_IN.split(text))
    ]
    record = CustomRecord(
        planned.variants,
        templates.keys_read,
        {name for _, name in templates.stand_ins},
        templates.reads_manifest,
        sum(len(each[1]) for each in pieces if isinstance(each, tuple)),
        make_key(*(piece if isinstance(piece, bytes) else piece[0] + piece[1].sha256 for piece in pieces)),
    )
    return [piece if isinstance(piece, bytes) else functools.partial(_spelled, *piece) for piece in pieces], record


def _spelled(spelling: str, spirv: Blob) -> bytes:
    return bytes(_SPELLINGS[spelling](spirv.read()))
