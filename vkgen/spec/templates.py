"""A family's `template`: one file, a name with Jinja in it, or globs that give a variant for each file."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, fault
from vkgen.project.settings import STAGES
from vkgen.spec.defines import has_jinja
from vkgen.spec.document import Node, as_list, as_text
from vkgen.spec.model import Axis, AxisValue, Located
from vkgen.spec.search import Search, is_glob

FILE_AXIS = "file"
STAGE_NAMES = {stage: stage for stage in STAGES} | {
    "compute": "comp",
    "vertex": "vert",
    "fragment": "frag",
    "geometry": "geom",
}

Template = tuple[Located, ...]  # one name, or any number of globs


class Globbed(NamedTuple):
    axis: Axis | None
    files: Mapping[Template, Mapping[str, Located]]  # for each template of globs, its files by their axis values


def read_template(node: Node) -> Template:
    return tuple(Located(as_text(item, "'template'"), item.location) for item in as_list(node) or [node])


def stage_of(name: str) -> str | None:
    return next((suffix for suffix in reversed(posixpath.basename(name).split(".")[1:]) if suffix in STAGES), None)


def glob_templates(
    templates: Iterable[Template], has_stage: bool, search: Search, root_of: Callable[[Location], Path]
) -> Globbed:
    values: dict[str, AxisValue] = {}
    files: dict[Template, dict[str, Located]] = {}
    named: dict[str, str] = {}
    for template in templates:
        if len(template) == 1 and (has_jinja(template[0].text) or not is_glob(template[0].text)):
            continue
        found = files.setdefault(template, {})
        for pattern, location in template:
            names = [name for name in search.glob(pattern, root_of(location)) if has_stage or stage_of(name)]
            if not names:
                note = "without 'stage', only files named for their stage count, as NAME.frag is"
                raise fault(f"no shader matches '{pattern}'", location, *([] if has_stage else [note]))
            fixed = re.split(r"[*?\[{]", pattern.replace("\\", "/"))[0].rpartition("/")[0]
            for name in names:
                value = _file_value(name.removeprefix(fixed).lstrip("/"), location)
                if named.setdefault(value.text, name) != name:
                    raise fault(f"{name} and {named[value.text]} would both be file={value.text}", location)
                values[value.text], found[value.text] = value, Located(name, location)
    first = next(iter(values.values()), None)
    return Globbed(Axis(FILE_AXIS, first.location, values) if first else None, files)


def _file_value(name: str, location: Location) -> AxisValue:
    """`sky/clouds.frag` is `sky_clouds_frag`, whatever other files there are."""
    folder, _, file = name.removesuffix(".j2").rpartition("/")
    text = re.sub(r"[^A-Za-z0-9]", "_", name.removesuffix(".j2"))
    return AxisValue(text, location, {"folder": folder.replace("/", "_"), "stem": file.partition(".")[0]})
