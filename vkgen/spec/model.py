"""A project's families and variants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.errors import Location
from vkgen.spec import document
from vkgen.spec.dtypes import TERMS
from vkgen.spec.fusion.model import Fusion
from vkgen.spec.grid import Grid
from vkgen.spec.signature.model import Code, Operation

LINT_RULES = (
    "push-constants",
    "shared-memory",
    "workgroup-size",
    "bindings",
    "barrier",
    "vector-index",
    "if-name",
    "two-defaults",
)


class Located(NamedTuple):
    """Text from a YAML file, with the place where it was typed."""

    text: str
    location: Location


class Define(NamedTuple):
    """A macro. Its name and its value may hold Jinja."""

    name: str
    value: str | None  # None leaves it undefined
    location: Location
    axis: str = ""  # the one whose value sets it


@dataclass(frozen=True)
class Choices:
    """What a family, an axis value or an include entry may set. None leaves the choice to the next in line."""

    target: str | None = None
    optimize: str | None = None
    grid: Grid | None = None
    template: tuple[Located, ...] | None = None  # one name, or any number of globs
    stage: str | None = None


@dataclass(frozen=True)
class AxisValue:
    text: str
    location: Location
    params: Mapping[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    choices: Choices = Choices()
    defines: tuple[Define, ...] = ()
    when: tuple[Located, ...] = ()
    node: document.Mapping | None = field(default=None, compare=False, repr=False)  # its settings, as typed


@dataclass(frozen=True)
class Axis:
    name: str
    location: Location
    values: Mapping[str, AxisValue]  # in file order; those that only `include` brings come last

    @property
    def kind(self) -> str | None:
        """ "dtype", "packing" or "storage" where the values are those, with their facts and fixed numbers."""
        kind = self.name.rpartition("_")[2]
        return kind if kind in TERMS and all(text in TERMS[kind] for text in self.values) else None


class Variant(NamedTuple):
    name: str
    family: str
    axes: Mapping[str, str]  # in axis order, without those that its values drop
    target: str
    optimize: str
    grid: Grid | None
    location: Location
    template: Located
    stage: str
    defines: tuple[Define, ...] = ()  # of its include entry; `Family.defines_of` gives them all


class Hole(NamedTuple):
    """A combination that is no variant, and the rule that says so."""

    axes: Mapping[str, str]
    rule: Located


@dataclass(frozen=True)
class Family:
    name: str
    location: Location
    root: Path  # the folder that its own template and C files lie under
    axes: Mapping[str, Axis]
    params: Mapping[str, Any] = field(default_factory=dict)
    defines: tuple[Define, ...] = ()  # the project's, then its own
    c_files: tuple[Located, ...] = ()
    variants: tuple[Variant, ...] = ()
    unfiltered: tuple[Variant, ...] = field(default=(), compare=False, repr=False)  # `variants`, before any filter
    holes: tuple[Hole, ...] = ()
    prelude: tuple[Located, ...] = ()
    include_paths: tuple[Path, ...] = ()  # searched before the project's
    templates: tuple[Located, ...] = ()  # of all its variants, whatever a filter has left of them
    inherited_roots: Mapping[str, Path] = field(default_factory=dict)  # by the variant file that it extends
    node: document.Mapping = field(default_factory=lambda: document.EMPTY, compare=False, repr=False)  # as merged
    fusion: Fusion | None = None  # its formulas
    code: Code | None = None  # its blocks, its plan and the strategies that it uses
    operation: Operation | None = None  # with a signature

    def root_of(self, location: Location) -> Path:
        """The folder in which a path that was typed there is looked for first."""
        return self.inherited_roots.get(location.file, self.root)

    def defines_of(self, variant: Variant) -> list[Define]:
        """In the order in which they override each other."""
        of_values = (define for axis, text in variant.axes.items() for define in self.axes[axis].values[text].defines)
        return [*self.defines, *of_values, *variant.defines]

    def axis_values(self) -> dict[str, list[str]]:
        return {name: list(axis.values) for name, axis in self.axes.items()}

    def params_of(self, axes: Mapping[str, str]) -> dict[str, Any]:
        params = dict(self.params)
        for axis, text in axes.items():
            params.update(self.axes[axis].values[text].params)
        return params
