"""What `when` can ask about the build."""

from vkgen.project.settings import Settings
from vkgen.spec.expressions import Switches

_OFF = (None, "0", "false", "off", "no")


def switches(settings: Settings) -> Switches:
    macros = {define.name: define.value and define.value.strip().lower() for define in settings.defines}
    return {"enabled": lambda macro: macros.get(macro) not in _OFF}
