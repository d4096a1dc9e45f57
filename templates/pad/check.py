import numpy as np

from vkgen.device.checks import any_bits, special


def reference(x, before, after, value):
    pairs = list(zip(before, after, strict=True))
    kept = x[
        tuple(slice(max(0, -start), size + min(0, end)) for (start, end), size in zip(pairs, x.shape, strict=True))
    ]
    constant = np.float32(value) if x.dtype.kind == "f" else int(value)
    return np.pad(kept, np.maximum(pairs, 0), constant_values=constant) if pairs else x


def values(call, name, count, random, special):
    return any_bits(call.tensors[name], count, random, special)


def cases(draw):
    yield draw.dense(x=draw.ALIGNED, before=(0, 4, 4, 8), after=(1, 0, 4, 16), value=draw.scale())
    yield special(draw.dense(x=draw.ODD, before=(1, 1, 2, 3), after=(0, 2, 1, 0), value=draw.scale()))
    yield draw.dense(x=draw.ODD, before=(0, -4, -4, 4), after=(-1, 5, 3, -2), value=draw.scale())
    yield draw.dense(x=draw.ALIGNED, before=(0, 1, 0, 0), after=0)
    yield draw.dense(x=draw.EMPTY, before=1, after=2, value=draw.scale())
    yield draw.dense(x=(), before=0, after=0)
    if draw.is_buffer:
        yield draw.views(x=draw.RANK_6, before=1, after=-1)


def random_case(draw):
    shape = draw.shape()
    before, after = ([draw.one_of(0, 0, 0, 1, 4, -(size // 2)) for size in shape] for _ in range(2))
    return draw.mixed(x=shape, before=before, after=after, value=draw.scale())


def workload(draw, x, **given):
    """By default, one element around the last two dims."""
    ring = [int(dim >= len(x) - 2) for dim in range(len(x))]
    return draw.dense(x=x, **{"before": ring, "after": ring, **given})


def untuned(draw, count):
    shape = draw.awkward_shape(count)
    before, after = ([draw.margin(size) for size in shape] for _ in range(2))
    return draw.dense(x=shape, before=before, after=after)


def sliceable(call):
    counts = zip(call.args["before"], call.args["after"], strict=True)
    labels = [None if any(pair) else dim for dim, pair in enumerate(counts)]
    return {"x": labels, "out": labels}
