"""The tables and functions that ExecuTorch's templates call. Names, parameters and results are theirs to the byte."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from vkgen.errors import suggest

T = TypeVar("T")
Slot = int | list[int]  # a fixed number, or a counter that each use advances


class _Dtype(NamedTuple):
    scalar: str  # in a buffer
    vector: str  # in a buffer, without its length
    image_format: str
    prefix: str  # of its samplers, images and texels
    bits: int
    arithmetic: str | None  # the end of its GL_EXT_shader_explicit_arithmetic_types extension


# GLSL has no 64-bit image formats here, so 64-bit types have 32-bit vectors.
_DTYPES = {
    "half": _Dtype("float16_t", "f16vec", "rgba16f", "", 16, "float16"),
    "float": _Dtype("float", "vec", "rgba32f", "", 32, None),
    "double": _Dtype("float64_t", "vec", "rgba32f", "", 64, "float64"),
    "bool": _Dtype("uint8_t", "u8vec", "rgba8ui", "u", 8, "int8"),
    "int8": _Dtype("int8_t", "i8vec", "rgba8i", "i", 8, "int8"),
    "uint8": _Dtype("uint8_t", "u8vec", "rgba8ui", "u", 8, "int8"),
    "int16": _Dtype("int16_t", "i16vec", "rgba16i", "i", 16, "int16"),
    "uint16": _Dtype("uint16_t", "u16vec", "rgba16ui", "u", 16, "int16"),
    "int32": _Dtype("int", "ivec", "rgba32i", "i", 32, None),
    "uint32": _Dtype("uint", "uvec", "rgba32ui", "u", 32, None),
    "int64": _Dtype("int64_t", "ivec", "rgba32i", "i", 64, "int64"),
    "uint64": _Dtype("uint64_t", "uvec", "rgba32ui", "u", 64, "int64"),
}
_ALIASES = {"int": "int32", "uint": "uint32"}
_DTYPES |= {alias: _DTYPES[name] for alias, name in _ALIASES.items()}
_QUALIFIERS = {"r": "readonly", "w": "writeonly", "rw": ""}
_IMAGE_DIMS = {"buffer": 0, "texture2d": 2, "texture3d": 3}


def _by_dims(kind: str) -> Mapping[int, Mapping[str, str]]:
    return MappingProxyType(
        {n: MappingProxyType({name: f"{each.prefix}{kind}{n}D" for name, each in _DTYPES.items()}) for n in (2, 3)}
    )


# Read-only, since every variant sees the same tables.
_SHARED: dict[str, Any] = {
    "PRECISION": "highp",
    "IMAGE_T": _by_dims("image"),
    "SAMPLER_T": _by_dims("sampler"),
    "IMAGE_FORMAT": MappingProxyType({name: each.image_format for name, each in _DTYPES.items()}),
    "get_pos": MappingProxyType({2: "{}.xy".format, 3: lambda position: position}),
}


def variables(params: Mapping[str, Any]) -> dict[str, Any]:
    """All that a template sees. B counts bindings; C counts constant ids, after the three of the local size."""

    def macro_define(name: str) -> str:
        return f"#define {name} {_look_up(scope, name, 'variable')}"

    scope = {**_SHARED, "B": [0], "C": [3], "macro_define": macro_define, **params}
    return scope


def _helper(function: Callable[..., str]) -> Callable[..., str]:
    _SHARED[function.__name__] = function
    return function


def _look_up(table: Mapping[str, T], key: str, what: str) -> T:
    if key not in table:
        raise ValueError(f"unknown {what} {key!r}{suggest(str(key), table)}")
    return table[key]


def _dtype(name: str) -> _Dtype:
    return _look_up(_DTYPES, name, "dtype")


def _take(slot: Slot) -> int:
    if not isinstance(slot, list):
        return slot
    slot[0] += 1
    return slot[0] - 1


def _binding(slot: Slot, *more: str) -> str:
    return f"layout({', '.join(['set = 0', f'binding = {_take(slot)}', *more])})"


def _restrict(access_type: str | None) -> str:
    return f"restrict {_look_up(_QUALIFIERS, (access_type or 'rw').lower(), 'access type')}"


def _is_buffer(storage_type: str) -> bool:
    return storage_type.lower() == "buffer"


@_helper
def buffer_scalar_type(dtype: str) -> str:
    if dtype in _DTYPES:
        return _DTYPES[dtype].scalar
    return f"{dtype}_t" if dtype[-1].isdigit() else dtype


@_helper
def buffer_gvec_type(dtype: str, n: int) -> str:
    return buffer_scalar_type(dtype) if n == 1 else f"{_dtype(dtype).vector}{n}"


@_helper
def gvec_type(dtype: str, n: int) -> str:
    return f"{_dtype(dtype).prefix}vec{n}"


@_helper
def texel_type(dtype: str) -> str:
    return gvec_type(dtype, 4)


@_helper
def texel_component_type(dtype: str) -> str:
    return {"": "float", "i": "int", "u": "uint"}[_dtype(dtype).prefix]


_SHARED |= {"accum_vec_type": texel_type, "accum_scalar_type": texel_component_type}


@_helper
def texel_load_type(dtype: str, storage_type: str) -> str:
    return buffer_gvec_type(dtype, 4) if _is_buffer(storage_type) else texel_type(dtype)


@_helper
def texel_load_component_type(dtype: str, storage_type: str) -> str:
    return (buffer_scalar_type if _is_buffer(storage_type) else texel_component_type)(dtype)


@_helper
def get_higher_precision_dtype(dtype_a: str, dtype_b: str) -> str:
    """A float wins over an integer, then the wider, then the signed, then the first."""

    def precedence(name: str) -> tuple[bool, int, bool]:
        dtype = _dtype(name)
        return not dtype.prefix, dtype.bits, dtype.prefix != "u"

    first, second = (_ALIASES.get(name, name) for name in (dtype_a, dtype_b))
    return first if first == second else max(first, second, key=precedence)


@_helper
def layout_declare_buffer(
    slot: Slot,
    access_type: str,
    var_name: str,
    dtype: str,
    precision: str = "PRECISION",
    is_scalar_array: bool = True,
    vec_size: int = 4,
) -> str:
    element = buffer_gvec_type(dtype, 1 if is_scalar_array else vec_size)
    head = f"{_binding(slot)} buffer {precision} {_restrict(access_type)} {var_name}Buffer"
    return f"\n{head} {{\n    {element} {var_name}[];\n}};\n"


@_helper
def layout_declare_image(
    slot: Slot, access_type: str, var_name: str, dtype: str, precision: str = "PRECISION", image_ndim: int = 3
) -> str:
    facts = _dtype(dtype)
    image = f"{facts.prefix}image{image_ndim}D"
    return f"{_binding(slot, facts.image_format)} uniform {precision} {_restrict(access_type)} {image} {var_name};"


@_helper
def layout_declare_sampler(
    slot: Slot,
    access_type: str,
    var_name: str,
    dtype: str,
    precision: str = "PRECISION",
    access_qualifier: str | None = None,
    image_ndim: int = 3,
) -> str:
    return f"{_binding(slot)} uniform {precision} {_dtype(dtype).prefix}sampler{image_ndim}D {var_name};"


@_helper
def layout_declare_tensor(
    slot: Slot,
    access_type: str,
    var_name: str,
    dtype: str,
    storage_type: str,
    is_scalar_array: bool = True,
    precision: str = "PRECISION",
    vec_size: int = 4,
) -> str:
    common = slot, access_type, var_name, dtype, precision
    if dims := _look_up(_IMAGE_DIMS, storage_type.lower(), "storage type"):
        declare = layout_declare_sampler if access_type.lower() == "r" else layout_declare_image
        return declare(*common, image_ndim=dims)
    return layout_declare_buffer(*common, is_scalar_array, vec_size)


@_helper
def layout_declare_ubo(slot: Slot, *members: str, precision: str = "PRECISION") -> str:
    if len(members) % 2:
        raise ValueError("each member of a uniform block needs a type and a name")
    types, names = members[::2], members[1::2]
    body = "".join(f"  {glsl_type} {name};\n" for glsl_type, name in zip(types, names, strict=True))
    return f"\n{_binding(slot)} uniform {precision} {_restrict('r')} {'_'.join([*names, 'UBO'])} {{\n{body}}};"


@_helper
def layout_declare_spec_const(slot: Slot, type_name: str, var_name: str, initial_val: str | None = None) -> str:
    default = "" if initial_val is None else f" = {initial_val}"
    return f"layout(constant_id = {_take(slot)}) const {type_name} {var_name}{default};"


@_helper
def define_active_storage_type(storage_type: str) -> str:
    _look_up(_IMAGE_DIMS, storage_type.lower(), "storage type")
    return f"#define USING_{storage_type.upper()}"


@_helper
def define_explicit_type_extensions(dtypes: str | list[str]) -> str:
    return _extensions(dtypes, with_storage=False)


@_helper
def define_required_extensions(storage_type: str, dtypes: str | list[str]) -> str:
    return _extensions(dtypes if _is_buffer(storage_type) else [], with_storage=True)


def _extensions(dtypes: str | list[str], with_storage: bool) -> str:
    names = []
    for dtype in map(_DTYPES.get, dtypes if isinstance(dtypes, list) else [dtypes]):
        if dtype and dtype.arithmetic:
            if with_storage and dtype.bits < 32:
                names.append(f"{dtype.bits}bit_storage")
            names.append(f"explicit_arithmetic_types_{dtype.arithmetic}")
    return "\n" + "".join(f"#extension GL_EXT_shader_{name} : require\n" for name in names)
