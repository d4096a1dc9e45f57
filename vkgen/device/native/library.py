"""A built `out/`: its manifest, and its C tables, which are where every shader that vkgen runs comes from."""

import json
from pathlib import Path
from typing import Any

from vkgen.device.calls import Op
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native.parts import Parts
from vkgen.device.vulkan.shaders import Descriptor, Shader, Slot
from vkgen.emit.provenance import why_stale
from vkgen.errors import suggest
from vkgen.project.settings import api_version
from vkgen.spirv.interface import Interface
from vkgen.spirv.requirements import core_version


def read_manifest(out: Path) -> dict[str, Any]:
    path = out / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise DeviceError(f"cannot read {path}: {error.strerror}; run `vkgen build`") from error
    except ValueError as error:
        raise DeviceError(f"{path} is damaged: {error}; run `vkgen build`") from error
    if not isinstance(manifest, dict) or manifest.get("format") != 1:
        raise DeviceError(f"{path} is not a manifest that this vkgen can read; run `vkgen build`")
    if message := why_stale(out):
        raise DeviceError(message)
    return manifest


class Library:
    """C names are given here without the project's prefix: `call("dtype_name", ...)` calls `vkgen_dtype_name`."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.manifest = manifest = read_manifest(out)
        self.variants: dict[str, Any] = {variant["name"]: variant for variant in manifest["variants"]}
        self.interfaces: dict[str, Any] = manifest["interfaces"]
        families = manifest["families"].items()
        self.ops = {name: Op.from_json(name, family) for name, family in families if "signature" in family}
        self.prefix: str = manifest["prefix"]
        if not (out / "c" / f"{self.prefix}.h").exists():
            raise DeviceError(f"{out / 'c'} has no {self.prefix}.h; run `vkgen build`")
        built = dict.fromkeys(variant["family"] for variant in self.variants.values())
        self.parts = Parts(out / "c", self.prefix, manifest["families"], built)
        self.ffi, self.lib = self.parts.ffi, self.parts.core
        self._interfaces: dict[str, Interface] = {}
        self._shaders: dict[Any, Shader] = {}

    def op(self, name: str) -> Op:
        if name in self.ops:
            return self.ops[name]
        if name in self.manifest["families"]:
            raise PlanError("variant", f"the family {name} {self.why_unplanned()}")
        owners = " and ".join(each for each, op in self.ops.items() if name in op.axes.get("op", ()))
        hint = f"; that is an `op` of {owners}" if owners else suggest(name, self.ops)
        raise PlanError("variant", f"the library has no {name} family{hint}")

    def why_unplanned(self) -> str:
        """What to say of a family that is not among `ops`."""
        if self.has("tensor_allocation") and not self.ops:
            return (
                "is from vkgen 0.1, whose families had no signature: build again, and where the project holds a copy "
                "of the library, delete that and list its families under `library` in vkgen.yaml"
            )
        return "has no signature (`inputs` and `outputs`)"

    def interface(self, variant: str) -> Interface:
        name = self.variants[variant]["interface"]
        if name not in self._interfaces:
            self._interfaces[name] = Interface.from_json(self.interfaces[name])
        return self._interfaces[name]

    def has(self, function: str) -> bool:
        return hasattr(self.lib, f"{self.prefix}_{function}")

    def call(self, function: str, *arguments: Any) -> Any:
        return getattr(self.lib, f"{self.prefix}_{function}")(*arguments)

    def constant(self, name: str) -> int:
        return int(getattr(self.lib, f"{self.prefix}_{name}".upper()))

    def new(self, struct: str, **members: Any) -> Any:
        return self.ffi.new(f"{self.prefix}_{struct} *", members)

    def text(self, string: Any) -> str:
        return str(self.ffi.string(string).decode())

    def names(self, function: str) -> list[str]:
        """An enum's names in order, from its function that gives NULL past the end."""
        names: list[str] = []
        while name := self.call(function, len(names)):
            names.append(self.text(name))
        return names

    def find(self, name: str) -> Any:
        variant = name in self.variants and self.parts.of(self.variants[name]["family"]).variants.get(name)
        if not variant:
            raise DeviceError(f"the library has no variant '{name}'{suggest(name, self.variants)}")
        return variant

    def needs(self) -> tuple[set[str], dict[str, int]]:
        """Every feature that some variant needs, and every extension with the version in which it became core."""
        features, extensions = (
            {name for variant in self.variants.values() for name in variant[kind]}
            for kind in ("features", "extensions")
        )
        return features, {name: api_version(core_version(name) or "0.0") for name in extensions}

    def spirv(self, variant: Any) -> bytes:
        words = self.ffi.new("uint32_t[]", variant.spirv_size // 4)
        if not self.call("variant_unpack", variant, words, variant.spirv_size):
            raise DeviceError(f"the packed module of {self.text(variant.name)} is damaged; run `vkgen build`")
        return bytes(self.ffi.buffer(words))

    def shader(self, variant: Any) -> Shader:
        if variant not in self._shaders:
            layout = variant.layout
            self._shaders[variant] = Shader(
                self.text(variant.name),
                self.spirv(variant),
                self.text(variant.entry_point),
                tuple(self._binding(layout.bindings[index]) for index in range(layout.binding_count)),
                layout.push_size,
                tuple(layout.local_size),
                tuple(layout.local_size_ids),
            )
        return self._shaders[variant]

    def _binding(self, binding: Any) -> Slot:
        name = self.text(binding.name)
        if binding.count != 1 or binding.descriptor_type not in list(Descriptor):
            raise DeviceError(f"cannot bind '{name}': the Runner binds single buffers and images only")
        written = bool(binding.access & self.constant("access_write"))
        return Slot(name, binding.set, binding.binding, Descriptor(binding.descriptor_type), written)
