"""Run random kernels as written and rewritten on the first OpenCL device, and compare their bits.

python tests/rewrites/compare_random_kernels.py FIRST_SEED LAST_SEED
"""

import json
import sys
from collections import Counter
from random import Random

import numpy as np
import pyopencl as cl
from rewrites.random_kernels import INPUTS, SLOTS, RandomKernel
from rewrites.written_specs import offered, random_configuration

from tunesmith.rewrites import text_of
from tunesmith.specs.bindings import extents_of, offset_of
from tunesmith.specs.rewriting import NEUTRAL

CONFIGURATIONS = 4


def outputs(queue, problem, parameters, seed):
    size, numbers = problem.spec.sizes[0], np.random.default_rng(seed)
    arrays = [
        numbers.uniform(-1, 1, INPUTS).astype(np.float32),
        numbers.integers(0, 256, INPUTS, np.uint32),
        numbers.uniform(-1, 1, size["w"] * size["h"] * SLOTS).astype(np.float32),
        np.zeros(2, np.int32),
    ]
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in arrays]
    kernel = cl.Program(queue.context, text_of(problem, parameters, size)).build("-w").k
    scalars = [*(np.int32(size[name]) for name in "whn"), np.float32(0.75)]
    pixels = numbers.uniform(-1, 1, (2, size["h"], size["w"], 4)).astype(np.float32)
    images = [
        cl.image_from_array(queue.context, *each) for each in zip(pixels, (4, 4), "rw", strict=True)
    ]
    kernel.set_args(*buffers, *scalars, *images)
    launch, values = problem.launches[0], size | parameters
    cl.enqueue_nd_range_kernel(
        queue, kernel, *extents_of(launch, values), offset_of(launch, values)
    )
    for array, buffer in zip(arrays, buffers, strict=True):
        cl.enqueue_copy(queue, array, buffer)
    cl.enqueue_copy(queue, pixels[1], images[1], origin=(0, 0), region=(size["w"], size["h"]))
    for reals in (arrays[2], pixels):
        reals[np.isnan(reals)] = np.nan  # a NaN's sign and payload are the compiler's choice
    return [array.tobytes() for array in (*arrays, pixels)]


def compare(seeds):
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    used, differing = Counter(), []
    for seed in seeds:
        random = Random(seed)
        w, h = random.choice([(8, 4), (7, 3), (8, 2)])
        kernel, groups = RandomKernel(seed), {"GX": [1, 2, 4], "GY": [1, 2]}
        if kernel.depends_on_group:
            groups = {"GX": [7 if w == 7 else 4], "GY": [1 if w == 7 else 2]}
        problem = offered(
            kernel.code,
            parameters=groups,
            baseline={name: values[0] for name, values in groups.items()},
            sizes=[{"w": w, "h": h, "n": random.choice([0, 3, 8, 13])}],
            local=["GX", "GY"],
            constraints=["w % GX == 0 and h % GY == 0"],
            **{"global": ["w", "h"]},
        )
        expected = outputs(queue, problem, problem.spec.baseline, seed)
        for _ in range(CONFIGURATIONS):
            chosen = random_configuration(problem, random)
            used.update(name for name, value in NEUTRAL.items() if chosen.get(name, value) != value)
            if outputs(queue, problem, chosen, seed) != expected:
                differing.append([seed, chosen])
    return {"platform": queue.device.platform.name, "used": used, "differing": differing}


if __name__ == "__main__":
    print(json.dumps(compare(range(int(sys.argv[1]), int(sys.argv[2]) + 1))))
