"""Where a variant's SPIR-V comes from: an output folder, or else the GLSL that was committed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.model import CompileError, Options
from vkgen.compiler.pool import Pool
from vkgen.review.diff.snapshot import INCLUDE_FOLDER, Built, Snapshot


def from_folder(out: Path, variants: Sequence[Built]) -> dict[str, bytes]:
    """By name, those that are there with the manifest's digest."""
    paths = ((each, out / "spirv" / f"{each.name}.spv") for each in variants)
    found = ((each, path.read_bytes()) for each, path in paths if path.is_file())
    return {each.name: spirv for each, spirv in found if _is_of(each, spirv)}


def from_glsl(snapshot: Snapshot, variants: Sequence[Built], setup: Setup) -> dict[str, bytes]:
    """Those that compile to the manifest's digest. A revision's templates may no longer give them: the shipped library
    that they include is today's."""
    texts = {path: text for path, text in snapshot.texts.items() if path.startswith(INCLUDE_FOLDER)}
    includes = {path.removeprefix(INCLUDE_FOLDER): (text, make_key(text)) for path, text in texts.items()}
    with Pool(setup.compiler, setup.cache, setup.jobs) as pool:
        keys = []
        for each in variants:
            options = Options(each.stage, each.target, each.optimize, setup.debug)
            keys.append(pool.submit(each.glsl, snapshot.texts[each.glsl], includes, options))
        for _ in pool.drain(wait=True):
            setup.progress(len(keys) - pool.pending, len(keys))
    return {
        each.name: outcome.module.spirv
        for each, outcome in zip(variants, map(pool.outcome, keys), strict=True)
        if not isinstance(outcome, CompileError) and _is_of(each, outcome.module.spirv)
    }


def _is_of(variant: Built, spirv: bytes) -> bool:
    return hashlib.sha256(spirv).hexdigest() == variant.sha256
