"""Runs a Windows Python under Wine, with this checkout installed. With no arguments it runs the portable tests.

Usage: python scripts/wine/run.py [ARGUMENTS FOR python.exe]   # such as: -m vkgen build --check

It needs Debian on x86-64, and unpacks about 1.5 GB into vkgen's toolchain folder. The compiler's DLLs are stand-ins
with the names and exports of the real ones, which call the pinned Linux libraries.
"""

import asyncio
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import rattler

from vkgen.compiler import toolchain
from vkgen.project.folders import toolchain_folder

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = toolchain_folder() / "wine"
PYTHON = WORK / "python"
TEST_PACKAGES = "colorama", "hypothesis", "jsonschema", "pytest", "pytest-timeout"
DLLS = {"shaderc.dll": "libshaderc.so", "SPIRV-Tools-shared.dll": "libSPIRV-Tools-shared.so"}


def wine_root() -> Path:
    unpack = runpy.run_path(str(HERE.parent / "debian_packages.py"))["unpack"]
    return unpack("wine64", "wine", "libwine", "libz-mingw-w64")


def wine(*arguments: str | Path) -> subprocess.Popen[str]:
    """Python cannot use Linux's own standard streams there, so they are pipes."""
    root = wine_root()
    libraries = root / "usr/lib/x86_64-linux-gnu"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("VKGEN_")} | {
        "WINEPREFIX": str(WORK / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "LD_LIBRARY_PATH": f"{toolchain.install('compiler') / 'lib'}:{libraries}",
        "LD_PRELOAD": str(WORK / "preload.so"),
        "VKGEN_TOOLCHAIN_DIR": windows_path(WORK / "toolchain"),
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [root / "usr/lib/wine/wine64", *arguments]
    return subprocess.Popen(command, cwd=ROOT, env=environment, text=True, errors="replace", **pipes)


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def build_dll(source: str, dll: Path, *flags: str) -> None:
    dll.parent.mkdir(parents=True, exist_ok=True)
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-shared", "-O1"]
    subprocess.run([*compiler, HERE / source, "-o", dll, *flags], check=True)


def install_wine() -> None:
    """Debian's Wine expects to lie in /usr."""
    usr = wine_root() / "usr"
    shutil.copy(usr / "lib/wine/wineserver64", usr / "lib/wine/wineserver")
    shutil.copy(usr / "x86_64-w64-mingw32/lib/zlib1.dll", usr / "lib/x86_64-linux-gnu/wine/x86_64-windows")
    subprocess.run(["cc", "-shared", "-fPIC", HERE / "preload.c", "-o", WORK / "preload.so"], check=True)
    wine("winecfg", "-v", "win10").communicate()


def install_python() -> None:
    async def install() -> None:
        # Python 3.12 and later crash in Wine 8.
        records = await rattler.solve(["conda-forge"], ["python 3.11.*"], platforms=["win-64", "noarch"])
        await rattler.install(records, PYTHON, platform=rattler.Subdir("win-64"), show_progress=False)

    asyncio.run(install())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", PYTHON / "Lib/site-packages"]
    wheels = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:"]
    subprocess.run([*pip, *wheels, *project["dependencies"], *TEST_PACKAGES], check=True)
    build_dll("bcryptprimitives.c", PYTHON / "bcryptprimitives.dll", "-ladvapi32")


def install_compiler() -> None:
    ask = "from vkgen.compiler import toolchain; print(toolchain._prefix('compiler').name)"
    prefix = WORK / "toolchain" / wine(PYTHON / "python.exe", "-c", ask).communicate()[0].strip()
    for dll, name in DLLS.items():
        library = toolchain.install("compiler") / "lib" / name
        symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
        functions = "".join(f"FORWARD({name})" for name in re.findall(r" T ((?:shaderc_|spv)\w+)", symbols))
        build_dll("bridge.c", prefix / "Library/bin" / dll, f'-DLIBRARY="{library}"', f"-DFUNCTIONS={functions}")
    (prefix / "conda-meta").mkdir(exist_ok=True)


def main(arguments: list[str]) -> int:
    ready = WORK / f"ready-{toolchain.install('compiler').name}"
    if not ready.exists():
        install_python()
        install_wine()
        install_compiler()
        ready.touch()
    (PYTHON / "Lib/site-packages/vkgen.pth").write_text(windows_path(ROOT), encoding="utf-8")
    with wine(PYTHON / "python.exe", *(arguments or ["-m", "pytest", "@tests/portable.txt"])) as process:
        sys.stdout.writelines(process.stdout)
    return process.returncode


if __name__ == "__main__":
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # rattler can crash the interpreter as it exits
