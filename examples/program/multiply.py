"""An ordinary OpenCL program, which knows nothing of tunesmith: `multiply.py [N [LAUNCHES]]`."""

import sys
import zlib

import numpy as np
import pyopencl as cl

CODE = """
kernel void multiply(global float* a, global float* b, global float* c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    c[row * n + column] = 0;
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}"""

n, launches = map(int, [*sys.argv[1:], *("256", "1")[len(sys.argv) - 1 :]])
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
kernel = cl.Program(context, CODE).build().multiply
matrices = np.random.default_rng(0).random((3, n, n), np.float32)
a, b, c = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in matrices)
events = [kernel(queue, (n, n), None, a, b, c, np.int32(n)) for _ in range(launches)]
cl.enqueue_copy(queue, matrices[2], c)
milliseconds = sum(each.profile.end - each.profile.start for each in events) / 1e6
print(f"checksum {zlib.crc32(matrices[2]):08x}, in {milliseconds:.2f} ms")
