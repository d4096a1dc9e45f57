"""Compiles one shader and runs the rules on it. This runs in a compiler's worker, and only findings leave it."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from vkgen.compiler.model import CompileError, CompileJob
from vkgen.render import glsl
from vkgen.review.lint.code_rules import check_code
from vkgen.review.lint.declarations import Declared, find_declaration
from vkgen.review.lint.finding import Finding
from vkgen.review.lint.limits import Excess, Limits, Specialization, check_limits, given_constants
from vkgen.review.lint.preprocessor import Preprocessor
from vkgen.spirv.constants import Constants
from vkgen.spirv.grammar import Decoration, StorageClass
from vkgen.spirv.layout import Layouts
from vkgen.spirv.reader import Binary, SpirvError, malformed_as_error
from vkgen.spirv.reflect import reflect

_TWO_DEFAULTS_ADVICE = (
    "a pipeline that does not set it gets both; add a default such as `local_size_x = 64`, "
    "or list it under `lint: constants` if the runtime always sets it"
)


class _Compiler(Protocol):
    def compile(self, job: CompileJob, optimize: str) -> tuple[bytes, str]: ...


class Examined(NamedTuple):
    findings: list[Finding]
    constants: list[str]  # which of those that the project sets this shader has


class Examination(NamedTuple):
    limits: Limits
    ways: Sequence[Specialization]

    def run(self, compiler: _Compiler, job: CompileJob) -> Examined:
        try:
            with malformed_as_error():
                return self._examine(compiler, job)
        except SpirvError as error:
            raise CompileError("reflect", str(error)) from None

    def _examine(self, compiler: _Compiler, job: CompileJob) -> Examined:
        # Lines are wanted as they lie in the files, whatever a `#line` says.
        includes = {name: _unnumbered(text) for name, text in job.includes.items()}
        unnumbered = job._replace(text=_unnumbered(job.text), includes=includes)
        binary = Binary(compiler.compile(unnumbered, "none")[0])
        interface, preprocessor = reflect(binary), Preprocessor(job)
        findings = list(preprocessor.findings)
        if check_code(binary, interface):  # seldom, so only then is it worth reading a module with its lines
            with_lines = unnumbered._replace(options=job.options._replace(debug=True))
            findings += check_code(Binary(compiler.compile(with_lines, "none")[0]), interface)
        given = [given_constants(interface, way) for way in self.ways]
        excesses = [*check_limits(interface, job.options.stage, self.limits, self.ways, _largest_shared(binary))]
        excesses += _two_defaults(binary, {spec_id for each in given for spec_id in each})
        for rule, subject, amount, message, declared in excesses:
            place = find_declaration(preprocessor, declared) or (job.path, 1)
            advice = _TWO_DEFAULTS_ADVICE if rule == "two-defaults" else ""
            findings.append(Finding(rule, message, place, advice, subject=subject, amount=amount))
        return Examined(findings, sorted({name for each in given for name, _ in each.values()}))


@functools.lru_cache(maxsize=32)  # variants share their includes
def _unnumbered(text: str) -> str:
    return glsl.without_directives(text, "line") if "line" in text or "\\\n" in text else text


def _largest_shared(binary: Binary) -> str:
    layouts, variables = Layouts(binary, Constants(binary)), binary.variables_in(StorageClass.Workgroup)
    return binary.name(max(variables, key=lambda each: int(layouts.shared_size(variables[each])), default=0))


def _two_defaults(binary: Binary, always_set: set[int]) -> Iterator[Excess]:
    by_id: dict[int, list[int]] = {}
    for constant in binary.constants:
        if (spec_id := binary.decoration(constant, Decoration.SpecId)) is not None and spec_id not in always_set:
            by_id.setdefault(spec_id, []).append(constant)
    value = Constants(binary).value
    for spec_id, constants in by_id.items():
        first, *others = sorted(constants, key=lambda each: not binary.name(each))
        # By their bits, as a pipeline would set them.
        if other := next((each for each in others if binary.constants[each][::2] != binary.constants[first][::2]), 0):
            one, another = (f"{value(each)} for {binary.name(each) or 'the local size'}" for each in (first, other))
            message = f"the specialization constant {spec_id} has two defaults: {one}, and {another}"
            yield Excess("two-defaults", str(spec_id), 0, message, Declared(("constant_id",), binary.name(first)))
