"""Print what each macro expands to under some build options, on the first working driver."""

import sys

import numpy as np
import pyopencl as cl

options, *heads = sys.argv[1:]
lines = ' "\\n" '.join(f"TEXT({head})" for head in heads)
source = f"""#define QUOTE(...) #__VA_ARGS__
#define TEXT(...) QUOTE(__VA_ARGS__)
constant char text[] = {lines};
kernel void copy(global char* out) {{ for (int i = 0; i < sizeof text; i++) out[i] = text[i]; }}"""

for platform in cl.get_platforms():
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    try:
        program = cl.Program(context, source).build([options])
    except cl.Error as error:
        print(error, file=sys.stderr)
        continue
    text = np.zeros(1000, np.uint8)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=text)
    program.copy(queue, (1,), None, out)
    cl.enqueue_copy(queue, text, out)
    print(text.tobytes().rstrip(b"\0").decode())
    break
