"""What one buffer must hold after a run."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyopencl as cl

from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.tuning.running.inputs import Array, fields, same_bits
from tunesmith.tuning.running.memory import GuardedBuffer, Memory, upload
from tunesmith.tuning.running.tolerance import outside

# Below this, reading the buffer back costs less than building a kernel to check it.
_ON_DEVICE_BYTES = {False: 1 << 19, True: 1 << 23}  # by whether the device is a CPU
_GROUP = 256


class Expectation:
    def __init__(self, memory: Memory, want: Array, low: Array, high: Array) -> None:
        self._memory, self._want, self._low, self._high = memory, want, low, high
        self._on_device: tuple[cl.Buffer, cl.Buffer, cl.Buffer] | None = None
        queue = memory.queue
        large = memory.nbytes >= _ON_DEVICE_BYTES[bool(queue.device.type & cl.device_type.CPU)]
        if large and isinstance(memory, GuardedBuffer) and not memory.dtype.names:
            lowest = upload(queue, low)
            highest = lowest if high is low else upload(queue, high)
            self._on_device = lowest, highest, upload(queue, np.zeros(1, np.int32))

    def violation(self) -> str | None:
        if self._on_device and not self._found_on_device(*self._on_device):
            return None
        got = self._memory.read()
        if self._low is self._want and same_bits(got, self._want):
            return None
        return describe_violation(got, self._want, self._low, self._high)

    def _found_on_device(self, low: cl.Buffer, high: cl.Buffer, flag: cl.Buffer) -> bool:
        queue, count = self._memory.queue, self._memory.items
        kernel, found = _checker(queue, self._memory.dtype.name), np.zeros(1, np.int32)
        arguments: list[Any] = [self._memory.handle, low, high, np.uint64(count), flag]
        for index, value in enumerate(arguments):
            kernel.set_arg(index, value)
        rounded = -(-count // _GROUP) * _GROUP  # leaves the driver a good work-group size to choose
        cl.enqueue_nd_range_kernel(queue, kernel, (rounded,), None)
        cl.enqueue_copy(queue, found, flag)
        if found[0]:
            cl.enqueue_copy(queue, flag, np.zeros(1, np.int32))
        return bool(found[0])


def describe_violation(got: Array, want: Array, low: Array, high: Array) -> str | None:
    for values, wanted, lowest, highest in zip(*map(fields, (got, want, low, high)), strict=True):
        mask = outside(values, lowest, highest)
        if mask.any():
            first = np.unravel_index(mask.argmax(), mask.shape)
            return (
                f"{np.count_nonzero(mask)} of {mask.size} values differ; "
                f"[{first[0]}] is {values[first]}, not {wanted[first]}"
            )
    return None


@cache
def _checker(queue: cl.CommandQueue, dtype: str) -> cl.Kernel:
    scalar = next(name for name, numpy_name in SCALAR_TYPES.items() if numpy_name == dtype)
    source = files(__package__).joinpath("find_outside.cl").read_text()
    options = [f"-DT={scalar}", f"-DIS_{scalar.upper()}"]
    program = cl.Program(queue.context, source).build(options)
    return cl.Kernel(program, "find_outside")
