"""Links the stages of each program: one layout for them all, and an error where their interfaces do not meet."""

import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from vkgen.compiler.shaders import BuiltVariant
from vkgen.errors import Report
from vkgen.project.settings import STAGES
from vkgen.spec.programs import Program
from vkgen.spirv.interface import Binding, Block, Member, Varying, to_json
from vkgen.spirv.reader import SpirvError
from vkgen.spirv.reflect import merge_aliases
from vkgen.spirv.varyings import vectors


class LinkedProgram(NamedTuple):
    name: str
    shaders: list[BuiltVariant]
    bindings: dict[Binding, list[str]]  # each with the stages that declare it
    push_constants: Block
    push_stages: list[str]

    def to_json(self) -> dict[str, Any]:
        """What a buffer holds is said by each stage's interface."""
        return {
            "variants": [shader.variant.name for shader in self.shaders],
            "bindings": [to_json(binding) | {"stages": stages} for binding, stages in self.bindings.items()],
            "push_constants": to_json(self.push_constants) | {"stages": self.push_stages},
        }


def stage_bits(stages: Iterable[str]) -> int:
    return functools.reduce(operator.or_, (STAGES[stage].vulkan_bit for stage in stages), 0)


def link(programs: Sequence[Program], shaders: Iterable[BuiltVariant], report: Report) -> list[LinkedProgram]:
    """Those whose every variant was built."""
    built = {shader.variant.name: shader for shader in shaders} if programs else {}
    linked = []
    for program in programs:
        if all(name in built for name in program.variants):
            stages = [built[name] for name in program.variants]
            if problems := list(_problems(stages)):
                for problem in problems:
                    report.error(f"in the program '{program.name}', {problem}", program.location)
            else:
                linked.append(_merged(program.name, stages))
    return linked


def _slots(shaders: list[BuiltVariant]) -> list[list[tuple[BuiltVariant, Binding]]]:
    slots: dict[tuple[int, int], list[tuple[BuiltVariant, Binding]]] = {}
    for shader in shaders:
        for binding in shader.module.interface.bindings:
            slots.setdefault((binding.set, binding.binding), []).append((shader, binding))
    return [slots[slot] for slot in sorted(slots)]


def _merged(name: str, shaders: list[BuiltVariant]) -> LinkedProgram:
    def stages(users: Iterable[BuiltVariant]) -> list[str]:
        return list(dict.fromkeys(shader.variant.stage for shader in users))

    bindings = {
        merge_aliases([each._replace(block=None, other_blocks=()) for _, each in slot]): stages(one for one, _ in slot)
        for slot in _slots(shaders)
    }
    pushing = [shader for shader in shaders if shader.module.interface.push_constants.members]
    blocks = [shader.module.interface.push_constants for shader in pushing]
    members = {member.offset: member for block in reversed(blocks) for member in block.members}
    push = Block(max((block.size for block in blocks), default=0), tuple(members[at] for at in sorted(members)))
    return LinkedProgram(name, shaders, bindings, push, stages(pushing))


def _problems(shaders: list[BuiltVariant]) -> Iterator[str]:
    for writer, reader in itertools.pairwise(shaders):
        yield from _unmet_inputs(writer, reader)
    for one, other in itertools.combinations(shaders, 2):
        blocks = one.module.interface.push_constants, other.module.interface.push_constants
        yield from _clashes("the push constants", (one, other), blocks, may_reinterpret=False)
    for slot in _slots(shaders):
        for (one, first), (other, second) in itertools.combinations(slot, 2):
            try:
                merge_aliases([first, second])
            except SpirvError as error:
                yield f"{error}, in {one.variant.name} and {other.variant.name}"
                continue
            if first.block and second.block:
                where = f"set {first.set}, binding {first.binding}"
                yield from _clashes(where, (one, other), (first.block, second.block), first.type == "storage_buffer")


def _unmet_inputs(writer: BuiltVariant, reader: BuiltVariant) -> Iterator[str]:
    def spell(vector: Varying) -> str:
        return f"{f'per-{vector.rate} ' if vector.rate else ''}{vector.type} {vector.name}"

    written = {(each.location, each.component): each for each in vectors(writer.module.interface.outputs or ())}
    for read in vectors(reader.module.interface.inputs or ()):
        given = written.get((read.location, read.component))
        if not given or (given.type, given.rate) != (read.type, read.rate):
            place = f"location {read.location}" + f", component {read.component}" * bool(read.component)
            yield (
                f"{reader.variant.name} reads {spell(read)} at {place}, "
                f"where {writer.variant.name} writes {spell(given) if given else 'nothing'}"
            )


def _clashes(
    where: str, shaders: tuple[BuiltVariant, BuiltVariant], blocks: tuple[Block, Block], may_reinterpret: bool
) -> Iterator[str]:
    """A stage may leave members out, or name them otherwise. What two stages both declare must lie alike."""

    def shape(member: Member) -> Member:
        return member._replace(name="", size=0, members=tuple(map(shape, member.members)))

    def spell(member: Member, shader: BuiltVariant) -> str:
        lengths = "".join(f"[{length or ''}]" for length in member.array)
        return f"{member.type} {member.name}{lengths} at offset {member.offset} in {shader.variant.name}"

    for one, other in itertools.product(*(block.members for block in blocks)):
        overlap = one.offset < other.offset + other.size and other.offset < one.offset + one.size
        if (one.name == other.name or (overlap and not may_reinterpret)) and shape(one) != shape(other):
            yield f"the stages disagree on {where}: {spell(one, shaders[0])}, {spell(other, shaders[1])}"
            return
