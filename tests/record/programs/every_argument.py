"""A PyOpenCL program whose one kernel takes every kind of argument, and includes files."""

import numpy as np
import pyopencl as cl

SOURCE = """#include "outer.h"
kernel void every(read_only image2d_t picture, sampler_t how, Pair pair, local float* shared,
                  global float* out, global const float* host, global const float* same_host) {
    int x = get_global_id(0), y = get_global_id(1);
    shared[get_local_id(0)] = read_imagef(picture, how, (int2)(x, y)).x * SCALE + pair.b;
    out[y * 8 + x] = shared[get_local_id(0)] + host[x] + same_host[x] + pair.a + EXTRA;
}"""

if __name__ == "__main__":
    devices = (device for each in cl.get_platforms() for device in each.get_devices())
    context = cl.Context([next(each for each in devices if each.type & cl.device_type.CPU)])
    queue = cl.CommandQueue(context)
    kernel = cl.Program(context, SOURCE).build(["-I", "include", "-DEXTRA=2"]).every
    pixels = np.arange(32, dtype=np.float32).reshape(4, 8)
    form = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    picture = cl.create_image(context, flags, form, (8, 4), hostbuf=pixels)
    how = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    pair = np.array((3, 0.5), [("a", "i4"), ("b", "f4")])[()]
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(32, np.float32))
    host = np.arange(128, dtype=np.float32)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
    views = [cl.Buffer(context, flags, hostbuf=part) for part in (host[32:], host[:64])]
    arguments = picture, how, pair, cl.LocalMemory(16), out, *views
    kernel(queue, (8, 3), (4, 1), *arguments, global_offset=(0, 1))
    cl.enqueue_copy(queue, pixels, out)
    print(pixels.sum())
