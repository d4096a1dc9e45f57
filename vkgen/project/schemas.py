"""The JSON Schemas, as editors get them."""

import json
import re
from typing import Any

from vkgen.project.folders import LIBRARY, PACKAGE

NAMES = ("family", "settings", "strategy", "manifest")


def shipped_families() -> list[str]:
    return sorted(path.stem for path in (LIBRARY / "variants").glob("[!.]*.yaml"))


def schema_text(name: str) -> str:
    """The package's file, with the names of the families that this release ships."""
    if name == "strategy":
        return _text(_strategy_schema())
    schema = _read(name)
    names = "|".join(map(re.escape, shipped_families()))
    if name == "family":
        schema["properties"]["extends"]["pattern"] = f"^(vkgen/({names})|[^/]+)$"
    if name == "settings":
        schema["$defs"]["shipped"]["pattern"] = f"^({names})( .*)?$"
    return _text(schema)


def _strategy_schema() -> Any:
    """A strategy has some of a family's keys."""
    from vkgen.spec.signature.read import CODE_KEYS

    schema = _read("family")
    return schema | {"title": "A vkgen strategy", "properties": {key: schema["properties"][key] for key in CODE_KEYS}}


def _read(name: str) -> Any:
    return json.loads((PACKAGE / f"schemas/{name}.schema.json").read_bytes())


def _text(schema: Any) -> str:
    return json.dumps(schema, indent=2) + "\n"
