from dataclasses import replace

from vkgen.device.checks import FLOATS, Expected, any_bits, special


def reference(a, dtype, out_dtype):
    return a if dtype == out_dtype else Expected(a, 0.0)


def values(call, name, count, random, special):
    tensor = call.tensors[name]
    if special or tensor.dtype not in FLOATS:
        return any_bits(tensor, count, random, special)
    # Few enough bits that many values lie halfway between two f16 or two bf16 values.
    bits = random.choice([8, 11, 13], count)
    fractions = random.integers(0, 1 << bits) / (1 << bits)
    return random.choice([-1, 1], count) * (1 + fractions) * 2.0 ** random.integers(-26, 18, count)


def in_buffer(call, name, packing="width"):
    return call.changed(**{name: replace(call.tensors[name], storage="buffer", packing=packing)})


def cases(draw):
    for shape in draw.ALIGNED, draw.ODD, (3, 37, 41), (), draw.EMPTY:
        call = draw.dense(a=shape)
        yield special(in_buffer(call, "a"), shape == draw.ODD)
        yield in_buffer(call, "a", "channels") if draw.is_buffer else special(in_buffer(call, "out"), shape == draw.ODD)


def random_case(draw):
    shape, side = draw.shape(), draw.one_of("a", "out")
    return draw.mixed(**{"a": shape, side: draw.but(storage="buffer").any_layout(side, shape)})


def workload(draw, a):
    return in_buffer(draw.dense(a=a), "a")


def untuned(draw, count):
    call = workload(draw, draw.awkward_shape(count))
    return in_buffer(call, "out", draw.one_of("width", "height", "channels")) if draw.is_buffer else call


def sliceable(call):
    return {name: range(len(tensor.shape)) for name, tensor in call.tensors.items()}
