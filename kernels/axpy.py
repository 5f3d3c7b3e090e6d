"""The update that axpy.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(alpha: float, x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    return y + np.float32(alpha) * x
