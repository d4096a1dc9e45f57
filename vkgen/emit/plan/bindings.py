"""Whether a binding can hold a tensor, as far as its declared types tell."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vkgen.errors import fault
from vkgen.spec.dtypes import DTYPES, STORAGES, DType, canonical
from vkgen.spec.signature.model import ANY
from vkgen.spirv.interface import Binding, Member
from vkgen.spirv.layout import shape_of

if TYPE_CHECKING:
    from vkgen.emit.catalog import BuiltFamily


def check_bindings(built: "BuiltFamily") -> None:
    """A binding gets the tensor of its name, whose bits it would misread in silence."""
    family = built.family
    assert family.operation
    assert family.code
    tensors = family.operation.signature.tensors
    for variant, _, module in built.shaders:
        for binding in module.interface.bindings:
            if not (operand := tensors.get(binding.name.removeprefix("t_")) or tensors.get(binding.name)):
                continue
            dtype, storage = (variant.axes.get(each, each) for each in (operand.dtype, operand.storage))
            # A plan can refuse the dtypes that its kernel does not take; a grid rule takes them all.
            taken = DTYPES if dtype == ANY and not family.code.files else DTYPES.keys() & {dtype}
            misfits = (other_elements(binding, DTYPES[each]) for each in taken)
            if found := _other_storage(binding, storage):
                problem, advice = f"is {found}, but {operand.name} is a {storage}", "declare the same storage in both"
            elif found := next(filter(None, misfits), None):
                problem = f"holds {found}, but the dtype of {operand.name} is {dtype}"
                advice = "declare the same dtype in both" + "; to take any bits, use uint" * bool(binding.block)
            else:
                continue
            message = f"the binding '{binding.name}' of {variant.template.text} {problem}"
            raise fault(message, family.operation.location, advice, f"in the variant {variant.name}")


def _other_storage(binding: Binding, storage: str) -> str | None:
    if storage not in STORAGES:
        return None
    wanted = None if STORAGES[storage].is_buffer else f"{STORAGES[storage].dims}d"
    return None if binding.dim == wanted else f"a {binding.dim} image" if binding.dim else "a buffer"


def other_elements(binding: Binding, dtype: DType) -> str | None:
    """What the binding holds, if that is not the dtype. In a buffer, unsigned integers and mixed types are raw bits."""
    if binding.format:
        return None if binding.format == dtype.format else binding.format
    if binding.dim:
        texel = f"{(binding.integer_texels or '')[:1]}vec4"
        return None if texel == dtype.texel else texel
    views = buffer_scalars(binding)
    for scalars in views:
        held = DTYPES.get(canonical("dtype", min(scalars))) if len(scalars) == 1 else None
        if not held or held is dtype or not held.is_signed or _only_signs_differ(held, dtype):
            return None
    return " and ".join(min(scalars) for scalars in views)


def _only_signs_differ(one: DType, other: DType) -> bool:
    return one.size == other.size and not one.is_float and not other.is_float


def buffer_scalars(binding: Binding) -> list[set[str]]:
    """The scalar types in each declaration of a buffer."""
    return [set(_scalars(block.members)) for block in (binding.block, *binding.other_blocks) if block]


def _scalars(members: Sequence[Member]) -> Iterator[str]:
    for member in members:
        yield from _scalars(member.members) if member.members else [shape_of(member.type)[0]]
