"""What `when` can ask about the build."""

import functools
import re

from vkgen.project.settings import Settings
from vkgen.spec.expressions import Switches

_OFF = (None, "0", "false", "off", "no")


def switches(settings: Settings) -> Switches:
    macros = {define.name: define.value and define.value.strip().lower() for define in settings.defines}

    @functools.cache
    def has_extension(name: str) -> bool:
        # Only a project that asks pays for a compiler while its variant files are read.
        from vkgen.caching.store import Cache
        from vkgen.compiler import choice, extensions
        from vkgen.project.folders import cache_folder

        if not re.fullmatch(r"GL_\w+", name, re.ASCII):
            raise ValueError(f"'{name}' is no name of a GLSL extension, such as GL_KHR_cooperative_matrix")
        cache = Cache(cache_folder())
        return extensions.has_extension(choice.choose_compiler(settings.compiler, cache), cache, name)

    return {"enabled": lambda macro: macros.get(macro) not in _OFF, "has_extension": has_extension}
