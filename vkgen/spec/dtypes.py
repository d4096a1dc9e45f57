"""Element types, packings and storages: names that carry their GLSL and Vulkan facts."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar, Self

_ARITHMETIC = "GL_EXT_shader_explicit_arithmetic_types_"


class Term(str):
    """A canonical name. It equals each of its spellings, so that `dtype == "half"` holds in a template."""

    kind: ClassVar[str]
    spellings: frozenset[str]

    def __new__(cls, name: str, spellings: str = "", **facts: Any) -> Self:
        term = super().__new__(cls, name)
        term.spellings = frozenset([name, *spellings.split()])
        vars(term).update(facts)
        return term

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and other.lower() in self.spellings

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class DType(Term):
    kind = "dtype"
    scalar: str  # as a buffer stores it
    vector: str
    compute: str  # the narrowest type that holds every value and needs no 8- or 16-bit arithmetic
    compute_vector: str
    prefix: str  # of its sampler, image and texel types
    texel: str
    format: str | None  # type: ignore[assignment]  # the image format qualifier; None for 64-bit types
    vk_format: int
    size: int  # bytes
    is_float: bool
    is_signed: bool
    extensions: tuple[str, ...]  # to store it in a buffer
    arithmetic_extensions: tuple[str, ...]  # to compute in it


class Packing(Term):
    kind = "packing"
    dim: int  # counted from the innermost: W, H, C
    axis: str


class Storage(Term):
    kind = "storage"
    is_buffer: bool
    dims: int


_VECTORS = {
    "float": "vec4",
    "double": "dvec4",
    "int": "ivec4",
    "uint": "uvec4",
    "float16_t": "f16vec4",
    "int8_t": "i8vec4",
    "uint8_t": "u8vec4",
    "int16_t": "i16vec4",
    "uint16_t": "u16vec4",
    "int64_t": "i64vec4",
}


def _dtype(name: str, spellings: str, size: int, scalar: str, compute: str, image: str | None, number: int) -> DType:
    prefix = "u" if scalar.startswith("uint") else "i" if scalar.startswith("int") else ""
    arithmetic = (_ARITHMETIC + scalar.removeprefix("u").removesuffix("_t"),) if scalar.endswith("_t") else ()
    return DType(
        name,
        spellings,
        scalar=scalar,
        vector=_VECTORS[scalar],
        compute=compute,
        compute_vector=_VECTORS[compute],
        prefix=prefix,
        texel=f"{prefix}vec4",
        format=image,
        vk_format=number,
        size=size,
        is_float=compute in ("float", "double"),
        is_signed=compute != "uint",
        extensions=(f"GL_EXT_shader_{8 * size}bit_storage",) if size < 4 else arithmetic,
        arithmetic_extensions=arithmetic,
    )


# In each table the order gives the numbers of the C enum, which never change: append only.
DTYPES: Mapping[str, DType] = {
    str(dtype): dtype
    for dtype in (
        _dtype("f32", "float float32 fp32 float32_t", 4, "float", "float", "rgba32f", 109),
        _dtype("f16", "half float16 fp16 float16_t", 2, "float16_t", "float", "rgba16f", 97),
        _dtype("bf16", "bfloat16 bfloat16_t", 2, "uint16_t", "float", "rgba16ui", 95),
        _dtype("f64", "double float64 fp64 float64_t", 8, "double", "double", None, 0),
        _dtype("i32", "int int32 int32_t", 4, "int", "int", "rgba32i", 108),
        _dtype("u32", "uint uint32 uint32_t", 4, "uint", "uint", "rgba32ui", 107),
        _dtype("i16", "short int16 int16_t", 2, "int16_t", "int", "rgba16i", 96),
        _dtype("u16", "ushort uint16 uint16_t", 2, "uint16_t", "uint", "rgba16ui", 95),
        _dtype("i8", "int8 int8_t", 1, "int8_t", "int", "rgba8i", 42),
        _dtype("u8", "uint8 uint8_t", 1, "uint8_t", "uint", "rgba8ui", 41),
        _dtype("i64", "long int64 int64_t", 8, "int64_t", "int64_t", None, 0),
        _dtype("bool", "boolean", 1, "uint8_t", "uint", "rgba8ui", 41),
    )
}
PACKINGS: Mapping[str, Packing] = {
    "width": Packing("width", "w width_packed w_packed kwidthpacked", dim=0, axis="x"),
    "height": Packing("height", "h height_packed h_packed kheightpacked", dim=1, axis="y"),
    "channels": Packing("channels", "c channel channels_packed c_packed kchannelspacked", dim=2, axis="z"),
}
STORAGES: Mapping[str, Storage] = {
    "texture3d": Storage("texture3d", "texture_3d", is_buffer=False, dims=3),
    "texture2d": Storage("texture2d", "texture_2d", is_buffer=False, dims=2),
    "buffer": Storage("buffer", is_buffer=True, dims=1),
}
TERMS: Mapping[str, Mapping[str, Term]] = {"dtype": DTYPES, "packing": PACKINGS, "storage": STORAGES}

_CANONICAL = {
    (kind, spelling): name
    for kind, terms in TERMS.items()
    for name, term in terms.items()
    for spelling in term.spellings
}


def is_slip(dtype: str) -> bool:
    """Whether an unknown dtype is a misspelt one of ours (`fp61`, `flaot`), and not the project's own (`q4_0`)."""
    import difflib

    spellings = [spelling for kind, spelling in _CANONICAL if kind == "dtype"]
    stems = {re.sub(r"\d.*", "", spelling) for spelling in spellings}
    if (sized := re.fullmatch(r"([a-z]+)(\d+)(_t)?", dtype.lower())) and sized[1] in stems:
        return sized[2] not in ("4", "8", "16", "32", "64")
    scrambled = any(sorted(dtype.lower()) == sorted(spelling) for spelling in spellings)
    is_word = re.fullmatch(r"[A-Za-z]{4,}\d*(_t)?", dtype) is not None
    return scrambled or (is_word and bool(difflib.get_close_matches(dtype.lower(), spellings, cutoff=0.8)))


def canonical(axis: str, text: str) -> str:
    """The one spelling of a dtype, packing or storage. Any other text stays as typed."""
    return _CANONICAL.get((axis, text.lower()), text)
