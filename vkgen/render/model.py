"""Generated GLSL, and the way back from it to what the user wrote."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from vkgen.errors import Location, ProjectError
from vkgen.spec.model import Family, Variant

Origins = Sequence[tuple[Location, ...]]  # for each generated line, the lines that made it, likeliest first


class Include(NamedTuple):
    text: str
    digest: str


class Source(NamedTuple):
    path: str  # under the output folder
    text: str
    includes: Mapping[str, Include]  # all that it reaches, by their paths under the include folder
    search: tuple[str, ...] = ("",)  # the folders under that one in which an included name is looked for, in order


class FrontEnd(Protocol):
    """Turns variants into GLSL."""

    def render(self, family: Family) -> list[Source]:
        """One for each of the family's variants. Raises ProjectError."""

    def origins(self, family: Family, variant: Variant, path: str) -> Origins:
        """`path` is that of the variant's source, or of one of its includes. Slower than rendering."""

    def why_missing(self, family: Family, variant: Variant, header: str, wanted_at: Location) -> ProjectError | None:
        """What more there is to say of an include that the compiler asked for in vain."""
