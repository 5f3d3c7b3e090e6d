"""Denoise, filter and rotate a series of microscope volumes with gputools."""

import gputools
import numpy as np
from gputools.convolve import median_filter
from stopwatch import SMALL, timed_work

if __name__ == "__main__":
    shape = (16, 32, 32) if SMALL else (96, 256, 256)
    volume = np.random.default_rng(0).poisson(20, shape).astype(np.float32)
    gputools.get_device()
    with timed_work() as results:
        for _ in range(2 if SMALL else 10):
            clean = median_filter(volume, 3)
            background = gputools.gaussian_filter(clean, 4)
            peaks = gputools.max_filter(clean - background, 5)
            results[:] = [gputools.rotate(peaks, (1, 0, 0), 0.3)]
