"""Answers a prompt with SmolLM2-135M-Instruct, greedily, with a KV cache.

Usage: python smollm2.py PROMPT [--weights f16|q8_0|f32] [--tokens N]. Run `vkgen build` in this folder first.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from vkgen.device import Runner

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = (
    "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n"
    "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)


class Llama:
    """`config` and `weights` have the names of `transformers`. One recorded step takes a token and gives the next."""

    def __init__(self, gpu, config, weights, precision, context):
        self.gpu, self.config, self.weights, self.context = gpu, config, weights, context
        self.dtype, self.is_quantised = np.float32 if precision == "f32" else np.float16, precision == "q8_0"
        self.heads, self.groups = config["num_attention_heads"], config["num_key_value_heads"]
        self.size = config["hidden_size"] // self.heads
        self.token, self.position = (gpu.upload(np.zeros(1, np.int32)) for _ in range(2))

        angles = np.outer(range(context), config["rope_theta"] ** -(np.arange(0, self.size, 2) / self.size))
        table = self.constant(np.stack([np.cos(angles), np.sin(angles)], 1))
        with gpu.record() as self.step:
            turn = gpu.run("index_select", x=table, index=self.position)
            x = gpu.run("index_select", x=self.constant(weights["model.embed_tokens.weight"]), index=self.token)
            for layer in range(config["num_hidden_layers"]):
                x = self.attention(x, f"model.layers.{layer}", cos=turn[0, 0], sin=turn[0, 1])
                x = self.feed_forward(x, f"model.layers.{layer}")
            self.logits = self.linear(self.norm(x, "model.norm"), "model.embed_tokens")
            self.best = gpu.run("argmax", x=self.logits)

    def constant(self, array):
        return self.gpu.upload(array.astype(self.dtype))

    def norm(self, x, name):
        weight = self.constant(self.weights[f"{name}.weight"])
        return self.gpu.run("rms_norm", x=x, weight=weight, eps=self.config["rms_norm_eps"])

    def linear(self, x, *names, residual=None):
        """The products with several weights lie side by side."""
        weight = np.concatenate([self.weights[f"{name}.weight"] for name in names])
        given = {"x": x, "residual": residual, "epilogue": "none" if residual is None else "add"}
        if not self.is_quantised:
            return self.gpu.run("linear", weight=self.constant(weight), **given)
        import gguf

        blocks = gguf.quantize(weight.astype(np.float32), gguf.GGMLQuantizationType.Q8_0)
        return self.gpu.run("linear", weight=self.gpu.upload(blocks), format="q8_0", **given)

    def attention(self, x, layer, cos, sin):
        run, heads, groups, size = self.gpu.run, self.heads, self.groups, self.size
        projections = (f"{layer}.self_attn.{name}_proj" for name in "qkv")
        qkv = self.linear(self.norm(x, f"{layer}.input_layernorm"), *projections).reshape(-1, 1, size)
        turned = run("rope_halves", x=qkv[: heads + groups].reshape(-1, 2, size // 2), cos=cos, sin=sin)
        turned = turned.reshape(-1, 1, size)
        keys, values = self.remember(turned[heads:]), self.remember(qkv[heads + groups :])
        scores = run("matmul", a=turned[:heads].reshape(groups, -1, size), b=keys.transpose(0, 2, 1))
        weights = run("attend", scores=scores, position=self.position, scale=size**-0.5)
        mixed = run("matmul", a=weights, b=values)
        return self.linear(mixed.reshape(1, -1), f"{layer}.self_attn.o_proj", residual=x)

    def remember(self, entry):
        cache = self.constant(np.zeros((self.groups, self.context, self.size)))
        return self.gpu.run("remember", cache=cache, entry=entry, position=self.position, out=cache)

    def feed_forward(self, x, layer):
        normed = self.norm(x, f"{layer}.post_attention_layernorm")
        both = self.linear(normed, f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj").reshape(2, 1, -1)
        return self.linear(self.gpu.run("swiglu", a=both[0], b=both[1]), f"{layer}.mlp.down_proj", residual=x)

    def generate(self, prompt):
        """Each token after those of the prompt, until the context is full."""
        tokens = list(prompt)
        for position in range(self.context):
            given = {self.token: np.int32([tokens[position]]), self.position: np.int32([position])}
            (best,) = self.step.replay(given, [self.best])
            if position + 1 == len(tokens):
                tokens.append(best.item())
                yield tokens[-1]


def load():
    """The configuration, the weights and the tokenizer."""
    import ml_dtypes  # noqa: F401  (it gives NumPy the bf16 of the weights)
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config, weights, tokenizer = (
        hf_hub_download(MODEL, name) for name in ("config.json", "model.safetensors", "tokenizer.json")
    )
    return json.loads(Path(config).read_bytes()), load_file(weights), Tokenizer.from_file(tokenizer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--weights", choices=["f16", "q8_0", "f32"], default="f16")
    parser.add_argument("--tokens", type=int, default=64, help="the most to generate")
    options = parser.parse_args()

    config, weights, tokenizer = load()
    prompt, answer = tokenizer.encode(CHAT.format(options.prompt)).ids, []
    with Runner(Path(__file__).parent / "out") as gpu:
        for token in Llama(gpu, config, weights, options.weights, len(prompt) + options.tokens - 1).generate(prompt):
            if token == config["eos_token_id"]:
                break
            answer.append(token)
    print(tokenizer.decode(answer))


if __name__ == "__main__":
    main()
