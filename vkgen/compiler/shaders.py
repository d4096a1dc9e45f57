"""Renders families and compiles their variants, the one overlapping the other."""

from collections.abc import Sequence
from typing import NamedTuple

from vkgen.compiler.choice import Setup
from vkgen.compiler.messages import Messages
from vkgen.compiler.model import CompileError, Module, Options
from vkgen.compiler.pool import Pool
from vkgen.errors import Report
from vkgen.render.model import FrontEnd, Source
from vkgen.spec.model import Family, Variant
from vkgen.spec.tally import Tally


class Shader(NamedTuple):
    variant: Variant
    source: Source
    module: Module


class Shaders(NamedTuple):
    shaders: list[Shader]  # in the families' order, without those that failed
    compiled: int  # the rest came from the cache


def compile_families(front: FrontEnd, families: Sequence[Family], setup: Setup, report: Report) -> Shaders:
    total = sum(len(family.variants) for family in families)
    submitted: list[tuple[Family, Variant, Source, str]] = []
    with Pool(setup.compiler, setup.cache, setup.jobs) as pool:

        def take_results(wait: bool) -> None:
            for _ in pool.drain(wait):
                setup.progress(len(submitted) - pool.pending, total)

        for family in families:
            sources: list[Source] = []
            with report.collect():
                sources = front.render(family) if family.variants else []
            for variant, source in zip(family.variants, sources, strict=False):
                path, text, includes, search = source
                options = Options(variant.stage, variant.target, variant.optimize, setup.debug, setup.lenient, search)
                submitted.append((family, variant, source, pool.submit(path, text, includes, options)))
            take_results(wait=False)
        take_results(wait=True)

    shaders, tally = [], Tally(families)
    for family, variant, source, key in submitted:
        outcome = pool.outcome(key)
        messages = Messages(front, family, variant, source, setup.compiler.description)
        if isinstance(outcome, CompileError):
            tally.add(variant, messages.of_failure(outcome))
        else:
            logged = messages.of_log(outcome.warnings)
            tally.add(variant, (each._replace(severity="error") for each in logged) if setup.werror else logged)
            tally.add(variant, (messages.of_caveat(*each) for each in outcome.module.caveats))
            shaders.append(Shader(variant, source, outcome.module))
    report.add(*tally.diagnostics())
    return Shaders(shaders, pool.compiled)
