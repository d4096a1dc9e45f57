from vkgen.device.checks import within


def reference(x, gain):
    total = within(gain * x.sum(), ulps=x.size / 2 + 1, of=gain * abs(x).sum())
    return total, abs(x).max(initial=0)
