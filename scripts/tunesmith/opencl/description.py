"""What a driver says of a device."""

import ctypes
import inspect
import struct
from pathlib import Path

import pyopencl as cl

from tunesmith.devices.identity import Device, Limits
from tunesmith.devices.naming import reported_identity, reported_limits

PCI_DEVICES = Path("/sys/bus/pci/devices")
_AMD_VENDOR_ID = "0x1002"
_UUID, _PCI_BUS_INFO = 0x106A, 0x410F  # CL_DEVICE_UUID_KHR and CL_DEVICE_PCI_BUS_INFO_KHR


def describe(device: cl.Device) -> Device:
    return Device(
        **reported_identity(device)._asdict(),
        reported_vendor=device.vendor.strip(),
        driver=device.driver_version.strip(),
        platform=device.platform.name.strip(),
        limits=Limits(**reported_limits(device)),
    )


def hardware_of(device: cl.Device, description: Device, position: int) -> str:
    """A name for the card that is the same in every job, and if it can be, under every driver.

    A scheduler renumbers the GPUs of each job, and two drivers give one card different UUIDs.
    """
    extensions = device.extensions.split()
    if description.type == "cpu":
        return "cpu"
    if "cl_khr_pci_bus_info" in extensions and (info := query(device, _PCI_BUS_INFO)):
        return _pci(*struct.unpack_from("3I", info))
    if "cl_nv_device_attribute_query" in extensions:
        # The slot is PCI's device number, with the function in its low three bits.
        return _pci(device.pci_domain_id_nv, device.pci_bus_id_nv, device.pci_slot_id_nv >> 3)
    addresses = _amd_addresses(device) if "cl_amd_device_attribute_query" in extensions else []
    if len(addresses) != 1 and "cl_khr_device_uuid" in extensions:
        uuid = query(device, _UUID)
        if any(uuid):
            return f"uuid-{uuid.hex()}"
    return addresses[position % len(addresses)] if addresses else f"{description.key}-{position}"


def query(device: cl.Device, name: int) -> bytes:
    """A 16-byte answer that PyOpenCL has no name for, from the loader that PyOpenCL uses."""
    loader = ctypes.CDLL(inspect.getfile(cl.Device))
    answer = ctypes.create_string_buffer(16)
    handle, room = ctypes.c_void_p(device.int_ptr), ctypes.c_size_t(len(answer))
    return b"" if loader.clGetDeviceInfo(handle, name, room, answer, None) else answer.raw


def _amd_addresses(device: cl.Device) -> list[str]:
    """AMD's topology lacks the PCI domain, so these are all its cards at that bus and number."""
    bus, number = device.topology_amd.bus % 256, device.topology_amd.device % 256  # signed chars
    vendors = sorted(PCI_DEVICES.glob(f"*:{bus:02x}:{number:02x}.0/vendor"))
    cards = (path.parent.name for path in vendors if path.read_text().strip() == _AMD_VENDOR_ID)
    return [_pci(int(card.partition(":")[0], 16), bus, number) for card in cards]


def _pci(domain: int, bus: int, number: int) -> str:
    return f"pci-{domain}-{bus}-{number}"
