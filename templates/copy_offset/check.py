import math
from dataclasses import replace

import numpy as np

from vkgen.device.checks import any_bits, special


def reference(call, a, out, src_offset, dst_offset, calc_out_pos_using_src_chnl, calc_in_pos_using_dst_chnl):
    def laid_out(name, array):
        tensor = replace(call.tensors[name], dtype="f64" if array.dtype.kind == "f" else "i64")
        memory = np.zeros(tensor.nbytes, np.uint8)
        tensor.write(memory, array)
        return tensor, memory

    (source, source_memory), (target, memory) = laid_out("a", a), laid_out("out", out)
    width, height, depth = call.args["range"]
    (sx, sy, sz, src_planes), (dx, dy, dz, dst_planes) = src_offset, dst_offset
    from_z = to_z = np.arange(depth)
    if src_planes > 0 and calc_out_pos_using_src_chnl:
        to_z = to_z % src_planes + to_z // src_planes * dst_planes
    elif src_planes > 0 and calc_in_pos_using_dst_chnl:
        from_z = from_z % dst_planes + from_z // dst_planes * src_planes
    box = source.texels(source_memory)[sz + from_z, sy : sy + height, sx : sx + width]
    target.texels(memory)[dz + to_z, dy : dy + height, dx : dx + width] = box
    return target.read(memory)


def values(call, name, count, random, special):
    return any_bits(call.tensors[name], count, random, special)


def cases(draw):
    small, large = draw.tensor("a", draw.ODD), draw.tensor("a", (2, 14, 7, 9))
    texels, few, many = small.extents, small.extents[2] // 2, large.extents[2] // 2
    whole, part = (0, 0, 0, few), (0, 0, many - few, many)
    for both in False, True:
        flags = {"calc_out_pos_using_src_chnl": True, "calc_in_pos_using_dst_chnl": both}
        yield special(draw.dense(a=small, range=texels, src_offset=whole, dst_offset=part, out=large, **flags), both)
        yield draw.dense(a=small, range=texels, dst_offset=part, out=large, **flags)
    yield draw.dense(
        a=large, range=texels, src_offset=part, dst_offset=whole, out=small, calc_in_pos_using_dst_chnl=True
    )


def random_case(draw):
    a, out = draw.tensor("a", draw.shape(1)), draw.tensor("out", draw.shape(1))
    texels = tuple(draw.integer(1, min(pair)) for pair in zip(a.extents, out.extents, strict=True))
    src, dst = (
        (*(draw.integer(0, side - used) for side, used in zip(tensor.extents, texels, strict=True)), 0)
        for tensor in (a, out)
    )
    return draw.dense(a=a, range=texels, src_offset=src, dst_offset=dst, out=out)


def workload(draw, a, **given):
    return draw.dense(**{"a": a, "range": draw.tensor("a", a).extents, **given})


def untuned(draw, count):
    return workload(draw, draw.awkward_shape(count))


def moved_bytes(call):
    return 2 * math.prod(call.args["range"]) * 4 * call.tensors["a"].numpy_type.itemsize
