from vkgen.device.checks import NoReference


def reference():
    raise NoReference("a formula")
