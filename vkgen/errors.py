"""Faults in a project, as values that say where and why."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple


class Location(NamedTuple):
    file: str
    line: int = 0  # from 1; 0 stands for the file as a whole
    column: int = 0  # likewise

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class Diagnostic(NamedTuple):
    message: str
    location: Location | None = None
    severity: Literal["error", "warning"] = "error"
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.location or 'vkgen'}: {self.severity}: {self.message}"


class ProjectError(Exception):
    """Faults that the user can mend. The command line prints them and exits with 1."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def fault(message: str, location: Location | None = None, *notes: str) -> ProjectError:
    return ProjectError(Diagnostic(message, location, notes=notes))


class Report:
    """Gathers diagnostics, each once, so that one run shows all of a project's faults."""

    def __init__(self) -> None:
        self._seen: dict[Diagnostic, None] = {}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self._seen)

    @property
    def failed(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self._seen)

    def add(self, *diagnostics: Diagnostic) -> None:
        self._seen.update(dict.fromkeys(diagnostics))

    def error(self, message: str, location: Location | None = None, *notes: str) -> None:
        self.add(Diagnostic(message, location, notes=notes))

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Records a fault raised in the block, and carries on after it."""
        try:
            yield
        except ProjectError as error:
            self.add(*error.diagnostics)

    def raise_if_failed(self) -> None:
        if self.failed:
            raise ProjectError(*self._seen)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, else all of a short list."""
    import difflib

    by_lowercase = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower()[:200], by_lowercase, n=1):
        return f"; did you mean '{by_lowercase[nearest[0]]}'?"
    return f"; choose from {', '.join(by_lowercase.values())}" if 0 < len(by_lowercase) <= 16 else ""


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
