"""Keeps a family's GLSL in the cache, for as long as the files that it came from are unchanged."""

import marshal
from collections.abc import Callable

from vkgen.caching.store import Cache, code_key, make_key
from vkgen.project.inputs import Inputs
from vkgen.render.model import Include, Source


def forget(*readers: Inputs) -> None:
    """Marks what was made from these inputs as depending on more than files, so that no later run trusts it."""
    for inputs in readers:
        inputs.fingerprints[""] = "matches no file"


def remembered(
    cache: Cache, description: str, inputs: Inputs, render: Callable[[Inputs], list[Source]]
) -> list[Source]:
    """`description` must hold all that `render` depends on, other than the files it reads through its argument."""
    key = make_key("sources", code_key(), description)
    if entry := cache.get(key):
        fingerprints, include_sets, rows = marshal.loads(entry)
        if inputs.confirm(fingerprints):
            sets = [{name: Include(*include) for name, include in each} for each in include_sets]
            return [Source(path, text, sets[index]) for path, text, index in rows]
    own_inputs = inputs.branch()
    sources = render(own_inputs)
    # Variants share their sets of includes, by identity.
    distinct = {id(source.includes): source.includes for source in sources}
    indices = {identity: index for index, identity in enumerate(distinct)}
    include_sets = [[(name, tuple(include)) for name, include in each.items()] for each in distinct.values()]
    rows = [(source.path, source.text, indices[id(source.includes)]) for source in sources]
    cache.put(key, marshal.dumps((own_inputs.fingerprints, include_sets, rows), 4))
    return sources
