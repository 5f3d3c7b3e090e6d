"""Tell a broken device from a broken kernel, by a kernel that cannot be at fault."""

from uuid import uuid4

import numpy as np

from tunesmith.errors import DeviceError
from tunesmith.opencl.interface import BuiltKernel, DriverError, Queue


def build_trivial_kernel(queue: Queue) -> BuiltKernel:
    """Proves the compiler: the name is new each time, so no cache can answer."""
    name = f"probe_{uuid4().hex}"
    source = f"kernel void {name}(global int* out) {{ out[get_global_id(0)] = get_global_id(0); }}"
    try:
        kernel = queue.build(source).kernel(name)
    except DriverError as error:
        raise DeviceError(f"it cannot build a one-line kernel: {error}") from None
    if not kernel:
        raise DeviceError("a one-line kernel is missing from its built program")
    return kernel


def launch_trivial_kernel(queue: Queue) -> None:
    kernel, got = build_trivial_kernel(queue), np.empty(64, np.int32)
    try:
        buffer = queue.buffer(got.nbytes)
        kernel.set_argument(0, buffer)
        kernel.launch(got.shape)
        buffer.read(got.view(np.uint8))
    except DriverError as error:
        raise DeviceError(f"it cannot launch a one-line kernel: {error}") from None
    if not np.array_equal(got, np.arange(got.size)):
        raise DeviceError("a one-line kernel gives a wrong result on it")
