"""Measure how fast a device can move memory, and multiply and add."""

from importlib.resources import files
from pathlib import Path

import numpy as np

from tunesmith.documents import Model
from tunesmith.opencl.interface import KernelArgument, Queue
from tunesmith.tuning.running.services import Measurer
from tunesmith.workers.worker import deadline

_MOST_BYTES = 1 << 28  # far more than a cache holds
_ITEMS_PER_UNIT, _OPERATIONS_PER_ITEM = 1 << 13, 2 * 16 * 8 * 64  # as in limits.cl
_RUNS, _SECONDS = 5, 60


class MeasuredLimits(Model):
    format: int = 1
    gbps: float  # read and written
    gflops: float  # of `float`, with a multiply-add as two


def limits_file(journal: Path, device_key: str) -> Path:
    return journal / f"limits-{device_key}.json"


def measure_limits(measurer: Measurer) -> MeasuredLimits:
    """In a worker."""
    queue, limits = measurer.queue, measurer.queue.device.limits
    assert limits
    nbytes = min(_MOST_BYTES, limits.allocation // 2) // 4096 * 4096
    items = min(_ITEMS_PER_UNIT * limits.compute_units, nbytes // 64)
    with deadline(_SECONDS):
        buffers = [queue.buffer(nbytes) for _ in range(2)]
        for buffer in buffers:
            buffer.fill(np.zeros(4, np.uint8))
        return MeasuredLimits(
            gbps=2 * nbytes / _quickest_ns(queue, "copy", [*buffers], nbytes // 16),
            gflops=_OPERATIONS_PER_ITEM
            * items
            / _quickest_ns(queue, "multiply_add", [*buffers], items),
        )


def _quickest_ns(queue: Queue, name: str, arguments: list[KernelArgument], items: int) -> int:
    kernel = queue.build(files(__package__).joinpath("limits.cl").read_text()).kernel(name)
    assert kernel
    for index, argument in enumerate(arguments):
        kernel.set_argument(index, argument)
    events = [kernel.launch((items,)) for _ in range(_RUNS)]
    queue.finish()
    return max(min(end - start for start, end in (each.interval_ns() for each in events)), 1)
