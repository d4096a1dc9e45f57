"""Installs conda packages with py-rattler. A script, because rattler can crash the interpreter as it exits."""

import asyncio
import json
import os
import sys
from pathlib import Path

import rattler


def _pinned_record(channel: str, subdir: str, file_name: str, sha256: str) -> rattler.RepoDataRecord:
    name, version, build = file_name.removesuffix(".conda").rsplit("-", 2)
    package = rattler.PackageRecord(name, version, rattler.BuildString(build), 0, subdir, sha256=bytes.fromhex(sha256))
    base_url = rattler.Channel(channel).base_url.rstrip("/")
    return rattler.RepoDataRecord(package, file_name, f"{base_url}/{subdir}/{file_name}", base_url)


async def _install(
    channel: str, versions: dict[str, str], pins: dict[str, dict[str, str]], work: str, prefix: str
) -> None:
    subdir = str(rattler.Subdir.current())
    if subdir in pins:
        records = [_pinned_record(channel, subdir, *pin) for pin in pins[subdir].items()]
    else:
        records = await rattler.solve(
            [channel],
            [f"{name}=={version}" for name, version in versions.items()],
            gateway=rattler.Gateway(cache_dir=Path(work, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    await rattler.install(
        records,
        Path(work, "prefix"),
        cache_dir=Path(work, "packages"),
        alternative_target_prefix=prefix,
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(_install(**json.loads(sys.argv[1])))
    except Exception as error:  # rattler's errors share no base class
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        status = 1
    os._exit(status)
