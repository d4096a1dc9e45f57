"""Builds the pipelines of a folder's variants, and keeps what each costs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.device.errors import DeviceError
from vkgen.device.stats.cost import Cost, Statistics
from vkgen.device.stats.driver import Driver
from vkgen.device.stats.library import lacking, named, shader_of, unfit_defaults
from vkgen.device.vulkan.shaders import Specialization
from vkgen.review.diff.snapshot import Built

Progress = Callable[[int, int], None]


class Wanted(NamedTuple):
    variant: Built
    specs: list[Specialization]  # one that is empty stands for the defaults


class Pipeline(NamedTuple):
    constants: Mapping[str, int | float]
    cost: Cost
    statistics: Statistics


class Measured(NamedTuple):
    variant: Built
    pipelines: list[Pipeline]  # worst first
    failure: str | None  # of the first pipeline that could not be built

    @property
    def cost(self) -> Cost:
        return self.pipelines[0].cost


class Selection(NamedTuple):
    wanted: list[Wanted]
    skipped: dict[str, str]  # each variant's reason


def specialize(out: Path, variants: Sequence[Built], driver: Driver, seed: int | None, more: int = 0) -> Selection:
    """With no seed, no planner is asked and no code of `out` runs."""
    device, skipped = driver.capabilities, {}
    for each in variants:
        if each.stage != "comp":
            skipped[each.name] = "it is no compute shader"
        elif missing := lacking(each, device):
            skipped[each.name] = f"the device lacks {', '.join(missing)}"
    usable = [each for each in variants if each.name not in skipped]
    specs: Mapping[str, set[Specialization]] = {}
    if seed is not None:
        from vkgen.device.stats.planned import planned

        specs = planned(out, usable, device, seed, more)
    for each in (each for each in usable if not specs.get(each.name)):
        if excess := unfit_defaults(each, device):
            skipped[each.name] = f"at its defaults {excess}"
        elif each.name in specs and "cooperativeMatrix" in each.needs.features:
            skipped[each.name] = "no plan gives it a matrix shape that the device has"
    wanted = [Wanted(each, sorted(specs.get(each.name) or [()])) for each in usable if each.name not in skipped]
    return Selection(wanted, skipped)


def measure(
    wanted: Sequence[Wanted], modules: Mapping[str, bytes], driver: Driver, progress: Progress
) -> list[Measured]:
    shaders = [shader_of(each.variant, modules[each.variant.name]) for each in wanted]
    outcomes = driver.statistics(
        [(shader, s) for shader, each in zip(shaders, wanted, strict=True) for s in each.specs]
    )
    measured = []
    for variant, specs in wanted:
        pipelines, failures = [], []
        for spec in specs:
            outcome, constants = next(outcomes), named(variant, spec)
            if isinstance(outcome, DeviceError):
                failures.append(f"{outcome}, at {spell_constants(constants)}")
            else:
                declared = variant.interface.shared_memory_at({n: int.from_bytes(v, "little") for n, v in spec})
                cost = Cost.of({"shared_memory": declared, **outcome})
                pipelines.append(Pipeline(constants, cost, outcome))
        pipelines.sort(key=lambda each: (each.cost.pressure, each.cost.length), reverse=True)
        measured.append(Measured(variant, pipelines, failures[0] if failures else None))
        progress(len(measured), len(wanted))
    return measured


def spell_constants(constants: Mapping[str, int | float]) -> str:
    return " ".join(f"{name}={value}" for name, value in constants.items()) or "the defaults"
