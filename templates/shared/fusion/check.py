from vkgen.device.checks.formulas import *  # noqa: F403
