"""Keeps a family's GLSL in the cache, for as long as the files that it came from are unchanged."""

from collections.abc import Callable

from vkgen.caching.store import Cache, code_key, make_key
from vkgen.project.inputs import Inputs
from vkgen.render.model import Source


def remembered(
    cache: Cache, description: str, inputs: Inputs, render: Callable[[Inputs], list[Source]]
) -> list[Source]:
    """`description` must hold all that `render` depends on, other than the files it reads through its argument."""
    key = make_key("sources", code_key(), description)
    fingerprints, sources = cache.load(key) or ({}, None)
    if sources is None or not inputs.confirm(fingerprints):
        own_inputs = inputs.branch()
        sources = render(own_inputs)
        cache.save(key, (own_inputs.fingerprints, sources))
    return list(sources)
