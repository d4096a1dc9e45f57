from dataclasses import replace

from vkgen.device.checks import any_bits, special


def reference(a, dims):
    return a.transpose(dims)


def values(call, name, count, random, special):
    return any_bits(call.tensors[name], count, random, special)


def cases(draw):
    calls = [
        draw.dense(a=draw.ALIGNED, dims=(0, 2, 3, 1)),
        draw.dense(a=draw.ODD, dims=(-1, 0, 2, -3)),
        draw.dense(a=draw.ODD, dims=(0, 1, 2, 3)),
        draw.dense(a=draw.ODD, dims=(1, 0, 3, 2)),
        draw.dense(a=(67, 130), dims=(1, 0)),
        draw.dense(a=(2, 128, 64), dims=(0, 2, 1)),
    ]
    yield from (special(call, call is calls[1]) for call in calls)
    yield draw.dense(a=(), dims=())
    yield draw.dense(a=draw.EMPTY, dims=(2, 0, 1))
    if draw.is_buffer:
        for packing in "height", "channels":
            yield from (call.changed(out=replace(call.tensors["out"], packing=packing)) for call in calls)
        yield draw.views(a=draw.RANK_6, dims=(5, 3, 1, 0, 4, 2))
        yield draw.dense(a=(33, 35, 3), dims=(1, 0, 2))


def random_case(draw):
    shape = draw.shape()
    return draw.mixed(a=shape, dims=draw.order(len(shape)))


def workload(draw, a, dims=None):
    """By default the last two dims are swapped."""
    order = list(range(len(a)))
    return draw.dense(a=a, dims=dims or order[:-2] + order[-2:][::-1])


def untuned(draw, count):
    shape = draw.awkward_shape(count)
    return draw.dense(a=draw.at_times_sliced("a", shape), dims=draw.order(len(shape)))


def sliceable(call):
    rank = len(call.args["dims"])
    return {"a": range(rank), "out": [dim % rank for dim in call.args["dims"]]}
