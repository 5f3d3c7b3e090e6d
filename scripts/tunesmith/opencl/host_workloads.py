"""Short programs whose time goes to the host: to builds, to buffers and to transfers.

Each returns the milliseconds of its work, and raises DeviceError if its results are wrong.
"""

import time
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
import pyopencl as cl

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError
from tunesmith.opencl.interface import Bytes
from tunesmith.opencl.platforms import device_of_slot

Direction: TypeAlias = Literal["write", "read", "fresh read", "nonblocking write", "upload"]

LARGEST_BYTES = 16 << 20
_SOURCE = """
kernel void step_NAME(global const uint* before, global uint* after) {
    after[get_global_id(0)] = before[get_global_id(0)] + 1;
}
kernel void wave_NAME(global float* values) {
    float x = values[get_global_id(0)];
    for (int i = 0; i < 8; ++i) x = sin(x) + exp(-x * x);
    values[get_global_id(0)] = x;
}"""
_CHAIN_LENGTH = 8
# Programs work between their transfers, so our threads start from sleep.
_PAUSE_SECONDS = 0.001


class HostWorkloads:
    def __init__(self, slot: Slot) -> None:
        device = device_of_slot(slot)
        self.platform_name, self.device_name = device.platform.name.strip(), device.name.strip()
        self._context = cl.Context([device])
        self._queues = [cl.CommandQueue(self._context)]
        self._buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, LARGEST_BYTES)
        self._data = np.arange(LARGEST_BYTES // 4, dtype=np.uint32).view(np.uint8)
        self._copy = np.empty_like(self._data)
        cl.enqueue_copy(self._queues[0], self._buffer, self._data)
        self._step: cl.Kernel | None = None

    def build(self, name: str) -> float:
        """Up to the end of the first launch, before which some drivers compile nothing."""

        def work() -> None:
            kernel = self._built_step(name)
            self._launch(kernel, self._buffer, self._new_buffer(256), 256).wait()

        return _timed(work)

    def temporaries(self, size: int, queues: int) -> float:
        """Each launch of a chain writes a new buffer, and the one before is then freed."""
        self._queues += [cl.CommandQueue(self._context) for _ in range(len(self._queues), queues)]
        step = self._step = self._step or self._built_step("chain")
        first = np.zeros(1, np.uint32)

        def work() -> None:
            before = self._buffer
            for _ in range(_CHAIN_LENGTH):
                after = self._new_buffer(size)
                self._launch(step, before, after, size)
                before = after
            cl.enqueue_copy(self._queues[0], first, before)

        milliseconds = _timed(work)
        _require(first[0] == _CHAIN_LENGTH)
        return milliseconds

    def transfer(self, direction: Direction, size: int) -> float:
        """A write that need not block is timed until it returns, since the program could go on."""
        queue, data = self._queues[0], self._data[:size]
        # NumPy gets an array of this size from the system, and so without pages.
        fresh = np.empty(4 * LARGEST_BYTES, np.uint8)
        copy = (fresh if direction == "fresh read" else self._copy)[:size]
        kept: list[object] = []  # PyOpenCL waits when it drops a transfer's event
        works: dict[Direction, Callable[[], object]] = {
            "write": lambda: cl.enqueue_copy(queue, self._buffer, data),
            "read": lambda: cl.enqueue_copy(queue, copy, self._buffer),
            "fresh read": lambda: cl.enqueue_copy(queue, copy, self._buffer),
            "nonblocking write": lambda: kept.append(
                cl.enqueue_copy(queue, self._buffer, data, is_blocking=False)
            ),
            "upload": lambda: self._upload(data),
        }
        copy[-1] = ~data[-1]
        time.sleep(_PAUSE_SECONDS)
        milliseconds = _timed(works[direction])
        queue.finish()
        if direction.endswith("read"):  # which also shows what was written before
            _require(np.array_equal(copy[::-4099], data[::-4099]))
        return milliseconds

    def _upload(self, data: Bytes) -> None:
        """Some drivers move the data only at the buffer's first use."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        buffer = cl.Buffer(self._context, flags, hostbuf=data)
        cl.enqueue_copy(self._queues[0], self._buffer, buffer, byte_count=256).wait()

    def _new_buffer(self, size: int) -> cl.Buffer:
        return cl.Buffer(self._context, cl.mem_flags.READ_WRITE, size)

    def _built_step(self, name: str) -> cl.Kernel:
        program = cl.Program(self._context, _SOURCE.replace("NAME", name)).build()
        return cl.Kernel(program, f"step_{name}")

    def _launch(self, step: cl.Kernel, before: cl.Buffer, after: cl.Buffer, size: int) -> cl.Event:
        step.set_arg(0, before)
        step.set_arg(1, after)
        return cl.enqueue_nd_range_kernel(self._queues[0], step, (size // 4,), None)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def _require(is_right: object) -> None:
    if not is_right:
        raise DeviceError("a result was wrong")
