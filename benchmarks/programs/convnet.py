"""Inference with a small convolutional network. DEV=CL has tinygrad use OpenCL."""

from itertools import pairwise

import numpy as np
from stopwatch import SMALL, timed_work
from tinygrad import Tensor, TinyJit

random = np.random.default_rng(0)


def weights(*shape: int) -> Tensor:
    return Tensor(random.standard_normal(shape, dtype=np.float32) * 0.05).realize()


def infer(x: Tensor) -> Tensor:
    for each in filters:
        x = x.conv2d(each, padding=1).relu().max_pool2d()
    return (x.mean((2, 3)) @ head).softmax().realize()


if __name__ == "__main__":
    widths = [3, 8, 16] if SMALL else [3, 64, 128, 256]
    filters = [weights(after, before, 3, 3) for before, after in pairwise(widths)]
    head, network = weights(widths[-1], 100), TinyJit(infer)
    batch = random.standard_normal((2, 3, 16, 16) if SMALL else (64, 3, 128, 128), dtype=np.float32)
    with timed_work() as results:
        for _ in range(3 if SMALL else 100):
            results[:] = [network(Tensor(batch).realize()).numpy()]
