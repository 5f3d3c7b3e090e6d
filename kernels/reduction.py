"""The sum that reduction.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(x: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.array([x.sum(dtype=np.float64)])
