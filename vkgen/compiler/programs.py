"""Compiles and validates with glslc and spirv-val, one process per call, for installations without the libraries."""

import functools
import os
import posixpath
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vkgen.compiler.model import CompileError, CompileJob
from vkgen.render import glsl

_LEVELS = {"none": "-O0", "size": "-Os", "performance": "-O"}
_FEATURE_FLAGS = {
    "maintenance8": "--allow-offset-texture-operand",
    "maintenance9": "--allow-vulkan-32-bit-bitwise",
    "scalarBlockLayout": "--scalar-block-layout",
    "uniformBufferStandardLayout": "--uniform-buffer-standard-layout",
    "workgroupMemoryExplicitLayoutScalarBlockLayout": "--workgroup-scalar-block-layout",
}


def _refuse_outside_includes(job: CompileJob, sources: Path) -> None:
    """glslc opens files itself, and so would follow an #include that is spelled too oddly for vkgen to have seen."""
    for path, text in {**job.includes, job.path: job.text}.items():
        for name in glsl.conceivable_headers(text):
            targets = [sources / folder / name for folder in (posixpath.dirname(path), *job.options.search)]
            if any(os.path.isfile(each) and not each.resolve().is_relative_to(sources) for each in targets):
                raise CompileError(
                    "compile", f"{path}: error: with glslc, each #include must name a file of the project"
                )


class Glslc:
    def __init__(self, path: str) -> None:
        self._path = path

    def compile(self, job: CompileJob, optimize: str) -> tuple[bytes, str]:
        """The SPIR-V and the warnings."""
        return self._run(job, _LEVELS[optimize], "compile" if optimize == "none" else "optimize")

    def preprocess(self, job: CompileJob) -> str:
        return glsl.decode(self._run(job, "-E", "compile")[0]).replace("\r\n", "\n")

    def _run(self, job: CompileJob, flag: str, step: str) -> tuple[bytes, str]:
        with tempfile.TemporaryDirectory(prefix="vkgen-") as folder:
            # The compiler sees the job's files alone, under the names that messages are mapped back from.
            sources, output = Path(folder, "sources"), Path(folder, "module.spv")
            for name, text in {**job.includes, job.path: job.text}.items():
                (sources / name).parent.mkdir(parents=True, exist_ok=True)
                (sources / name).write_bytes(glsl.encode(text))
            _refuse_outside_includes(job, sources.resolve())
            options = job.options
            flags = [f"-fshader-stage={options.stage}", f"--target-env={options.target}", flag]
            flags += [part for folder in options.search for part in ("-I", folder)]
            command = [self._path, *flags, *["-g"] * options.debug, job.path, "-o", str(output)]
            done = subprocess.run(command, cwd=sources, stdin=subprocess.DEVNULL, capture_output=True)
            log = done.stderr.decode(errors="replace")
            if done.returncode == 1 and log.strip():
                raise CompileError(step, log)
            if done.returncode:
                raise CompileError("crash", f"it ended with status {done.returncode}. {log}")
            if not output.is_file():
                raise CompileError("crash", f"it wrote nothing. {log}")
            return output.read_bytes(), log


class SpirvVal:
    def __init__(self, path: str) -> None:
        self._path = path

    @functools.cached_property
    def _help(self) -> str:
        """An older validator lacks some flags."""
        return subprocess.run([self._path, "--help"], capture_output=True, encoding="utf-8", errors="replace").stdout

    def validate(self, spirv: bytes, target: str, features: Sequence[str], with_names: bool = True) -> str | None:
        """The validator's complaint, if it has one. It always has names."""
        flags = [_FEATURE_FLAGS[name] for name in features if _FEATURE_FLAGS[name] in self._help]
        command = [self._path, "--target-env", target, *flags, "-"]
        done = subprocess.run(command, input=spirv, capture_output=True)
        return done.stderr.decode(errors="replace") if done.returncode else None
