"""Ask OpenCL about devices. Only processes that may crash import this."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import pyopencl as cl

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError
from tunesmith.opencl.description import describe, hardware_of
from tunesmith.opencl.interface import DriverError, Queue
from tunesmith.opencl.queues import DriverQueue
from tunesmith.workers.confinement import confine

SIMULATOR = "Oclgrind"  # its platform's name. It checks kernels, and is no device to tune


def list_slots() -> list[Slot]:
    return [slot for slot, _ in _enumerate()]


def open_queue(wanted: Slot) -> Queue:
    if wanted.is_confined:
        confine()
    try:
        return DriverQueue(device_of_slot(wanted), wanted.device)
    except DriverError as error:
        raise DeviceError(f"it cannot be opened: {error}") from None


def device_of_slot(wanted: Slot) -> cl.Device:
    for slot, device in _enumerate(wanted.device.platform):
        if (slot.device.key, slot.position) == (wanted.device.key, wanted.position):
            return device
    raise DeviceError("OpenCL no longer lists it")


def open_simulator() -> Queue | None:
    """Set `drivers.simulator_environment()` before this process first calls OpenCL."""
    return next((DriverQueue(each, slot.device) for slot, each in _enumerate(SIMULATOR)), None)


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
