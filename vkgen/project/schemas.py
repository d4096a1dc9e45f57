"""The JSON Schemas, as editors get them."""

import json
import re

from vkgen.project.folders import LIBRARY, PACKAGE

NAMES = ("family", "settings", "manifest")


def shipped_families() -> list[str]:
    return sorted(path.stem for path in (LIBRARY / "variants").glob("[!.]*.yaml"))


def schema_text(name: str) -> str:
    """The package's file, with the names of the families that this release ships."""
    schema = json.loads((PACKAGE / f"schemas/{name}.schema.json").read_bytes())
    names = "|".join(map(re.escape, shipped_families()))
    if name == "family":
        schema["properties"]["extends"]["pattern"] = f"^(vkgen/({names})|[^/]+)$"
    if name == "settings":
        schema["$defs"]["shipped"]["pattern"] = f"^({names})( .*)?$"
    return json.dumps(schema, indent=2) + "\n"
