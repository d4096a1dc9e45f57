import numpy as np

from vkgen.device.checks import within


def reference(op, a, slope, dtype):
    exact = np.where(a < 0, slope * a, a) if op == "leaky_relu" else np.clip(slope * a + 0.5, 0, 1)
    narrowing = 2**13 * (abs(exact) + 2**-4) if dtype == "f16" else 0  # it may round either way, and flush
    return within(exact, ulps=2 * (abs(slope * a) + abs(exact)) + narrowing, of=1)
