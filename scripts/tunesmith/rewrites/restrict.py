"""Tell the compiler which buffers do not overlap, and which are only read.

Precondition: the buffer overlaps no other argument, unless neither is written. A written buffer is
left alone in a kernel with barriers, fences, atomics or `volatile`: `restrict` would let the
compiler move accesses across them, and work-items may talk through it.
"""

import re
from dataclasses import replace

from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.tree import Function, Node


def restricted(kernel: Function, buffers: Buffers) -> Function:
    parameters = []
    for parameter in kernel.parameters:
        prefix, name = str(parameter.parts[0]), parameter[0].label
        if name in buffers.exclusive and "*" in prefix:
            if not re.search(r"\b(?:__)?restrict", prefix):
                prefix = f"{prefix.rstrip()} restrict "
            is_constant = re.search(r"\b(?:const|(?:__)?constant)\b", prefix.partition("*")[0])
            if name in buffers.indexed - buffers.written and not is_constant:
                prefix = f"const {prefix}"
        parameters.append(Node("declare", [prefix, *parameter.parts[1:]]))
    return replace(kernel, parameters=tuple(parameters))
