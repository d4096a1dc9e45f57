"""Follows `#include` lines, and rewrites them to the names that the files have in the output folder."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from vkgen.caching.store import make_key
from vkgen.errors import Location, ProjectError, fault
from vkgen.project.inputs import display
from vkgen.render.banner import banner
from vkgen.render.finder import File, Finder
from vkgen.render.model import Include

MOST_DEPTH = 64
# Comments are matched too, to pass over what they hold.
_DIRECTIVE = re.compile(
    r'/\*.*?(?:\*/|\Z)|//[^\n]*|#[ \t]*(?:include[ \t]*(?P<open>["<])(?P<name>[^">\n]+)[">]|(?P<condition>if|endif))',
    re.DOTALL,
)


def include_lines(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each `#include`, and whether it stands under an `#if`."""
    if "include" not in text:
        return
    depth = 0
    for match in _DIRECTIVE.finditer(text, 0, text.find("\n", text.rindex("include")) % (len(text) + 1)):
        if match["condition"]:
            depth += 1 if match["condition"] == "if" else -1
        elif match["name"]:
            yield match, depth > 0


class Includes:
    """The plain GLSL files that one family's variants include."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._find = functools.cache(lambda name, beside: finder.find(name, beside, None))
        self._name = functools.cache(finder.portable_name)
        self.files: dict[str, File] = {}
        self._includes: dict[str, Include] = {}
        self._direct: dict[str, list[str]] = {}
        self._reached: dict[tuple[str, ...], dict[str, Include]] = {}

    def link(self, text: str, template: Path, locate: Callable[[int], Location]) -> tuple[str, dict[str, Include]]:
        """A variant's text with its includes renamed, and every file that it reaches."""
        text, direct = self._rewrite(text, template, None, locate, [])
        if tuple(direct) not in self._reached:
            names = list(dict.fromkeys(direct))
            for name in names:
                names += [inner for inner in dict.fromkeys(self._direct[name]) if inner not in names]
            self._reached[tuple(direct)] = {name: self._includes[name] for name in sorted(names)}
        return text, self._reached[tuple(direct)]

    def _rewrite(
        self,
        text: str,
        path: Path,
        own_name: str | None,
        locate: Callable[[int], Location],
        chain: list[tuple[str, bool]],
    ) -> tuple[str, list[str]]:
        """`chain` holds the files that lead here, each with whether an `#if` guards its include."""
        pieces, direct, copied = [], [], 0
        line, counted = 1, 0
        for match, is_conditional in include_lines(text):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            where = functools.partial(locate, line)
            file = self._resolve(match, path, where, is_conditional)
            if file is None:
                continue
            name = self._name(file.path)
            self._add(name, file, where, [*chain, (own_name or "", is_conditional)])
            direct.append(name)
            # In an included file the relative path is the one that every compiler tries first.
            spelled = posixpath.relpath(f"/{name}", posixpath.dirname(f"/{own_name}")) if own_name else name
            pieces += [text[copied : match.start("open")], f'"{spelled}"']
            copied = match.end()
        return "".join([*pieces, text[copied:]]), direct

    def _resolve(
        self, match: re.Match[str], path: Path, where: Callable[[], Location], is_conditional: bool
    ) -> File | None:
        name, beside = match["name"], path if match["open"] == '"' else None
        if name.endswith(".j2"):
            raise fault("#include takes plain GLSL; share Jinja with {% import %} or {% include %}", where())
        try:
            file: File | None = self._find(name, beside)
        except ProjectError:
            file = self._finder.find(name, beside, where())  # fails again, now with the place
        # Whether a branch is live is for the compiler to say.
        if file is None and not is_conditional:
            raise self._finder.missing(name, path, where())
        return file

    def _add(self, name: str, file: File, where: Callable[[], Location], chain: list[tuple[str, bool]]) -> None:
        names = [each for each, _ in chain]
        known = self.files.setdefault(name, file)
        if known.path != file.path:
            raise fault(f"{display(file.path)} and {display(known.path)} would both be included as '{name}'", where())
        if name in names:
            start = names.index(name)
            if not any(is_conditional for _, is_conditional in chain[start:]):
                cycle = " -> ".join([*names[start:], name])
                raise fault(f"include cycle: {cycle}; break it, or add #ifndef guards", where())
        elif len(chain) > MOST_DEPTH:
            raise fault(f"includes nest deeper than the limit of {MOST_DEPTH}", where())
        elif name not in self._includes:
            locate = functools.partial(Location, display(file.path))
            text, self._direct[name] = self._rewrite(file.text, file.path, name, locate, chain)
            text = f"{banner(self._finder.shown_name(file.path))}\n{text.rstrip()}\n"
            self._includes[name] = Include(text, make_key(text))
