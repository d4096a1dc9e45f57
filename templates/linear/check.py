from dataclasses import replace

import numpy as np

from vkgen.device.checks import products, special

BLOCK = 32


def _dequantised(weight, scale, block_bytes):
    if not block_bytes:
        return weight if scale is None else weight * scale[:, None]
    blocks = weight.astype(np.uint8).reshape(len(weight), weight.shape[1] // block_bytes, block_bytes)
    scales, rest = blocks[..., :2].copy().view(np.float16), blocks[..., 2:]
    integers = rest.view(np.int8) if block_bytes > BLOCK else np.concatenate([rest & 15, rest >> 4], -1) - 8.0
    return (integers * scales.astype(np.float64)).reshape(len(weight), blocks.shape[1] * BLOCK)


def reference(x, weight, bias, scale, residual, block_bytes, formula):
    y = products.sums_of_products(np.matmul, x, _dequantised(weight, scale, block_bytes).T, x.shape[-1], bias)
    return products.through_formula(formula, y=y, residual=residual)


def values(call, name, count, random, special):
    """Scales are finite."""
    is_deep = call.tensors["x"].shape[-1] > products.DEEP and call.tensors["out"].size < 1000

    def scales(count):
        return random.choice([-1, 1, 2], count) if is_deep else random.uniform(-0.1, 0.1, count)

    if name == "scale":
        return scales(count)
    if name != "weight" or call.axes["format"] == "plain":
        return random.integers(-3, 4, count) if is_deep else None
    if not (block_bytes := call.params["block_bytes"]):
        return random.integers(-128, 128, count)
    blocks = random.integers(0, 256, (count // block_bytes, block_bytes), np.uint8)
    blocks[:, :2] = scales(len(blocks)).astype(np.float16)[:, None].view(np.uint8)
    return blocks


def _call(draw, x, outputs, bias=True, make=None):
    """The depth is rounded up to whole blocks where it must be. With `make`, the tensors are views."""
    *leading, depth = x
    if block_bytes := draw.params["block_bytes"]:
        depth += -depth % BLOCK
    if draw.axes["format"] == "plain":
        weight = (make or draw.tensor)("weight", (outputs, depth))
    else:
        row = depth // BLOCK * block_bytes if block_bytes else depth
        weight = replace(draw.tensor("weight", (outputs, row)), dtype="u8" if block_bytes else "i8")
        gap, skipped = (draw.integer(0, 9) * (2 if block_bytes else 1) for _ in range(2))
        weight = weight.strided([row + gap, 1], skipped) if make else weight
    make = make or draw.tensor
    has_residual = "residual" in products.formula_reads(draw.params["formula"], ["y", "residual"])
    return draw.dense(
        x=make("x", (*leading, depth)),
        weight=weight,
        bias=(outputs,) if bias else None,
        scale=(outputs,) if draw.axes["format"] == "int8" else None,
        residual=make("residual", (*leading, outputs)) if has_residual else None,
        out=make("out", (*leading, outputs)),
    )


def _is_plain(draw):
    return draw.params["formula"] == "y"


def cases(draw):
    """Every suite has a case for each of its variants. The edges are shared out."""
    if not (products.is_first_of_packings(draw) or _is_plain(draw)):
        return
    # Rows enough for cooperative matrices, and few enough that a device without them takes the smallest kernel.
    if draw.is_buffer:
        [(x, outputs)] = products.in_turn(draw, [((8, 64), 24), ((7, 45), 19), ((2, 4, 40), 12)])
    else:
        x, outputs = (8, 1, 40) if draw.axes["packing"] == "channels" else (8, 40), 13
    call = _call(draw, x, outputs)
    yield special(
        call.in_place(out="residual") if "residual" in call.tensors else call, products.suite_number(draw) % 2 == 1
    )
    if draw.dtype != "f32" and {"residual", "scale"} & call.tensors.keys():  # a minimal device takes two passes
        yield _call(draw, (1, 70), 9)
    yield _call(draw, (3, 0), 6)
    if _is_plain(draw) and draw.axes.get("packing") == "channels":  # batches share texels, which takes two passes
        yield _call(draw, (3, 2, 40), 9)
    if not (products.is_first_of_packings(draw) and _is_plain(draw)):
        return
    yield _call(draw, (0, 32), 6)
    yield _call(draw, (17, 4099 if draw.is_buffer else min(2003, draw.limits["maxImageDimension3D"])), 19, bias=False)
    yield _call(
        draw,
        *products.in_turn(
            draw, [((300,), 67), ((1, 30_011), 5), ((3, 256), 40)] if draw.is_buffer else [((2, 1, 70), 9)]
        )[0],
    )
    if draw.is_buffer and products.is_large_gpu(draw):  # enough tiles for the largest to be chosen
        yield _call(draw, (1400, 128), 1500)
        yield _call(draw, (1, 2016), 9000)


def random_case(draw):
    if products.skips_random_case(draw, _is_plain(draw)):
        return None
    rows, outputs, depth = (draw.one_of(1, 2, 4, 7, 16, 33, 64, draw.integer(1, 150)) for _ in range(3))
    batches = [draw.integer(1, 3) for _ in range(draw.integer(0, 4 if draw.is_buffer else 2))]
    x = (depth,) if draw.chance(0.1) else (*batches, rows, depth)
    return _call(draw, x, outputs, draw.chance(0.5), draw.any_layout)


def workload(draw, x, weight=None):
    return _call(draw, x, weight[0] if weight else x[-1], bias=False)


def untuned(draw, count):
    side = min(int(count**0.5), 12_000)
    outputs, depth = (draw.integer(side // 4 + 1, side + 1) for _ in range(2))
    return _call(draw, (draw.one_of(1, draw.integer(1, 64), draw.integer(1, side // 4 + 1)), depth), outputs)


def flops(call):
    return 2 * call.tensors["out"].size * call.tensors["x"].shape[-1]


def sliceable(call):
    leading = range(len(call.tensors["x"].shape) - 1)
    by_output = {"bias": ["n"], "scale": ["n"], "residual": [*leading, "n"], "out": [*leading, "n"]}
    return {"x": [*leading, None], "weight": ["n", None], **by_output}
