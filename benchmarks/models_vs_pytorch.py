"""The example models beside timm and transformers: the same results, and the wall clock at batch 1.

Usage: python benchmarks/models_vs_pytorch.py [--real] [--out DIR]. Needs examples/models built, and PyTorch.
By default the weights are random, with the real shapes, and the models are timed. With --real they are downloaded, and
the results in f32 are compared. A time runs from the input on the host to the result on the host.
"""

import argparse
import itertools
import runpy
import statistics
import time
from pathlib import Path

import numpy as np
import timm
import torch
import transformers

from vkgen.device import Runner

MODELS = Path(__file__).resolve().parent.parent / "examples/models"
RESNET, SMOLLM = (runpy.run_path(str(MODELS / name)) for name in ("resnet18.py", "smollm2.py"))
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TYPES = {"f32": (np.float32, torch.float32), "f16": (np.float16, torch.float16), "q8_0": (np.float16, torch.float16)}
CONTEXT, COMPARED_TOKENS = 128, 32
SMOLLM_CONFIG = {
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "num_hidden_layers": 30,
    "vocab_size": 49152,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100000,
    "tie_word_embeddings": True,
}


def arrays(model):
    return {name: value.float().cpu().numpy() for name, value in model.state_dict().items()}


def compare(gpu):
    model = timm.create_model(f"hf_hub:{RESNET['MODEL']}", pretrained=True).eval()
    image = np.float32(np.random.default_rng(0).normal(size=(1, 3, 224, 224)))
    expected = model(torch.from_numpy(image))[0].numpy()
    for storage in "buffer", "texture3d":
        logits = RESNET["ResNet"](gpu, RESNET["load_weights"](), storage=storage)(image)
        print(f"ResNet-18, {storage}: the logits differ by at most {abs(logits - expected).max():.1e}", flush=True)

    config, weights, tokenizer = SMOLLM["load"]()
    prompt = tokenizer.encode(SMOLLM["CHAT"].format("Explain why the sky is blue.")).ids
    model = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM["MODEL"], dtype=torch.float32)
    expected = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=COMPARED_TOKENS)[0, len(prompt) :]
    for precision in TYPES:
        tokens = list(
            SMOLLM["Llama"](gpu, config, weights, precision, len(prompt) + COMPARED_TOKENS - 1).generate(prompt)
        )
        equal = len(list(itertools.takewhile(bool, np.equal(tokens, expected.numpy()))))
        print(f"SmolLM2, {precision}: the first {equal} tokens are equal: {tokenizer.decode(tokens)!r}", flush=True)


def milliseconds(step, count=100):
    """The median, after as many steps to warm up."""
    times = []
    for _ in range(2 * count):
        began = time.perf_counter()
        step()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times[count:])


def graphed(forward):
    """The function as a CUDA graph."""
    with torch.cuda.stream(torch.cuda.Stream()):
        forward()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = forward()
    return lambda: graph.replay() or result


def report(name, ours, eager, in_graph):
    times = f"vkgen {ours:6.3f} ms, eager {eager:6.3f} ms ({eager / ours:.2f}x)"
    print(f"{name:28} {times}, CUDA graph {in_graph:6.3f} ms ({in_graph / ours:.2f}x)", flush=True)


def time_resnet(gpu, precision):
    dtype, torch_type = TYPES[precision]
    model = timm.create_model("resnet18").eval().to(DEVICE, torch_type)
    image = np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(dtype)
    on_device = torch.from_numpy(image).to(DEVICE)

    def timed(forward):
        return milliseconds(lambda: (on_device.copy_(torch.from_numpy(image)), forward().cpu()))

    theirs = timed(lambda: model(on_device)), timed(graphed(lambda: model(on_device)))
    for storage in "buffer", "texture3d":
        ours = RESNET["ResNet"](gpu, arrays(model), dtype, storage=storage)
        report(f"ResNet-18 {precision} {storage}", milliseconds(lambda ours=ours: ours(image)), *theirs)


def time_smollm(gpu):
    config = transformers.LlamaConfig(**SMOLLM_CONFIG)
    with torch.device(DEVICE):
        model = transformers.LlamaForCausalLM(config).eval().half()
        token, position = torch.tensor([[1]]), torch.tensor([[0]])
        mask = torch.zeros(1, 1, 1, CONTEXT, dtype=torch.half)
    cache = transformers.StaticCache(config, max_cache_len=CONTEXT)

    def step():
        for layer in cache.layers:
            if layer.is_initialized:
                layer.cumulative_length.zero_()  # or it would fill up
        return model(token, past_key_values=cache, position_ids=position, attention_mask=mask).logits.argmax()

    count, replay = CONTEXT // 2, graphed(step)
    theirs = milliseconds(lambda: step().item(), count), milliseconds(lambda: replay().item(), count)
    for precision in "f16", "q8_0":
        tokens = SMOLLM["Llama"](gpu, SMOLLM_CONFIG, arrays(model), precision, CONTEXT).generate([1])
        report(f"SmolLM2 {precision}, a token", milliseconds(tokens.__next__, count), *theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--out", default=MODELS / "out")
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False  # f32 stands for true f32 on both sides
    with Runner(options.out) as gpu, torch.no_grad():
        print(gpu.device)
        if options.real:
            return compare(gpu)
        for precision in "f32", "f16":
            time_resnet(gpu, precision)
        return time_smollm(gpu)


if __name__ == "__main__":
    main()
