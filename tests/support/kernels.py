"""What the tests of kernels pass to them, besides arrays."""

import numpy as np

NOTHING = np.zeros(0, np.float32)


class Rows:
    """An array whose rows reach a kernel as addresses. What the kernel writes comes back in it."""

    def __init__(self, array):
        self.array = array
