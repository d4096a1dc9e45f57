"""Lays one family's YAML over another's. It works on nodes, so every value keeps the place where it was typed."""

from vkgen.spec.document import Mapping, Node, Scalar, Sequence, as_list, is_null
from vkgen.spec.dtypes import canonical

_JOINED = ("exclude", "include", "when", "c")  # lists to which a family adds its own items


def inherit(base: Mapping, own: Mapping) -> Mapping:
    merged = overlay(base, own)
    for key in _JOINED:
        if key in base.entries and key in own.entries:
            _join(merged, key, as_list(base.entries[key]) + as_list(own.entries[key]))
    inherited, added = base.entries.get("axes"), own.entries.get("axes")
    if isinstance(inherited, Mapping) and isinstance(added, Mapping):
        axes = merged.entries["axes"] = overlay(inherited, added)
        for axis in (axis for axis in added.entries if axis in inherited.entries):
            old, new = axis_as_mapping(axis, inherited.entries[axis]), axis_as_mapping(axis, added.entries[axis])
            axes.entries[axis] = _merge_values(axis, old, new, added.entries[axis])
            # Narrowing is a rule: the axis keeps its values, so that inherited rules and C enums still hold.
            if left_out := _left_out(old, new, added.entries[axis]):
                where = added.key_locations[axis]
                listed = Sequence(tuple(Scalar(text, False, where) for text in left_out), where)
                rule = Mapping({axis: listed}, {axis: where}, where)
                _join(merged, "exclude", (*as_list(merged.entries.get("exclude")), rule))
    return merged


def _join(mapping: Mapping, key: str, items: tuple[Node, ...]) -> None:
    location = mapping.key_locations.setdefault(key, mapping.location)
    mapping.entries[key] = Sequence(items, location)


def overlay(base: Mapping, own: Mapping) -> Mapping:
    """Mappings merge key by key; any other value replaces the inherited one."""
    entries = dict(base.entries)
    for key, node in own.entries.items():
        old = entries.get(key)
        entries[key] = overlay(old, node) if isinstance(old, Mapping) and isinstance(node, Mapping) else node
    return Mapping(entries, base.key_locations | own.key_locations, own.location)


def axis_as_mapping(axis: str, node: Node) -> Mapping:
    """An axis in any of its forms as a mapping, from each value to its settings."""
    values = Mapping({}, {}, node.location)
    for item in as_list(node):
        if isinstance(item, Scalar):
            item = Mapping({item.text: Scalar("", True, item.location)}, {item.text: item.location}, item.location)
        for text, settings in item.entries.items() if isinstance(item, Mapping) else ():
            values.entries[canonical(axis, text)] = settings
            values.key_locations[canonical(axis, text)] = item.key_locations[text]  # type: ignore[union-attr]
    return values


def _merge_values(axis: str, old: Mapping, new: Mapping, typed: Node) -> Node:
    count = sum(len(item.entries) if isinstance(item, Mapping) else 1 for item in as_list(typed))
    if count != len(new.entries) or not count:
        return typed  # it is faulty, and the reader of axes says how
    changed = {text: node for text, node in new.entries.items() if text not in old.entries or not is_null(node)}
    return overlay(old, Mapping(changed, new.key_locations | old.key_locations, new.location))


def _left_out(old: Mapping, new: Mapping, typed: Node) -> list[str]:
    """A list that names an inherited value is the whole axis."""
    if isinstance(typed, Mapping) or not old.entries.keys() & new.entries.keys():
        return []
    return [text for text in old.entries if text not in new.entries]
