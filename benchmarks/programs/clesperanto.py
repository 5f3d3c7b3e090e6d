"""Count nuclei in a series of 3-D stacks."""

import numpy as np
import pyclesperanto as cle
from scipy import ndimage
from stopwatch import SMALL, timed_work

if __name__ == "__main__":
    random, shape = np.random.default_rng(0), (16, 64, 64) if SMALL else (64, 512, 512)
    spots = (random.random(shape) < 2e-4).astype(np.float32)
    stack = ndimage.uniform_filter(spots, 5) * 1e4 + random.random(shape, dtype=np.float32)
    cle.select_device()
    # The labels' numbers differ from run to run.
    with timed_work(lambda labels, edges: (labels > 0, edges)) as results:
        for _ in range(2 if SMALL else 12):
            image = cle.push(stack)
            clean = cle.median(image, radius_x=1, radius_y=1, radius_z=1)
            flat = cle.top_hat(clean, radius_x=7, radius_y=7, radius_z=3)
            smooth = cle.gaussian_blur(flat, sigma_x=2, sigma_y=2, sigma_z=1)
            edges = cle.sobel(smooth)
            labels = cle.connected_component_labeling(cle.threshold_otsu(smooth))
            results[:] = cle.pull(labels), cle.pull(edges)
