"""The image that convolution.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(
    w: int, h: int, src: NDArray[np.float32], weights: NDArray[np.float32]
) -> NDArray[np.float64]:
    side = round(weights.size**0.5)
    padded = np.pad(src.reshape(h, w).astype(np.float64), side // 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side))
    dst: NDArray[np.float64] = np.einsum("yxij,ij->yx", windows, weights.reshape(side, side))
    return dst.ravel()
