"""Compiles and validates with glslc and spirv-val, one process per call, for installations without the libraries."""

import os
import posixpath
import re
import subprocess
import tempfile
from pathlib import Path

from vkgen.compiler.model import CompileError, Job

_LEVELS = {"none": "-O0", "size": "-Os", "performance": "-O"}
_LAYOUT_FLAGS = {
    None: [],
    "uniformBufferStandardLayout": ["--uniform-buffer-standard-layout"],
    "scalarBlockLayout": ["--scalar-block-layout"],
}
# Every place that could be an #include to the compiler, inside comments too.
_MAYBE_INCLUDE = re.compile(r'include(?=[ \t]*(?:/\*|"([^"\n]*)"|<([^>\n]*)>))')


def _refuse_outside_includes(job: Job, sources: Path) -> None:
    """glslc opens files itself, and so would follow an #include that is spelled too oddly for vkgen to have seen."""
    for path, text in {**job.includes, job.path: job.text}.items():
        for match in _MAYBE_INCLUDE.finditer(text.replace("\\\n", "")):
            name = match[1] or match[2]
            folders = posixpath.dirname(path), *job.options.search
            targets = [sources / folder / (name or "") for folder in folders]
            if not name or any(os.path.isfile(each) and not each.resolve().is_relative_to(sources) for each in targets):
                raise CompileError(
                    "compile", f"{path}: error: with glslc, each #include must plainly name a file of the project"
                )


class Glslc:
    def __init__(self, path: str) -> None:
        self._path = path

    def compile(self, job: Job, optimize: str) -> tuple[bytes, str]:
        """The SPIR-V and the warnings."""
        with tempfile.TemporaryDirectory(prefix="vkgen-") as folder:
            # The compiler sees the job's files alone, under the names that messages are mapped back from.
            sources, output = Path(folder, "sources"), Path(folder, "module.spv")
            for name, text in {**job.includes, job.path: job.text}.items():
                (sources / name).parent.mkdir(parents=True, exist_ok=True)
                (sources / name).write_bytes(text.encode())
            _refuse_outside_includes(job, sources.resolve())
            options = job.options
            flags = [f"-fshader-stage={options.stage}", f"--target-env={options.target}", _LEVELS[optimize]]
            flags += [part for folder in options.search for part in ("-I", folder)]
            command = [self._path, *flags, *["-g"] * options.debug, job.path, "-o", str(output)]
            done = subprocess.run(command, cwd=sources, stdin=subprocess.DEVNULL, capture_output=True)
            log = done.stderr.decode(errors="replace")
            if done.returncode == 1 and log.strip():
                raise CompileError("compile" if optimize == "none" else "optimize", log)
            if done.returncode:
                raise CompileError("crash", f"it ended with status {done.returncode}. {log}")
            if not output.is_file():
                raise CompileError("crash", f"it wrote nothing. {log}")
            return output.read_bytes(), log


class SpirvVal:
    def __init__(self, path: str) -> None:
        self._path = path

    def validate(self, spirv: bytes, target: str, layout_feature: str | None) -> str | None:
        """The validator's complaint, if it has one."""
        command = [self._path, "--target-env", target, *_LAYOUT_FLAGS[layout_feature], "-"]
        done = subprocess.run(command, input=spirv, capture_output=True)
        return done.stderr.decode(errors="replace") if done.returncode else None
