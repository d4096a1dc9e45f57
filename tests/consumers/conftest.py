import json
import os
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from vkgen.compiler import toolchain
from vkgen.device import drivers


def run_command(*command, env=None, **options):
    """Runs a command that must succeed, with this Python's scripts (vkgen, cmake, ninja, pytest) first on the path."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | (env or {})
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def run():
    return run_command


@pytest.fixture(scope="session")
def vulkan_prefix():
    """The pinned headers, loader, lavapipe and validation layer."""
    return toolchain.install("lavapipe")


@pytest.fixture(scope="session")
def validated_lavapipe(tmp_path_factory):
    """The environment in which a program finds the pinned loader, driver and layer."""
    return drivers.program_environment() | drivers.validation_environment(tmp_path_factory.mktemp("layer"))


@pytest.fixture(scope="session")
def like_moltenvk(vulkan_prefix, tmp_path_factory):
    """The environment in which the only driver is lavapipe, listed and described as MoltenVK is."""
    folder = tmp_path_factory.mktemp("portability")
    lavapipe = json.loads(Path(drivers.lavapipe_environment()["VK_DRIVER_FILES"]).read_bytes())["ICD"]
    run_command(
        os.environ.get("CC", "cc"), "-shared", "-fPIC", "-isystem", vulkan_prefix / "include",
        f'-DWRAPPED="{lavapipe["library_path"]}"', Path(__file__).with_name("portability_driver.c"),
        "-o", folder / "driver.so", "-ldl",
    )  # fmt: skip
    driver = lavapipe | {"library_path": str(folder / "driver.so"), "is_portability_driver": True}
    (folder / "driver.json").write_text(json.dumps({"file_format_version": "1.0.1", "ICD": driver}), encoding="utf-8")
    return dict.fromkeys(drivers.lavapipe_environment(), str(folder / "driver.json"))


@pytest.fixture(scope="session")
def sanitizers():
    return ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@pytest.fixture
def build_program(tmp_path):
    """Compiles a C file with all of an out/c/ into a program. Files that have objects in `made` are left out."""

    def build(source, c_folder, flags=(), link_flags=(), made=()):
        compiler = [os.environ.get("CC", "cc"), "-std=c99", "-I", c_folder]

        ready = {each.stem: each for each in made}

        def compile_one(file):
            if file.stem in ready:
                return ready[file.stem]
            own_flags = () if "_spirv" in file.name else flags  # they hold data alone
            run_command(*compiler, *own_flags, "-c", file, "-o", tmp_path / f"{file.stem}.o")
            return tmp_path / f"{file.stem}.o"

        with ThreadPoolExecutor(2) as pool:
            objects = list(pool.map(compile_one, [source, *c_folder.glob("*.c")]))
        run_command(*compiler, *flags, *objects, *link_flags, "-o", tmp_path / source.stem)
        return tmp_path / source.stem

    return build
