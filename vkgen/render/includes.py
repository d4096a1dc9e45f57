"""Follows `#include` lines, and rewrites them to the names that the files have in the output folder."""

import functools
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import make_key
from vkgen.errors import Location, ProjectError, fault
from vkgen.project.inputs import display
from vkgen.render import glsl
from vkgen.render.banner import banner
from vkgen.render.finder import File, Finder
from vkgen.render.model import Include, Origins

MOST_DEPTH = 64


class _Link(NamedTuple):
    """A file on the way to an include, and whether an `#if` stands around the include that leads on from it."""

    name: str
    is_conditional: bool


class _Unusable(Exception):
    """An include that cannot be followed. Its message and place are slow to find, and needed only in a live branch."""

    def __init__(self, explain: Callable[[Location], ProjectError]) -> None:
        self.explain = explain

    @classmethod
    def saying(cls, message: str) -> "_Unusable":
        return cls(functools.partial(fault, message))


class Includes:
    """The plain GLSL files that one family's variants include."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._find = functools.cache(lambda name, beside: finder.find(name, beside, None))
        self._name = functools.cache(finder.portable_name)
        self._files: dict[str, File] = {}
        self._includes: dict[str, Include] = {}
        self._direct: dict[str, list[str]] = {}
        self._reached: dict[tuple[str, ...], dict[str, Include]] = {}
        self._counting_lines: set[str] = set()  # those in which __LINE__ may be expanded
        self._passed_over: dict[str, _Unusable] = {}  # by their names as typed

    def link(self, text: str, template: Path, locate: Callable[[int], Location]) -> tuple[str, dict[str, Include]]:
        """A variant's text with its includes renamed, and every file that it reaches."""
        text, direct = self._rewrite(File(template, text), "", locate, [])
        if tuple(direct) not in self._reached:
            names = list(dict.fromkeys(direct))
            for name in names:
                names += [inner for inner in dict.fromkeys(self._direct[name]) if inner not in names]
            self._reached[tuple(direct)] = {name: self._includes[name] for name in sorted(names)}
        return text, self._reached[tuple(direct)]

    def origins(self, name: str) -> Origins:
        """What vkgen puts first counts as line 0: the file as a whole."""
        file = self._files[name]
        lines = [0] * (name in self._counting_lines) + list(range(file.text.count("\n") + 2))
        return [(Location(display(file.path), line),) for line in lines]

    def why_missing(self, name: str, wanted_at: Location) -> ProjectError | None:
        """Why an include that was left to the compiler could not be given to it."""
        return self._passed_over[name].explain(wanted_at) if name in self._passed_over else None

    def _rewrite(
        self, file: File, own_name: str, locate: Callable[[int], Location], chain: list[_Link]
    ) -> tuple[str, list[str]]:
        text, pieces, direct, copied = file.text, [], [], 0
        for header in glsl.headers(text):
            longer = [*chain, _Link(own_name, header.is_conditional)]
            try:
                name = self._follow(header, file.path, longer)
            except _Unusable as unusable:
                if not _is_conditional(longer):
                    raise unusable.explain(locate(header.line)) from None
                self._passed_over[header.name] = unusable  # whether the branch is live is for the compiler to say
                continue
            direct.append(name)
            # In an included file the relative path is the one that every compiler tries first.
            spelled = posixpath.relpath(f"/{name}", posixpath.dirname(f"/{own_name}")) if own_name else name
            continuations = "\\\n" * text.count("\n", header.start, header.end)  # so that no line moves
            pieces += [text[copied : header.start], f'{continuations}"{spelled}"']
            copied = header.end
        return "".join([*pieces, text[copied:]]), direct

    def _follow(self, header: glsl.Header, path: Path, chain: list[_Link]) -> str:
        """Takes in the file and those that it includes, and gives its name."""
        name, file = self._resolve(header, path)
        names = [link.name for link in chain]
        known = self._files.setdefault(name, file)
        if known.path != file.path:
            raise _Unusable.saying(f"{display(file.path)} and {display(known.path)} would both be included as '{name}'")
        if name in names:
            if not _is_conditional(chain):
                cycle = " -> ".join([*names[names.index(name) :], name])
                raise _Unusable.saying(f"include cycle: {cycle}; break it, or add #ifndef guards")
        elif name not in self._includes:
            if len(chain) > MOST_DEPTH:
                raise _Unusable.saying(f"includes nest deeper than the limit of {MOST_DEPTH}")
            self._add(name, file, chain)
        return name

    def _resolve(self, header: glsl.Header, path: Path) -> tuple[str, File]:
        if header.name.endswith(".j2"):
            raise _Unusable.saying("#include takes plain GLSL; share Jinja with {% import %} or {% include %}")
        try:
            if file := self._find(header.name, None if header.is_angled else path):
                return self._name(file.path), file
        except ProjectError as error:
            raise _Unusable(functools.partial(_placed, error)) from None
        raise _Unusable(functools.partial(self._finder.missing, header.name, path))

    def _add(self, name: str, file: File, chain: list[_Link]) -> None:
        text, self._direct[name] = self._rewrite(file, name, functools.partial(Location, display(file.path)), chain)
        lines = [banner(self._finder.shown_name(file.path)), text.rstrip(), ""]
        if "__LINE__" in text or not self._counting_lines.isdisjoint(self._direct[name]):
            self._counting_lines.add(name)
            lines.insert(1, "#line 1")
        if lines[-2].endswith("\\"):  # it must not continue into the includer
            lines.append("")
        text = "\n".join(lines)
        self._includes[name] = Include(text, make_key(text))


def _is_conditional(chain: list[_Link]) -> bool:
    return any(link.is_conditional for link in chain)


def _placed(error: ProjectError, location: Location) -> ProjectError:
    return ProjectError(*(each._replace(location=each.location or location) for each in error.diagnostics))
