"""The functions that templates call to declare their interface."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

from vkgen.errors import suggest
from vkgen.spec.dtypes import DTYPES, PACKINGS, STORAGES, DType, Storage, canonical
from vkgen.spec.signature.blocks import FIRST_CONSTANT_ID, block_glsl
from vkgen.spec.signature.model import ParameterBlock

_QUALIFIERS = {"read": "readonly ", "write": "writeonly ", "read_write": ""}


def _lookup(table: Mapping[str, Any], kind: str, name: object) -> Any:
    text = canonical(kind, str(name))
    if text not in table:
        raise ValueError(f"unknown {kind} '{text}'{suggest(text, table)}")
    return table[text]


def _glsl(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Helpers:
    """Counts what one variant has declared so far."""

    def __init__(self) -> None:
        self.blocks: Mapping[str, ParameterBlock] = {}  # those that the family can declare
        self.start_variant({})

    def start_variant(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self.extensions: dict[str, None] = {}
        self._bindings: dict[str, int] = {}
        self._next_binding = 0
        self._spec_ids: dict[int, str] = {}

    def globals(self) -> dict[str, Any]:
        functions: list[Callable[..., Any]] = [
            self.tensor,
            self.buffer,
            self.next_binding,
            self.declare,
            self.formula_function,
            self.push_constants,
            self.spec_constant,
            self.local_size,
            self.require,
            self.fail,
        ]
        tables = {"dtypes": dict(DTYPES), "packings": dict(PACKINGS), "storages": dict(STORAGES)}
        return {function.__name__: function for function in functions} | tables

    def next_binding(self) -> int:
        self._next_binding += 1
        return self._next_binding - 1

    def _bind(self, name: str, binding: int | str | None) -> int:
        if binding is None:
            number = self.next_binding()
        else:
            number = binding if isinstance(binding, int) else _lookup(self._bindings, "binding", binding)
            self._next_binding = max(self._next_binding, number + 1)
        self._bindings[str(name)] = number
        return number

    def tensor(
        self,
        name: str,
        access: str,
        dtype: str | None = None,
        storage: str | None = None,
        vector: bool = False,
        binding: int | str | None = None,
    ) -> str:
        if dtype is None and "dtype" not in self._variables:
            raise ValueError("tensor() needs dtype=, since this variant has no dtype axis")
        element: DType = _lookup(DTYPES, "dtype", self._variables["dtype"] if dtype is None else dtype)
        kind: Storage = _lookup(
            STORAGES, "storage", self._variables.get("storage", "texture3d") if storage is None else storage
        )
        if kind.is_buffer:
            self.require(element.extensions)
            return self.buffer(name, access, element.vector if vector else element.scalar, binding)
        if element.format is None:
            raise ValueError(f"a texture cannot hold {element}; exclude this combination, or use a buffer")
        qualifier, slot = _lookup(_QUALIFIERS, "access", access), f"set = 0, binding = {self._bind(name, binding)}"
        if access == "read":
            return f"layout({slot}) uniform {element.prefix}sampler{kind.dims}D {name};"
        return f"layout({slot}, {element.format}) uniform {qualifier}{element.prefix}image{kind.dims}D {name};"

    def buffer(
        self, name: str, access: str, type: str, binding: int | str | None = None, restrict: bool = False
    ) -> str:
        qualifiers = ("restrict " if restrict else "") + _lookup(_QUALIFIERS, "access", access)
        slot = f"set = 0, binding = {self._bind(name, binding)}"
        return f"layout({slot}, std430) {qualifiers}buffer {name}_block {{ {type} {name}[]; }};"

    def declare(self, block: str = "", /, **types: str) -> str:
        name = str(block or self._variables["family"])
        if name not in self.blocks:
            problem = f"there is no block '{name}'" if block else "the variant file has no `push` or `constants`"
            raise ValueError(problem + suggest(name, self.blocks))
        for constant in self.blocks[name].all_constants:
            self.spec_constant(constant.type, constant.name, constant.default, constant.id)
        return block_glsl(self.blocks[name], types)

    def formula_function(self, text: str, inputs: Iterable[str]) -> Any:
        from vkgen.render.formula_function import formula_function  # most projects need no formula's parser

        return formula_function(str(text), getattr(text, "location", None), tuple(inputs))

    def push_constants(self, *members: str | Iterable[str], instance: str = "") -> str:
        lines = [f"  {member.rstrip(';')};" for member in _flatten(members)]
        return "\n".join(["layout(push_constant) uniform Push {", *lines, f"}} {instance};" if instance else "};"])

    def spec_constant(self, type: str, name: str, default: object, id: int | None = None) -> str:
        if id is None:
            id = max([FIRST_CONSTANT_ID - 1, *self._spec_ids]) + 1
        if self._spec_ids.setdefault(id, name) != name:
            raise ValueError(f"specialization constant {id} is already {self._spec_ids[id]}")
        return f"layout(constant_id = {id}) const {type} {name} = {_glsl(default)};"

    def local_size(self, x: int, y: int = 1, z: int = 1, specializable: bool = True) -> str:
        line = f"layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"
        if not specializable:
            return line
        for id in range(FIRST_CONSTANT_ID):
            self.spec_constant("uint", "the local size", 0, id)
        return f"{line}\nlayout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;"

    def require(self, *extensions: str | Iterable[str]) -> str:
        self.extensions.update(dict.fromkeys(_flatten(extensions)))
        return ""

    def fail(self, message: object) -> NoReturn:
        raise ValueError(str(message))


def _flatten(arguments: Iterable[str | Iterable[str]]) -> list[str]:
    return [str(item) for argument in arguments for item in ([argument] if isinstance(argument, str) else argument)]
