"""Price options with PyOpenCL's arrays, written as NumPy would be."""

from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import array, clmath
from stopwatch import SMALL, timed_work

f = np.float32
maths: Any = clmath  # its functions are made when it is imported


def normal(d: Any) -> Any:
    return (maths.erf(d * f(0.70710678)) + f(1)) * f(0.5)


if __name__ == "__main__":
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    random, count = np.random.default_rng(0), 10_000 if SMALL else 4_000_000
    host = [random.uniform(*each, count).astype(f) for each in [(5, 30), (1, 100), (0.25, 10)]]
    with timed_work() as results:
        for _ in range(2 if SMALL else 60):
            s, x, t = (array.to_device(queue, each) for each in host)
            root = maths.sqrt(t) * f(0.3)
            d1 = (maths.log(s / x) + t * f(0.065)) / root
            call = s * normal(d1) - x * maths.exp(t * f(-0.02)) * normal(d1 - root)
            results[:] = call.get(), array.sum(call).get()
