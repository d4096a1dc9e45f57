"""Classifies an image with timm's ResNet-18.

Usage: python resnet18.py IMAGE [--textures] [--dtype f16]. Run `vkgen build` in this folder first.
"""

import argparse
from pathlib import Path

import numpy as np

from vkgen.device import Runner

MODEL = "timm/resnet18.a1_in1k"
SIDE, CROPPED_SHARE = 224, 0.95
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet:
    """`weights` has timm's names. Activations have their channels innermost, in buffers or in textures."""

    def __init__(self, gpu, weights, dtype=np.float32, side=SIDE, storage="buffer"):
        self.gpu, self.weights, self.dtype = gpu, weights, dtype
        self.image = gpu.upload(np.zeros((1, 3, side, side), dtype))
        with gpu.record() as self.forward:
            x = gpu.convert(self.image, storage=storage, packing="channels")
            x = self.conv(x, "conv1", "bn1", "relu", stride=2)
            x = gpu.run("pool2d", op="max", x=x, kernel_size=3, stride=2, padding=1, packing="channels")
            for layer in 1, 2, 3, 4:
                for block in 0, 1:
                    x = self.block(x, f"layer{layer}.{block}")
            features = gpu.reduce("mean", x, dims=(2, 3))
            weight, bias = (self.constant(weights[f"fc.{name}"]) for name in ("weight", "bias"))
            self.logits = gpu.run("linear", x=features, weight=weight, bias=bias)

    def constant(self, array, **layout):
        return self.gpu.upload(array.astype(self.dtype), **layout)

    def block(self, x, name):
        halves = f"{name}.downsample.0.weight" in self.weights
        skip = self.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", "none", stride=2) if halves else x
        x = self.conv(x, f"{name}.conv1", f"{name}.bn1", "relu", stride=1 + halves)
        return self.conv(x, f"{name}.conv2", f"{name}.bn2", "add_relu", residual=skip)

    def conv(self, x, name, norm, epilogue, **arguments):
        """With the batch norm folded into its weights."""
        gain, shift, mean, variance = (
            self.weights[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + 1e-5)
        weight = self.constant(self.weights[f"{name}.weight"] * scale[:, None, None, None], packing="channels")
        arguments |= {"bias": self.constant(shift - mean * scale), "padding": weight.shape[-1] // 2}
        return self.gpu.run("conv2d", x=x, weight=weight, epilogue=epilogue, packing="channels", **arguments)

    def __call__(self, image):
        """`image` is [1, 3, side, side], normalised."""
        (logits,) = self.forward.replay({self.image: np.asarray(image, self.dtype)}, [self.logits])
        return logits[0].astype(np.float32)


def load_weights():
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    return load_file(hf_hub_download(MODEL, "model.safetensors"))


def load_image(path):
    from PIL import Image, ImageOps

    border = (1 - CROPPED_SHARE) / 2
    image = ImageOps.fit(Image.open(path).convert("RGB"), (SIDE, SIDE), Image.Resampling.BICUBIC, bleed=border)
    return ((np.asarray(image) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image")
    parser.add_argument("--textures", action="store_true", help="keep the activations in channels-packed textures")
    parser.add_argument("--dtype", choices=["f32", "f16"], default="f32")
    options = parser.parse_args()

    storage, dtype = (
        "texture3d" if options.textures else "buffer",
        {"f32": np.float32, "f16": np.float16}[options.dtype],
    )
    with Runner(Path(__file__).parent / "out") as gpu:
        logits = ResNet(gpu, load_weights(), dtype, storage=storage)(load_image(options.image))
    odds = np.exp(logits - logits.max())
    for index in np.argsort(-logits)[:5]:
        print(f"ImageNet class {index:3}: {odds[index] / odds.sum():6.1%}")


if __name__ == "__main__":
    main()
