"""Which GLSL extensions a compiler has."""

from vkgen.caching.store import Cache, make_key
from vkgen.compiler.choice import Compiler
from vkgen.compiler.model import CompileError, Options
from vkgen.compiler.pool import Pool


def has_extension(compiler: Compiler, cache: Cache, name: str) -> bool:
    key = make_key("has extension", compiler.identity, name)
    if not (answer := cache.get(key)):
        text = f"#version 460\n#extension {name} : require\nvoid main() {{}}\n"
        with Pool(compiler, cache, 1) as pool:
            job = pool.submit("probe.comp", text, {}, Options("comp", "vulkan1.1", "none", lenient=True))
            list(pool.drain(wait=True))
        outcome = pool.outcome(job)
        if isinstance(outcome, CompileError) and outcome.step != "compile":
            raise outcome
        # One that is for another stage or a later target fails too, but with other words.
        answer = b"no" if isinstance(outcome, CompileError) and "extension not supported" in outcome.log else b"yes"
        cache.put(key, answer)
    return answer == b"yes"
