"""The lookup of `tuning.hpp`, for the kernels that `read_catalog` gives."""

from collections.abc import Mapping
from typing import Any

from tunesmith.devices.identity import Device
from tunesmith.devices.naming import reported_identity, reported_limits
from tunesmith.headers.choosing import Choice, Refusal, choose, place
from tunesmith.headers.entries import KernelEntries
from tunesmith.headers.spellings import spelling_tables
from tunesmith.settings.imports import Aliases

__all__ = ["Choice", "Refusal", "lookup"]


def lookup(
    kernel: KernelEntries, device: Any, size: Mapping[str, int], aliases: Aliases | None = None
) -> Choice | Refusal:
    """The best configuration of the kernel as it was written that fits the device and the size.

    `device` is a `pyopencl.Device`, or a `Device` of ours that has limits.
    """
    if not isinstance(device, Device):
        identity, limits = reported_identity(device), reported_limits(device)
        driver = device.driver_version
    elif device.limits:
        identity, limits, driver = device.identity, dict(device.limits), device.driver
    else:
        raise ValueError("a lookup needs the device's limits")
    spellings = spelling_tables(aliases or Aliases())
    return choose(kernel, place(identity, limits, spellings, driver), size)
