"""Renders families and compiles their variants, the one overlapping the other."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vkgen.caching.spool import Blob, Spool
from vkgen.compiler.choice import Setup
from vkgen.compiler.messages import Messages
from vkgen.compiler.model import CompileError, Options
from vkgen.compiler.pool import Outcome, Pool
from vkgen.compiler.processes import FEW_JOBS
from vkgen.errors import Report
from vkgen.render import glsl
from vkgen.render.model import FrontEnd, Include, Source
from vkgen.spec.model import Family, Variant
from vkgen.spec.tally import Tally
from vkgen.spirv.interface import Interface
from vkgen.spirv.requirements import Requirements


class SpooledSource(NamedTuple):
    path: str
    glsl: Blob
    includes: Mapping[str, Include]

    @property
    def text(self) -> str:
        return glsl.decode(self.glsl.read())


class SpooledModule(NamedTuple):
    spirv: Blob
    interface: Interface
    requirements: Requirements


class BuiltVariant(NamedTuple):
    variant: Variant
    source: SpooledSource
    module: SpooledModule


class BuiltVariants(NamedTuple):
    shaders: list[BuiltVariant]  # in the families' order, without those that failed
    compiled: int  # the rest came from the cache


def compile_families(front: FrontEnd, families: Sequence[Family], setup: Setup, report: Report) -> BuiltVariants:
    total = sum(len(family.variants) for family in families)
    results = _Results(front, families, setup)
    waiting: deque[tuple[Family, Variant, Source, str]] = deque()
    with Pool(setup.compiler, setup.cache, setup.jobs, setup.workers, total <= FEW_JOBS) as pool:

        def take_results() -> None:
            while waiting and pool.has_outcome(waiting[0][-1]):
                family, variant, source, key = waiting.popleft()
                results.add(family, variant, source, pool.outcome(key))

        def wait(until_done: bool) -> None:
            for _ in pool.drain(wait=until_done or pool.is_full):
                take_results()
                setup.progress(results.count + len(waiting) - pool.pending, total)
                if not (until_done or pool.is_full):
                    break
            take_results()

        for family in families:
            sources: list[Source] = []
            with report.collect():
                sources = front.render(family) if family.variants else []
            for variant, source in zip(family.variants, sources, strict=False):
                path, text, includes, search = source
                options = Options(variant.stage, variant.target, variant.optimize, setup.debug, setup.lenient, search)
                waiting.append((family, variant, source, pool.submit(path, text, includes, options)))
                wait(until_done=False)
        wait(until_done=True)
    report.add(*results.tally.diagnostics())
    return BuiltVariants(results.shaders, pool.compiled)


class _Results:
    def __init__(self, front: FrontEnd, families: Sequence[Family], setup: Setup) -> None:
        self._front, self._setup, self._spool = front, setup, Spool()
        self._includes: dict[tuple[tuple[str, Include], ...], Mapping[str, Include]] = {}
        self.shaders: list[BuiltVariant] = []
        self.tally = Tally(families)
        self.count = 0

    def add(self, family: Family, variant: Variant, source: Source, outcome: Outcome) -> None:
        self.count += 1
        messages = Messages(self._front, family, variant, source, self._setup.compiler.description)
        if isinstance(outcome, CompileError):
            self.tally.add(variant, messages.of_failure(outcome))
            return
        module, logged = outcome.module, messages.of_log(outcome.warnings)
        self.tally.add(variant, (each._replace(severity="error") for each in logged) if self._setup.werror else logged)
        self.tally.add(variant, (messages.of_caveat(*each) for each in module.caveats))
        includes = self._includes.setdefault(tuple(source.includes.items()), source.includes)  # one copy for all
        kept_source = SpooledSource(source.path, self._spool.keep(glsl.encode(source.text)), includes)
        kept_module = SpooledModule(self._spool.keep(module.spirv), module.interface, module.requirements)
        self.shaders.append(BuiltVariant(variant, kept_source, kept_module))
