"""The image that convolution.cl must match."""

import numpy as np
from numpy.typing import NDArray


def reference(
    w: int, h: int, src: NDArray[np.float32], weights: NDArray[np.float32]
) -> NDArray[np.float64]:
    side = round(weights.size**0.5)
    padded = np.pad(src.reshape(h, w), side // 2)
    dst = np.zeros((h, w))
    for y, row in enumerate(dst):
        for line, taps in zip(padded[y : y + side], weights.reshape(side, side), strict=True):
            row += np.correlate(line.astype(np.float64), taps)
    return dst
