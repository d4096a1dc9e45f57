"""The driver: ExecuTorch's YAML and templates -> render -> compiler -> the folder that its build reads."""

from pathlib import Path

from vkgen.caching.stamp import Stamp, Summary
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import compile_families
from vkgen.emit.writer import OutputFolder
from vkgen.errors import Location, Report, fault
from vkgen.executorch import registry
from vkgen.executorch.front import ExecuTorchFrontEnd
from vkgen.executorch.request import TreeRequest
from vkgen.executorch.tree import SHADER_SUFFIX, load_tree
from vkgen.project.inputs import Inputs, display, is_inside
from vkgen.render import glsl


def build(request: TreeRequest, setup: Setup, inputs: Inputs, out: Path, stamp: Stamp) -> Summary:
    for folder in request.folders:
        if is_inside(folder, out):
            message = f"the output folder holds {display(folder)}, whose templates could be overwritten; choose another"
            raise fault(message, Location(display(out)))
    report = Report()
    tree = load_tree(request, inputs, setup.cache, report)
    front = ExecuTorchFrontEnd(request, tree, inputs, setup.cache)
    shaders, compiled = compile_families(front, tree.families, setup, report)
    files: dict[str, bytes | bytearray] = {registry.NAME: registry.registry(shaders, tree.families, front, report)}
    report.raise_if_failed()

    files |= {path: glsl.encode(header.text) for path, header in front.headers.items()}
    for _, source, module in shaders:
        files[source.path] = glsl.encode(source.text)
        files[f"{source.path.removesuffix(SHADER_SUFFIX)}.spv"] = module.spirv
    (added, changed, orphans, _), states = OutputFolder(out, registry.NAME, folders=()).write(files)
    summary = Summary(len(shaders), report.diagnostics, compiled, len(added) + len(changed), len(orphans))
    stamp.save(inputs, states, summary)
    return summary
