"""Runs a project's Jinja templates, and says at which line they fail."""

import re
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, Environment, Template, TemplateNotFound, TemplateSyntaxError, nodes

from vkgen.errors import Location, ProjectError, fault
from vkgen.project.inputs import display
from vkgen.project.sandbox import LimitError, Sandbox, explain
from vkgen.render.finder import File, Finder
from vkgen.render.helpers import Helpers

# A marker is a number written in Unicode spaces, which `trim` and `split` treat as they would the spaces around it.
_MARKER = re.compile("\u205f([\u2000-\u2009]+)\u205f")
_TO_SPACES = {ord(str(digit)): 0x2000 + digit for digit in range(10)}
_TO_DIGITS = {space: digit for digit, space in _TO_SPACES.items()}


class FamilyError(ProjectError):
    """A syntax error, or a limit passed: the other variants would take as long to say the same."""


class _Loader(BaseLoader):
    """Templates are named by their full paths, which `join_path` finds."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool] | None]:
        if template not in self.texts:
            raise TemplateNotFound(template)
        return self.texts[template], template, None


class Templates(Sandbox):
    def __init__(self) -> None:
        self._loader = _Loader()
        super().__init__(self._loader)
        self.helpers = Helpers()
        self.globals |= self.helpers.globals()
        self._snippets: dict[str, Template] = {}
        self._finder: Finder | None = None
        self._joined: dict[tuple[str, str], str] = {}

    def use(self, finder: Finder) -> None:
        """Compiled templates outlive a family, but each family's finder must learn which files it depends on."""
        if finder is not self._finder:
            self._finder, self._joined = finder, {}

    def join_path(self, template: str, parent: str) -> str:
        if (template, parent) not in self._joined:
            assert self._finder
            file = self._finder.find(str(template), Path(parent), None)
            if file is None:
                missing = self._finder.missing(template, Path(parent), None)
                raise TemplateNotFound(template, missing.diagnostics[0].message)
            self._loader.texts[str(file.path)] = file.text
            self._joined[template, parent] = str(file.path)
        return self._joined[template, parent]

    def start(self, variables: Mapping[str, Any]) -> None:
        self.start_variant()
        self.helpers.start_variant(variables)
        # Jinja runs an imported file once and keeps the result; here it can count bindings, or hold a list.
        for template in self.cache.values() if self.cache else ():
            template._module = None

    def run(self, file: File, variables: Mapping[str, Any]) -> str:
        self._loader.texts[str(file.path)] = file.text
        try:
            return self.get_template(str(file.path)).render(variables)
        except Exception as error:  # a template's code can raise anything
            raise self._located(error, variables, Location(display(file.path))) from None

    def run_snippet(self, text: str, location: Location, variables: Mapping[str, Any]) -> str:
        """Jinja that stands in a variant file."""
        if "{" not in text:
            return text
        try:
            if text not in self._snippets:
                self._snippets[text] = self.from_string(text)
            return self._snippets[text].render(variables)
        except Exception as error:
            raise self._located(error, variables, location) from None

    def _located(self, error: Exception, variables: Mapping[str, Any], fallback: Location) -> ProjectError:
        frames = [
            Location(display(frame.f_code.co_filename), line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self._loader.texts
        ]
        if isinstance(error, TemplateSyntaxError) and error.filename in self._loader.texts:
            frames = [Location(display(error.filename), error.lineno)]
        location, *callers = dict.fromkeys(reversed(frames or [fallback]))
        if isinstance(error, ProjectError):
            return ProjectError(*(each._replace(location=each.location or location) for each in error.diagnostics))
        message = explain(error, [*variables, *self.globals]).removeprefix("Helpers.")
        located = fault(message, location, *(f"called from {caller}" for caller in callers[:3]))
        is_shared = isinstance(error, LimitError | RecursionError | MemoryError | TemplateSyntaxError)
        return FamilyError(*located.diagnostics) if is_shared else located


class TracingTemplates(Templates):
    """Marks each piece of text with its template line. Kept apart, so that no marker can change what is built."""

    def __init__(self) -> None:
        super().__init__()
        self._marked: list[Location] = []

    def rewrite(self, tree: nodes.Template, name: str | None) -> None:
        for data in tree.find_all(nodes.TemplateData) if name else ():
            pieces = data.data.split("\n")
            for offset, piece in enumerate(pieces if pieces[-1] else pieces[:-1]):
                marker = f"\u205f{str(len(self._marked)).translate(_TO_SPACES)}\u205f"
                self._marked.append(Location(display(str(name)), data.lineno + offset))
                inside = max(len(piece.rstrip()) - 1, 0)  # out of the reach of `trim`
                pieces[offset] = piece[:inside] + marker + piece[inside:]
            data.data = "\n".join(pieces)
        super().rewrite(tree, name)

    def unmark(self, text: str) -> tuple[list[str], list[tuple[Location, ...]]]:
        """The lines without their markers, and where each came from."""
        marked = text.split("\n")
        origins: list[tuple[Location, ...]] = []
        for line in reversed(marked):
            # A marker before white space alone stands for indentation, which says little.
            markers = sorted(_MARKER.finditer(line), key=lambda marker: not line[marker.end() :][:1].strip())
            found = tuple(dict.fromkeys(self._marked[int(marker[1].translate(_TO_DIGITS))] for marker in markers))
            # The lines that one expression prints have no marker; the text after the expression has.
            origins.append(found or (origins[-1][-1:] if origins else ()))
        return [_MARKER.sub("", line) for line in marked], origins[::-1]
