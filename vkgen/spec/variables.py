"""Axis values and parameters, as templates and rules see them."""

import re
from collections.abc import Mapping
from typing import Any, cast

from vkgen.errors import Location
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import TERMS
from vkgen.spec.model import Family

_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,30}")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}


class _Number(int):
    """An axis value such as `4`: a number that also equals its text."""

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


class _Negative(str):
    """`no` or `off`. It is text, which a condition would take as true."""

    def __bool__(self) -> bool:
        raise ValueError(f"'{self}' is text, not a boolean: compare it (== \"{self}\"), or write false in the YAML")


class TypedText(str):
    """A parameter that knows where it was typed, for errors inside its text."""

    location: Location

    @classmethod
    def of(cls, node: Scalar) -> "TypedText":
        text = cls(node.text)
        text.location = node.location
        return text


def _fresh(value: Any) -> Any:
    """A copy, so that a template that changes a list cannot reach the next variant."""
    if isinstance(value, list):
        return [_fresh(item) for item in value]
    if isinstance(value, dict):
        return {key: _fresh(item) for key, item in value.items()}
    return _Negative(value) if isinstance(value, str) and value.lower() in ("no", "off") else value


def _axis_variable(kind: str, text: str) -> Any:
    if kind in TERMS and text in TERMS[kind]:
        return TERMS[kind][text]
    return _Number(text) if _DECIMAL.fullmatch(text) else _BOOLEANS[text] if text in _BOOLEANS else _fresh(text)


class Variables:
    def __init__(self, family: Family) -> None:
        self._family = family
        self._values = {}
        self._formulas: dict[tuple[str, str], TypedText] = {}
        for name, axis in family.axes.items():
            kind = axis.kind or name  # a dtype keeps its facts beside the project's own values
            self._values[name] = {text: _axis_variable(kind, text) for text in axis.values}
            for text, value in axis.values.items():
                if value.node and isinstance(value.params.get("formula"), str):
                    self._formulas[name, text] = TypedText.of(cast(Scalar, value.node.entries["formula"]))

    def of(self, axes: Mapping[str, str]) -> dict[str, Any]:
        values = {axis: self._values[axis][text] for axis, text in axes.items()}
        params = _fresh(self._family.params_of(axes))
        for item in self._formulas.keys() & axes.items():
            params["formula"] = self._formulas[item]
        return {"family": self._family.name, "axes": values, **params, **values}
