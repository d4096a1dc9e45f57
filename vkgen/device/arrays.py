"""From a user's NumPy array and layout words to a Tensor."""

from typing import Any

import numpy as np

from vkgen.device.errors import PlanError
from vkgen.device.tensors import Array, Tensor
from vkgen.errors import suggest
from vkgen.spec.dtypes import TERMS, canonical


def term(kind: str, word: str) -> str:
    """The one spelling of a dtype, packing or storage."""
    if (name := canonical(kind, word)) not in TERMS[kind]:
        raise PlanError("argument", f"unknown {kind} '{word}'{suggest(word, TERMS[kind])}")
    return name


def dtype_name(dtype: Any) -> str:
    """vkgen's name for one of its own spellings, or for a NumPy type."""
    return term("dtype", dtype if isinstance(dtype, str) else np.dtype(dtype).name)


def describe(array: Array, storage: str, packing: str | None) -> Tensor:
    """With no packing, a buffer keeps the array's strides."""
    tensor = Tensor(array.shape, dtype_name(array.dtype), term("storage", storage), term("packing", packing or "width"))
    whole_elements = not any(stride % array.itemsize for stride in array.strides)
    if tensor.is_buffer and packing is None and whole_elements and not array.flags.c_contiguous:
        return tensor.strided([stride // array.itemsize for stride in array.strides])
    return tensor
