"""How CLBlast spells devices and families, beside how OpenCL and tunesmith do."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tunesmith.devices.identity import Device, DeviceType, unify_vendor
from tunesmith.formats.records import plain_name

_TYPES: dict[DeviceType, str] = {
    "cpu": "CPU",
    "gpu": "GPU",
    "accelerator": "accelerator",
    "other": "default",
}
_VENDORS = {
    "Intel(R) Corporation": "Intel",
    "GenuineIntel": "Intel",
    "Advanced Micro Devices, Inc.": "AMD",
    "NVIDIA Corporation": "NVIDIA",
}
_ARCHITECTURES = {"gfx803": "Fiji", "gfx900": "Vega"}


class Spelling(NamedTuple):
    """What CLBlast compares when it looks a device up."""

    type: str
    vendor: str
    architecture: str
    name: str


def snake_case(name: str) -> str:
    """A family's folder is named so, and its entry in CamelCase."""
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def spelling_of(fields: Mapping[str, str]) -> Spelling:
    """From the device fields of a tuner file. Those of 2016 lack the `clblast_` ones."""
    fields = {key: plain_name(value) for key, value in fields.items()}
    vendor = fields.get("device_vendor", "")
    return Spelling(
        fields.get("clblast_device_type", fields.get("device_type", "")),
        fields.get("clblast_device_vendor", _VENDORS.get(vendor, vendor)),
        fields.get("clblast_device_architecture", ""),
        fields.get("clblast_device_name", fields.get("device", "").replace("pthread-", "", 1)),
    )


def device_of(fields: Mapping[str, str]) -> Device:
    """Named as tunesmith would name it if it were here."""
    spelling = spelling_of(fields)
    kinds = {word.lower(): kind for kind, word in _TYPES.items()}
    if not (kind := kinds.get(spelling.type.lower() or "default")):
        raise ValueError(f"`{spelling.type:.40}` is no type of device; use CPU, GPU or accelerator")
    vendor, architecture, name = unify_vendor(spelling.vendor), spelling.architecture, spelling.name
    architecture = "" if architecture == "default" else architecture
    reported = plain_name(fields.get("device", ""))
    if kind == "cpu":
        name = reported or name
    elif vendor == "AMD" and architecture in _ARCHITECTURES.values():
        architecture = reported or architecture
    return Device(
        type=kind,
        vendor=vendor,
        architecture=architecture,
        name=name,
        driver=plain_name(fields.get("platform_version", "")),
    )


def fields_of(device: Device) -> dict[str, str]:
    """The device fields that CLBlast's tuner would write."""
    on_cpu, vendor = device.type == "cpu", device.vendor
    if device.reported_vendor:
        vendor = _VENDORS.get(device.reported_vendor, device.reported_vendor)
    elif vendor == "Qualcomm":
        vendor = "QUALCOMM"
    elif vendor == "AMD" and on_cpu:
        vendor = "AuthenticAMD"
    architecture = "" if on_cpu else _ARCHITECTURES.get(device.architecture, device.architecture)
    return {
        "clblast_device_type": _TYPES[device.type],
        "clblast_device_vendor": vendor,
        "clblast_device_architecture": architecture,
        "clblast_device_name": device.name.replace("pthread-", "", 1),
        "device": (device.architecture if vendor == "AMD" else "") or device.name,
        "device_type": _TYPES[device.type],
        "device_vendor": device.reported_vendor or vendor,
        "device_core_clock": "0",
        "device_compute_units": str(device.limits.compute_units if device.limits else 0),
        "platform_version": " ".join(filter(None, [device.platform, device.driver])),
    }
