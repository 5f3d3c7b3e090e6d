"""The product that gemm.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(
    m: int, n: int, k: int, a: NDArray[np.float32], b: NDArray[np.float32]
) -> NDArray[np.float64]:
    return (a.reshape(m, k).astype(np.float64) @ b.reshape(k, n).astype(np.float64)).ravel()
