"""Ask OpenCL about devices. Only processes that may crash import this."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from uuid import uuid4

import numpy as np
import pyopencl as cl

from tunesmith.devices.identity import Device, DeviceType, Limits, unify_vendor
from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError

_TYPES: dict[int, DeviceType] = {
    cl.device_type.GPU: "gpu",
    cl.device_type.CPU: "cpu",
    cl.device_type.ACCELERATOR: "accelerator",
}


def describe(device: cl.Device) -> Device:
    kind = next((name for bit, name in _TYPES.items() if device.type & bit), "other")
    vendor, name = unify_vendor(device.vendor), device.name.strip()
    extensions = tuple(sorted(device.extensions.split()))
    architecture = ""
    if kind == "cpu":
        # Two runtimes on one processor differ as much as two GPU generations.
        architecture = device.platform.name
    elif "cl_nv_device_attribute_query" in extensions:
        major, minor = device.compute_capability_major_nv, device.compute_capability_minor_nv
        architecture = f"SM{major}.{minor}"
    elif "cl_amd_device_attribute_query" in extensions:
        architecture, name = name, device.board_name_amd.strip() or name
    elif vendor == "Qualcomm":
        architecture = device.opencl_c_version  # Adreno generations share one name
    return Device(
        type=kind,
        vendor=vendor,
        architecture=architecture.strip(),
        name=name,
        driver=device.driver_version.strip(),
        platform=device.platform.name.strip(),
        limits=Limits(
            work_group_size=device.max_work_group_size,
            work_item_sizes=tuple(device.max_work_item_sizes),
            local_memory=device.local_mem_size,
            allocation=device.max_mem_alloc_size,
            global_memory=device.global_mem_size,
            compute_units=device.max_compute_units,
            images=bool(device.image_support),
            extensions=extensions,
        ),
    )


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
                if only in platform.name:
                    devices += platform.get_devices()
    seen: Counter[str] = Counter()
    for device in devices:
        description = describe(device)
        position = seen[description.key]
        seen[description.key] += 1
        hardware = _hardware(device, description, position)
        yield Slot(device=description, position=position, hardware=hardware), device


def _hardware(device: cl.Device, description: Device, position: int) -> str:
    """A bus address where there is one, since a scheduler renumbers the GPUs of each job."""
    if description.type == "cpu":
        return "cpu"
    if "cl_nv_device_attribute_query" in device.extensions:
        return f"pci-{device.pci_domain_id_nv}-{device.pci_bus_id_nv}-{device.pci_slot_id_nv}"
    if "cl_amd_device_attribute_query" in device.extensions:
        return f"pci-{device.topology_amd.bus}-{device.topology_amd.device}"
    return f"{description.key}-{position}"
