"""The result that transpose.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(w: int, h: int, src: NDArray[np.float32]) -> NDArray[np.float32]:
    return src.reshape(h, w).T.ravel()
