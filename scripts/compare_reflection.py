"""Compares the interfaces in a manifest with what SPIRV-Cross reads from the same modules.

Usage: python scripts/compare_reflection.py OUT [SPIRV_CROSS]
Build OUT with `--optimize none`: the optimiser drops names and unused bindings, which the manifest keeps.
"""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import ANY

DESCRIPTORS = {
    "ubos": "uniform_buffer",
    "ssbos": "storage_buffer",
    "textures": "combined_image_sampler",
    "separate_images": "sampled_image",
    "separate_samplers": "sampler",
    "images": "storage_image",
    "subpass_inputs": "input_attachment",
    "acceleration_structures": "acceleration_structure",
}
TEXEL_BUFFERS = {"uniform_texel_buffer": "sampled_image", "storage_texel_buffer": "storage_image"}  # as it has them


def their_lengths(each: dict) -> list:
    """Where a specialization constant decides one, SPIRV-Cross gives that constant's id in the module."""
    lengths = zip(each.get("array", []), each.get("array_size_is_literal", []), strict=True)
    return [length if is_literal else ANY for length, is_literal in lengths][::-1]


def their_members(types: dict, name: str) -> list[tuple]:
    def member(each: dict) -> tuple:
        is_address = each.get("physical_pointer")
        is_struct = each["type"] in types and not is_address
        lengths = their_lengths(each)
        return (
            each["name"],
            "uint64_t" if is_address else "struct" if is_struct else each["type"],
            each["offset"],
            lengths,
            each.get("array_stride", 0) // math.prod(lengths[1:]) if lengths else 0,
            each.get("matrix_stride", 0),
            their_members(types, each["type"]) if is_struct else [],
        )

    return sorted(map(member, types[name].get("members", [])), key=lambda each: each[2])


def our_members(block: dict) -> list[tuple]:
    keys = {"name": "", "type": "", "offset": 0, "array": [], "array_stride": 0, "matrix_stride": 0}
    return [(*map(each.get, keys, keys.values()), our_members(each)) for each in block.get("members", [])]


def pairs(ours: dict, theirs: dict) -> Iterator[tuple[str, object, object]]:
    """Each thing that both describe: what it is, then the manifest's account and SPIRV-Cross's."""
    types = theirs.get("types", {})
    for side in ("inputs", "outputs") if "inputs" in ours else ():
        yield (
            side,
            [(each["location"], each["name"], each["type"], each.get("array", [])) for each in ours[side]],
            sorted(
                (
                    each["location"],
                    each["name"],
                    "struct" if each["type"] in types else each["type"],
                    their_lengths(each),
                )
                for each in theirs.get(side, [])
                if "location" in each
            ),
        )
    resources = [each | {"kind": kind} for key, kind in DESCRIPTORS.items() for each in theirs.get(key, [])]
    slots = {(each["set"], each["binding"]): each for each in ours["bindings"]}
    yield "slots", set(slots), {(each["set"], each["binding"]) for each in resources}
    for resource in resources:
        if sum((each["set"], each["binding"]) == (resource["set"], resource["binding"]) for each in resources) > 1:
            continue  # the manifest merges aliases
        binding, what = slots.get((resource["set"], resource["binding"]), {}), f"binding {resource['name']}"
        yield what, TEXEL_BUFFERS.get(binding.get("type"), binding.get("type")), resource["kind"]
        yield what, binding.get("count"), math.prod(resource.get("array", []))
        yield what, binding.get("format"), resource.get("format")
        yield what, binding.get("input_attachment_index"), resource.get("input_attachment_index")
        if resource["kind"] in ("storage_buffer", "storage_image"):
            access = "read" if resource.get("readonly") else "write" if resource.get("writeonly") else "read_write"
            yield what, binding.get("access"), access
        if "block_size" in resource:
            yield what, our_members(binding["block"]), their_members(types, resource["type"])
            yield what, binding["block"]["size"], resource["block_size"]
        else:
            yield what, binding.get("name"), resource["name"]
    pushed = [member for each in theirs.get("push_constants", []) for member in their_members(types, each["type"])]
    yield "push constants", our_members(ours["push_constants"]), pushed
    yield (
        "specialization constants",
        [(each["id"], each["name"], each["type"], round(each["default"], 6)) for each in ours["spec_constants"]],
        sorted(
            (
                each["id"],
                each["name"],
                each["type"],
                round(each["default_value"], 6) if "default_value" in each else ANY,
            )
            for each in theirs.get("specialization_constants", [])
            if each["name"]
        ),
    )
    size = theirs["entryPoints"][0].get("workgroup_size", [0])
    if all(size) and set(ours["local_size_ids"]) == {None}:  # it does not follow ids
        yield "local size", ours["local_size"], size


def main(out: str, spirv_cross: str = "spirv-cross") -> int:
    manifest = json.loads(Path(out, "manifest.json").read_bytes())
    agreeing = compared = 0
    for variant in manifest["variants"]:
        done = subprocess.run([spirv_cross, Path(out, variant["spirv"]), "--reflect"], capture_output=True, text=True)
        if done.returncode:
            print(f"{variant['name']}: SPIRV-Cross cannot read it: {done.stderr.strip()}")
            continue
        found = list(pairs(manifest["interfaces"][variant["interface"]], json.loads(done.stdout)))
        differing = [each for each in found if each[1] != each[2]]
        for what, ours, theirs in differing:
            print(f"{variant['name']}: {what}: {ours} against {theirs}")
        agreeing, compared = agreeing + (not differing), compared + len(found)
    print(f"{agreeing} of {len(manifest['variants'])} variants agree, in {compared:,} comparisons")
    return agreeing != len(manifest["variants"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
