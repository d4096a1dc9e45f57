"""The check of every family that has a formula: the functions of a check file."""

from vkgen.device.checks.formulas.calls import cases, random_case, sliceable, untuned, workload
from vkgen.device.checks.formulas.data import values
from vkgen.device.checks.formulas.meaning import most_checked, reference

__all__ = ["cases", "most_checked", "random_case", "reference", "sliceable", "untuned", "values", "workload"]
