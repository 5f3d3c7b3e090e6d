"""Ask OpenCL about devices. Only processes that may crash import this."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from uuid import uuid4

import numpy as np
import pyopencl as cl

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError
from tunesmith.opencl.description import describe, hardware_of

SIMULATOR = "Oclgrind"  # its platform's name. It checks kernels, and is no device to tune


def list_slots() -> list[Slot]:
    return [slot for slot, _ in _enumerate()]


def open_queue(wanted: Slot) -> cl.CommandQueue:
    """A profiling queue in a context of its own."""
    for slot, device in _enumerate(wanted.device.platform):
        if (slot.device.key, slot.position) == (wanted.device.key, wanted.position):
            profiling = cl.command_queue_properties.PROFILING_ENABLE
            try:
                return cl.CommandQueue(_context(device), properties=profiling)
            except cl.Error as error:
                raise DeviceError(f"it cannot be opened: {error}") from None
    raise DeviceError("OpenCL no longer lists it")


@cache
def _context(device: cl.Device) -> cl.Context:
    """Kept for good: on Intel's runtime a queue does not keep its context alive."""
    return cl.Context([device])


def build_log(error: cl.Error) -> str:
    """The compiler's own words, without PyOpenCL's around them."""
    text = str(error).partition("\n\n(options: ")[0]
    return text.partition(">:\n\n")[2].strip() or text


def build_trivial_kernel(queue: cl.CommandQueue) -> cl.Kernel:
    """Proves the compiler: the name is new each time, so no cache can answer."""
    name = f"probe_{uuid4().hex}"
    source = f"kernel void {name}(global int* out) {{ out[get_global_id(0)] = get_global_id(0); }}"
    try:
        return cl.Kernel(cl.Program(queue.context, source).build(), name)
    except cl.Error as error:
        raise DeviceError(f"it cannot build a one-line kernel: {build_log(error)}") from None


def launch_trivial_kernel(queue: cl.CommandQueue) -> None:
    kernel, got = build_trivial_kernel(queue), np.empty(64, np.int32)
    try:
        buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, got.nbytes)
        kernel.set_arg(0, buffer)
        cl.enqueue_nd_range_kernel(queue, kernel, got.shape, None)
        cl.enqueue_copy(queue, got, buffer)
    except cl.Error as error:
        raise DeviceError(f"it cannot launch a one-line kernel: {error}") from None
    if not np.array_equal(got, np.arange(got.size)):
        raise DeviceError("a one-line kernel gives a wrong result on it")


def _enumerate(only: str = "") -> Iterator[tuple[Slot, cl.Device]]:
    """Asking a platform for its devices starts its driver, so `only` names the one to ask."""
    devices: list[cl.Device] = []
    # Having no platform, or a platform without devices, is reported as an error.
    with suppress(cl.Error):
        for platform in cl.get_platforms():
            with suppress(cl.Error):
                if only in platform.name and (only or platform.name != SIMULATOR):
                    devices += platform.get_devices()
    seen: Counter[str] = Counter()
    for device in devices:
        description = describe(device)
        position = seen[description.key]
        seen[description.key] += 1
        hardware = hardware_of(device, description, position)
        yield Slot(device=description, position=position, hardware=hardware), device
