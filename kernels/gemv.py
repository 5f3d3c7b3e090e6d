"""The product that gemv.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(
    m: int, n: int, a: NDArray[np.float32], x: NDArray[np.float32]
) -> NDArray[np.float64]:
    y: NDArray[np.float64] = np.einsum("ij,j->i", a.reshape(m, n), x, dtype=np.float64)
    return y
