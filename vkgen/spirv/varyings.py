"""The inputs and outputs of graphics stages, and the locations that they take."""

import itertools
import math
from collections.abc import Iterable, Iterator

from vkgen.spirv.grammar import Decoration, ExecutionModel, Op, StorageClass
from vkgen.spirv.interface import Varying
from vkgen.spirv.layout import SCALARS, Layouts, shape_of
from vkgen.spirv.reader import Binary, SpirvError, Target

_IN, _OUT = StorageClass.Input, StorageClass.Output
# The graphics stages, and which of their sides have a value for each of several vertices.
_ARRAYED_SIDES = {
    ExecutionModel.Vertex: (),
    ExecutionModel.TessellationControl: (_IN, _OUT),
    ExecutionModel.TessellationEvaluation: (_IN,),
    ExecutionModel.Geometry: (_IN,),
    ExecutionModel.Fragment: (),
    **dict.fromkeys((ExecutionModel.TaskEXT, ExecutionModel.TaskNV), ()),
    **dict.fromkeys((ExecutionModel.MeshEXT, ExecutionModel.MeshNV), (_OUT,)),
}
_RATES = {Decoration.Patch: "patch", Decoration.PerPrimitiveEXT: "primitive"}
_MOST_LOCATIONS = 4096  # as in glslang


def read_varyings(binary: Binary, layouts: Layouts, side: int) -> tuple[Varying, ...] | None:
    """Those of one storage class, without built-ins. None in a stage that is not graphics."""
    if binary.execution_model not in _ARRAYED_SIDES:
        return None
    found = []
    for variable, type_id in binary.variables_in(side).items():
        # A block may leave its location and its other qualifiers to its members.
        first_member = binary.decorations.get((binary.element(type_id), 0), {})
        decorations = first_member | binary.decorations.get(variable, {})
        if Decoration.Location in decorations:
            varying = _varying(binary, layouts, variable, type_id, decorations[Decoration.Location])
            is_arrayed = side in _ARRAYED_SIDES[binary.execution_model] and Decoration.Patch not in decorations
            varying = varying._replace(per_vertex=is_arrayed or Decoration.PerVertexKHR in decorations)
            if location_count(varying) > _MOST_LOCATIONS:
                raise SpirvError(f"'{varying.name}' takes more than {_MOST_LOCATIONS:,} locations")
            found.append(varying)
    return tuple(sorted(found, key=lambda each: (each.location, each.component, each.blend_index, each.name)))


def _varying(binary: Binary, layouts: Layouts, target: Target, type_id: int, location: int) -> Varying:
    decorations = binary.decorations.get(target, {})
    location = decorations.get(Decoration.Location, location)
    element, lengths, _ = layouts.unwrap_arrays(type_id)
    members: list[Varying] = []
    for index, member in enumerate(layouts.member_types(element) if binary.types[element][0] == Op.TypeStruct else ()):
        following = members[-1].location + location_count(members[-1]) if members else location
        members.append(_varying(binary, layouts, (element, index), member, following))
    return Varying(
        location,
        binary.name(element if binary.decoration(element, Decoration.Block) else target),  # as stages know a block
        layouts.type_name(element),
        lengths,
        component=decorations.get(Decoration.Component, 0),
        blend_index=decorations.get(Decoration.Index, 0),
        rate=next((rate for decoration, rate in _RATES.items() if decoration in decorations), None),
        members=tuple(members),
    )


def _element_locations(varying: Varying) -> int:
    if varying.members:
        return sum(map(location_count, varying.members))
    scalar, lanes, columns = shape_of(varying.type)
    return columns * (2 if SCALARS[scalar][1] * lanes > 16 else 1)


def location_count(varying: Varying) -> int:
    return math.prod(varying.array[varying.per_vertex :]) * _element_locations(varying)


def vectors(varyings: Iterable[Varying]) -> Iterator[Varying]:
    """The scalars and vectors that these are made of, each with its own location, and named as in `light.axes[1]`."""
    for varying in varyings:
        step = _element_locations(varying)
        for number, indices in enumerate(itertools.product(*map(range, varying.array[varying.per_vertex :]))):
            name, shift = varying.name + "".join(f"[{index}]" for index in indices), number * step
            one = varying._replace(name=name, location=varying.location + shift, array=(), per_vertex=False)
            if not varying.members:
                yield from _columns(one)
            for part in vectors(varying.members):
                rate = part.rate or varying.rate
                yield part._replace(name=f"{name}.{part.name}", location=part.location + shift, rate=rate)


def _columns(varying: Varying) -> list[Varying]:
    scalar, lanes, columns = shape_of(varying.type)
    column, step = varying._replace(type=f"{SCALARS[scalar][0]}vec{lanes}"), _element_locations(varying) // columns
    if columns == 1:
        return [varying]
    return [column._replace(name=f"{column.name}[{at}]", location=column.location + at * step) for at in range(columns)]
