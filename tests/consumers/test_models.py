"""The example models, with small random weights, against NumPy."""

import itertools
import runpy
from pathlib import Path

import gguf
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from vkgen.device import Runner

MODELS = Path(__file__).parents[2] / "examples/models"
CONFIG = {
    "hidden_size": 96,
    "intermediate_size": 160,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "vocab_size": 101,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000,
}


@pytest.fixture(scope="module")
def models_gpu(vkgen, tmp_path_factory):
    out = tmp_path_factory.mktemp("models") / "out"
    vkgen("-C", MODELS, "build", "--out", out)
    with Runner(out, device="lavapipe") as runner:
        yield runner


def random_weights(shapes):
    """Vectors lie around 1, and each row of any other has a length of about 1."""
    random = np.random.default_rng(0)
    return {
        name: np.float32(
            random.normal(size=shape) / np.sqrt(np.prod(shape[1:])) if shape[1:] else random.uniform(0.5, 1.5, shape)
        )
        for name, shape in shapes.items()
    }


def resnet_shapes(widths=(6, 6, 9, 12, 17), classes=10):
    shapes = {"fc.weight": (classes, widths[-1]), "fc.bias": (classes,)}

    def conv(name, norm, inputs, outputs, side):
        shapes[f"{name}.weight"] = outputs, inputs, side, side
        shapes.update({f"{norm}.{part}": (outputs,) for part in ("weight", "bias", "running_mean", "running_var")})

    conv("conv1", "bn1", 3, widths[0], 7)
    for layer, block in itertools.product(range(1, 5), range(2)):
        name, inputs, outputs = f"layer{layer}.{block}", widths[layer - 1 + block], widths[layer]
        conv(f"{name}.conv1", f"{name}.bn1", inputs, outputs, 3)
        conv(f"{name}.conv2", f"{name}.bn2", outputs, outputs, 3)
        if layer > 1 and block == 0:
            conv(f"{name}.downsample.0", f"{name}.downsample.1", inputs, outputs, 1)
    return shapes


def numpy_resnet(weights, x):
    def windows(x, side, stride, fill=0):
        padded = np.pad(x, [(0, 0), (side // 2,) * 2, (side // 2,) * 2], constant_values=fill)
        return sliding_window_view(padded, (side, side), (1, 2))[:, ::stride, ::stride]

    def conv(x, name, norm, stride=1):
        weight = weights[f"{name}.weight"]
        y = np.einsum("chwij,ocij->hwo", windows(x, weight.shape[-1], stride), weight)
        y = (y - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return (y * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]).transpose(2, 0, 1)

    x = windows(conv(x, "conv1", "bn1", 2).clip(0), 3, 2, -np.inf).max((3, 4))
    for layer, block in itertools.product(range(1, 5), range(2)):
        name, stride = f"layer{layer}.{block}", 2 if layer > 1 and block == 0 else 1
        y = conv(conv(x, f"{name}.conv1", f"{name}.bn1", stride).clip(0), f"{name}.conv2", f"{name}.bn2")
        x = (y + (conv(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if stride == 2 else x)).clip(0)
    return weights["fc.weight"] @ x.mean((1, 2)) + weights["fc.bias"]


def assert_close(got, expected, dtype, roundings):
    """Each of so many steps in a row may move a result by about an epsilon of the largest."""
    assert abs(got - expected).max() <= roundings * np.finfo(dtype).eps * abs(expected).max()


@pytest.mark.parametrize(("storage", "dtype"), [("buffer", np.float16), ("texture3d", np.float32)])
def test_resnet(models_gpu, storage, dtype):
    weights, image = random_weights(resnet_shapes()), np.random.default_rng(1).normal(size=(1, 3, 45, 45))
    model = runpy.run_path(MODELS / "resnet18.py")["ResNet"](models_gpu, weights, dtype, 45, storage)
    for each in image, -image:
        assert_close(model(each), numpy_resnet(weights, each[0]), dtype, roundings=20)


def llama_shapes():
    hidden, inner = CONFIG["hidden_size"], CONFIG["intermediate_size"]
    narrow = hidden // CONFIG["num_attention_heads"] * CONFIG["num_key_value_heads"]
    layer = {"input_layernorm": (hidden,), "post_attention_layernorm": (hidden,), "mlp.down_proj": (hidden, inner)}
    layer |= {f"self_attn.{name}_proj": (hidden if name in "qo" else narrow, hidden) for name in "qkvo"}
    layer |= {f"mlp.{name}_proj": (inner, hidden) for name in ("gate", "up")}
    shapes = {
        f"layers.{at}.{name}": shape for at in range(CONFIG["num_hidden_layers"]) for name, shape in layer.items()
    }
    shapes |= {"embed_tokens": (CONFIG["vocab_size"], hidden), "norm": (hidden,)}
    return {f"model.{name}.weight": shape for name, shape in shapes.items()}


def numpy_llama(weights, tokens):
    """The logits after the last token, with no cache."""
    count, heads, groups = len(tokens), CONFIG["num_attention_heads"], CONFIG["num_key_value_heads"]
    size = CONFIG["hidden_size"] // heads
    turns = np.exp(1j * np.outer(range(count), CONFIG["rope_theta"] ** -(np.arange(0, size, 2) / size)))

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * weights[f"{name}.weight"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T

    def rotated(x):
        pairs = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * turns
        return np.concatenate([pairs.real, pairs.imag], -1)

    x = weights["model.embed_tokens.weight"][tokens].astype(float)
    for layer in (f"model.layers.{at}" for at in range(CONFIG["num_hidden_layers"])):
        normed = norm(x, f"{layer}.input_layernorm")
        q, k, v = (linear(normed, f"{layer}.self_attn.{n}_proj").reshape(count, -1, size).swapaxes(0, 1) for n in "qkv")
        odds = np.tril(np.exp(rotated(q) @ rotated(k).repeat(heads // groups, 0).swapaxes(1, 2) / np.sqrt(size)))
        mixed = odds / odds.sum(-1, keepdims=True) @ v.repeat(heads // groups, 0)
        x = x + linear(mixed.swapaxes(0, 1).reshape(count, -1), f"{layer}.self_attn.o_proj")
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (linear(normed, f"{layer}.mlp.{name}_proj") for name in ("gate", "up"))
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.mlp.down_proj")
    return linear(norm(x[-1], "model.norm"), "model.embed_tokens")


@pytest.mark.parametrize("precision", ["f32", "f16", "q8_0"])
def test_llama_with_a_cache(models_gpu, precision):
    weights = random_weights(llama_shapes())
    if precision == "q8_0":  # weights that the blocks hold exactly
        kind = gguf.GGMLQuantizationType.Q8_0
        weights = {
            name: gguf.dequantize(gguf.quantize(w, kind), kind) if w.ndim > 1 else w for name, w in weights.items()
        }
    model = runpy.run_path(MODELS / "smollm2.py")["Llama"](models_gpu, CONFIG, weights, precision, context=9)
    tokens = [5, 17, 99]
    for token in model.generate(tokens):
        logits = model.logits.read()[0]
        assert_close(logits, numpy_llama(weights, tokens), model.dtype, roundings=25)
        assert token == logits.argmax()
        tokens.append(token)
    assert len(tokens) == 10
