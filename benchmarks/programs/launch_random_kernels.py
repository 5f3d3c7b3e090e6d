"""Launch the kernels of kernels.json, and print a digest of each result. It knows no tuner.

python launch_random_kernels.py SCALE,... WIDTHxHEIGHTxLENGTH ...
"""

import json
import sys
import zlib
from pathlib import Path

import numpy as np
import pyopencl as cl

_KERNELS_PER_PROGRAM = 10
_PADDING = 64  # the largest side of a work-group


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue, listed = cl.CommandQueue(context), json.loads(Path("kernels.json").read_text())
    kernels: dict[str, cl.Kernel] = {}
    for start in range(0, len(listed), _KERNELS_PER_PROGRAM):
        text = "".join(each["text"] for each in listed[start : start + _KERNELS_PER_PROGRAM])
        program = cl.Program(context, text).build(["-w"])
        kernels |= {each.function_name: each for each in program.all_kernels()}

    def filled(count: int, scale: float) -> cl.Buffer:
        values = (np.random.default_rng(count).uniform(0.1, 1.1, count) * scale).astype(np.float32)
        return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)

    for size in sys.argv[2:]:
        width, height, length = map(int, size.split("x"))
        for scale in map(float, sys.argv[1].split(",")):
            wide, high = width + _PADDING, height + _PADDING
            a, b = filled(high * length + 9, scale), filled(max(high, length) * wide, 1)
            for each in listed:
                group = each["group"] and tuple(each["group"])
                sides = zip((width, height), group or (1, 1), strict=True)
                grid = tuple(-(-extent // side) * side for extent, side in sides)
                w, h = (width, height) if each["is_guarded"] else grid
                out = np.zeros(w * h, np.float32)
                result = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
                scalars = *map(np.int32, (w, h, length)), np.float32(0.7)
                kernels[each["name"]](queue, grid, group, a, b, result, *scalars)
                cl.enqueue_copy(queue, out, result)
                print("output", each["name"], size, scale, zlib.crc32(out.data))


if __name__ == "__main__":
    main()
