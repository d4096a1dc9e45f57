import json
import subprocess

# Metal has neither, and MoltenVK offers neither.
BEYOND_METAL = {"shaderFloat64", "cooperativeMatrix"}


def test_every_module_that_moltenvk_can_be_given_translates_to_msl(library_out, unpack):
    spirv_cross = unpack("spirv-cross") / "usr/bin/spirv-cross"
    variants = json.loads((library_out / "manifest.json").read_bytes())["variants"]
    modules = {each["sha256"]: each["spirv"] for each in variants if not BEYOND_METAL & set(each["features"])}
    assert len(modules) > len(variants) / 2
    failures = {}
    for path in modules.values():
        command = [spirv_cross, "--msl", "--msl-version", "20300", library_out / path]
        done = subprocess.run(command, capture_output=True, text=True)
        # An instruction that SPIRV-Cross does not know becomes a comment.
        if done.returncode or "kernel void" not in done.stdout or "unimplemented" in done.stdout:
            failures[path] = done.stderr
    assert not failures
