import math

from vkgen.device.checks import any_bits, special


def reference(a, out, a_offset, out_offset, extent):
    def box(offset):
        return tuple(slice(start, start + size) for start, size in zip(offset, extent, strict=True))

    out[box(out_offset)] = a[box(a_offset)]
    return out


def values(call, name, count, random, special):
    return any_bits(call.tensors[name], count, random, special)


def cases(draw):
    def box(a, out, a_offset, out_offset, extent):
        return draw.dense(a=a, out=out, a_offset=a_offset, out_offset=out_offset, extent=extent)

    yield special(workload(draw, draw.ALIGNED))
    yield box(draw.ALIGNED, (3, 12, 16, 32), (1, 4, 4, 0), (2, 8, 0, 16), (1, 4, 8, 16))
    for shift in range(4):  # every pair of lanes at which a box can start
        yield box((2, 9, 9, 40), (3, 10, 11, 41), (0, 1, 2, 3), (1, shift, shift, shift), (2, 7, 6, 37))
    yield box((2,), (5,), (0,), (3,), (2,))
    yield box(draw.ODD, draw.ODD, (0, 0, 1, 2), (1, 1, 0, 3), (1, 4, 5, 6)).in_place(out="a")
    yield workload(draw, ())
    yield box(draw.EMPTY, (2, 4, 3), (0, 0, 0), (0, 4, 0), draw.EMPTY)


def around(extent, offset, margin):
    """The shapes and arguments of a copy of `extent`, with random offsets and margins."""
    given = {"extent": extent}
    for name in "a", "out":
        starts = given[f"{name}_offset"] = [offset(size) for size in extent]
        given[name] = [start + size + margin() for start, size in zip(starts, extent, strict=True)]
    return given


def random_case(draw):
    return draw.mixed(**around(draw.shape(), lambda _: draw.one_of(0, 0, 0, 1, 2, 3, 4), lambda: draw.one_of(0, 0, 1)))


def workload(draw, a, **given):
    return draw.dense(**{"a": a, "a_offset": 0, "out_offset": 0, "extent": a, **given})


def untuned(draw, count):
    return draw.dense(**around(draw.awkward_shape(count), draw.margin, lambda: 0))


def moved_bytes(call):
    return 2 * math.prod(call.args["extent"]) * call.tensors["a"].numpy_type.itemsize
