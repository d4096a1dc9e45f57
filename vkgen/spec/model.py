"""A project's families and variants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.errors import Location
from vkgen.spec.dtypes import TERMS
from vkgen.spec.grid import Grid

LINT_RULES = ("push-constants", "shared-memory", "workgroup-size", "bindings", "barrier", "vector-index", "if-name")


class Located(NamedTuple):
    """Text from a YAML file, with the place where it was typed."""

    text: str
    location: Location


@dataclass(frozen=True)
class Choices:
    """What a family or an axis value may set. None leaves the choice to the next in line."""

    target: str | None = None
    optimize: str | None = None
    grid: Grid | None = None


@dataclass(frozen=True)
class AxisValue:
    text: str
    location: Location
    params: Mapping[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    choices: Choices = Choices()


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


class Hole(NamedTuple):
    """A combination that is no variant, and the rule that says so."""

    axes: Mapping[str, str]
    rule: Located


@dataclass(frozen=True)
class Family:
    name: str
    location: Location
    root: Path  # the folder that its template and C files lie under
    template: Located
    stage: str
    axes: Mapping[str, Axis]
    params: Mapping[str, Any] = field(default_factory=dict)
    defines: Mapping[str, Located] = field(default_factory=dict)
    c_files: tuple[Located, ...] = ()
    variants: tuple[Variant, ...] = ()
    holes: tuple[Hole, ...] = ()
    ignored_rules: tuple[str, ...] = ()  # of LINT_RULES

    def axis_values(self) -> dict[str, list[str]]:
        return {name: list(axis.values) for name, axis in self.axes.items()}

    def params_of(self, axes: Mapping[str, str]) -> dict[str, Any]:
        params = dict(self.params)
        for axis, text in axes.items():
            params.update(self.axes[axis].values[text].params)
        return params
