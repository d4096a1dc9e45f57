import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from filelock import FileLock

from vkgen import device
from vkgen.compiler import toolchain
from vkgen.project.folders import cache_folder

REPOSITORY = Path(__file__).resolve().parent.parent


def pytest_configure():
    # Each would change what the commands under test do or print.
    for name in ("GITHUB_ACTIONS", "VKGEN_COMPILER", "VKGEN_JOBS", "FORCE_COLOR"):
        os.environ.pop(name, None)
    # Or each of a thousand commands would compile vkgen's source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # NumPy's threads spin as it loads, on cores that other tests need.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A shell's background job ignores SIGINT, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def run_vkgen(*args, cwd=None, env=None, status=0, **popen_options):
    """Runs the command line as a user would. `status=None` accepts any exit status."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "vkgen", *map(str, args)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        **popen_options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


class Project:
    """A project folder and its compile cache. A second worker would take longer to start than these builds take."""

    def __init__(self, root, cache):
        self.root, self.cache, self.out = root, cache, root / "out"
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Text is dedented; bytes are written as they are."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text
        (self.root / name).write_bytes(text.replace(old, new).encode())

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def run(self, *args, env=None, **options):
        env = {"VKGEN_CACHE_DIR": self.cache, "VKGEN_JOBS": 1, **(env or {})}
        return run_vkgen(*args, cwd=self.root, env=env, **options)

    def build(self, *args, **options):
        return self.run("build", *args, **options)

    def errors(self, *args, **options):
        """What a build that must fail prints."""
        return self.build(*args, status=1, **options).stderr

    def manifest(self, out="out"):
        return json.loads(self.read(f"{out}/manifest.json"))

    def snapshot(self, folder="out"):
        """Every file's content, but for the writer's own bookkeeping."""
        top = self.root / folder
        files = (path for path in top.rglob("*") if path.is_file() and ".vkgen" not in path.parts)
        return {path.relative_to(top).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="session")
def vkgen():
    return run_vkgen


@pytest.fixture
def project(tmp_path, request):
    """Tests of kernels share the usual cache, which also keeps their compiled C. The others start with an empty one."""
    is_of_kernels = request.path.parent.name in ("consumers", "device", "kernels")
    return Project(tmp_path / "project", cache_folder() if is_of_kernels else tmp_path / "cache")


@pytest.fixture
def new_project(tmp_path):
    """For tests that need a second project, with a cache of its own."""
    return lambda name: Project(tmp_path / name, tmp_path / f"{name}-cache")


@pytest.fixture(scope="session")
def compiler_prefix():
    """The pinned compiler's installation, with bin/glslc and lib/libshaderc.so."""
    return toolchain.install("compiler")


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a temporary folder that all workers share, and that the first to ask for it has filled."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def folder(name, fill):
        with FileLock(shared / f"{name}.lock"):
            if not (done := shared / f"{name}.done").exists():
                (shared / name).mkdir(exist_ok=True)
                fill(shared / name)
                done.touch()
        return shared / name

    return folder


@pytest.fixture(scope="session")
def library_out(made_once):
    """The shipped library. Its C is compiled into the cache here, or each worker would do that."""
    from vkgen.device.native.library import Library

    def build(folder):
        run_vkgen("build", "--out", folder / "out", cwd=REPOSITORY)
        library = Library(folder / "out")
        library.parts.compile(library.ops)

    return made_once("shipped", build) / "out"


@pytest.fixture(scope="session")
def library_modules(made_once, library_out):
    """The object files of the library's SPIR-V arrays, which take most of the time of compiling its C."""
    command = ["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", *library_out.glob("c/*_spirv_*.c")]
    return list(made_once("modules", lambda folder: subprocess.run(command, cwd=folder, check=True)).iterdir())


@pytest.fixture(scope="session")
def vkgen_program():
    """The installed `vkgen`. The `cmake` and `ninja` of the dev extra lie beside it."""
    return Path(sys.executable).with_name("vkgen")


@pytest.fixture(scope="session")
def gpu(library_out):
    with device.Runner(library_out, device="lavapipe") as runner:
        yield runner


@pytest.fixture(scope="session")
def minimal_gpu(library_out):
    with device.Runner(library_out, device="lavapipe", minimal=True) as runner:
        yield runner


@pytest.fixture(scope="session")
def draw(gpu):
    """Makes calls of a shipped family. `layout` is "buffer", or a texture's packing."""

    from vkgen.device.checks.suites import Suite  # it opens a Vulkan loader

    def make(family, layout="buffer", dtype="f32", **axes):
        where = {"storage": "buffer"} if layout == "buffer" else {"storage": "texture3d", "packing": layout}
        return Suite(family, tuple({**axes, "dtype": dtype, **where}.items())).draw(gpu.planner)

    make.library = gpu.library
    return make
