"""How a driver's words become the identity that results are filed under.

The generated Python module embeds this file, so it imports nothing but the standard library.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

DeviceType = Literal["cpu", "gpu", "accelerator", "other"]

_TYPE_BITS: dict[int, DeviceType] = {4: "gpu", 2: "cpu", 8: "accelerator"}
# Keys are lower case.
VENDOR_SPELLINGS = {
    "advanced micro devices, inc.": "AMD",
    "amd": "AMD",
    "authenticamd": "AMD",
    "apple": "Apple",
    "arm": "ARM",
    "genuineintel": "Intel",
    "intel": "Intel",
    "intel inc.": "Intel",
    "intel corporation": "Intel",
    "intel(r) corporation": "Intel",
    "nvidia": "NVIDIA",
    "nvidia corporation": "NVIDIA",
    "qualcomm": "Qualcomm",
}


def unify_vendor(vendor: str) -> str:
    return VENDOR_SPELLINGS.get(vendor.strip().lower(), vendor.strip())


class Identity(NamedTuple):
    """One piece of hardware, whatever its driver's version."""

    type: DeviceType
    vendor: str
    architecture: str
    name: str


def reported_identity(device: Any) -> Identity:
    """Of a `pyopencl.Device`. `cpp/description.hpp` agrees."""
    kind: DeviceType = next(
        (name for bit, name in _TYPE_BITS.items() if device.type & bit), "other"
    )
    vendor, architecture, name = unify_vendor(device.vendor), "", device.name.strip()
    extensions = device.extensions.split()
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
    return Identity(kind, vendor, architecture.strip(), name)


def reported_limits(device: Any) -> dict[str, Any]:
    """Of a `pyopencl.Device`, by the names of `Limits`' fields."""
    major = int(device.version.split()[1].partition(".")[0])  # "OpenCL 3.0 ..."
    return {
        "work_group_size": device.max_work_group_size,
        "work_item_sizes": tuple(device.max_work_item_sizes),
        "local_memory": device.local_mem_size,
        "allocation": device.max_mem_alloc_size,
        "global_memory": device.global_mem_size,
        "compute_units": device.max_compute_units,
        "images": bool(device.image_support),
        "extensions": tuple(sorted(device.extensions.split())),
        "non_uniform": major == 2 or (major > 2 and bool(device.non_uniform_work_group_support)),
    }


def canonical(reported: Identity) -> Identity:
    """Without what a system update or a firmware setting changes. `cpp/identity.hpp` agrees."""
    vendor, architecture, name = unify_vendor(reported.vendor), *map(str.strip, reported[2:])
    card, opening, remarks = name.rpartition(" (")
    if opening and re.search("^radeonsi,|DRM |LLVM ", remarks):
        name, architecture = card.strip(), architecture or _mesa_chip(remarks)
    architecture, name = _without_features(architecture), _without_features(name)
    if name.startswith("gfx"):  # ROCm's own name for a card is that of its architecture
        vendor, architecture = vendor or "AMD", architecture or name
    return Identity(reported.type, vendor, architecture, name)


def _mesa_chip(remarks: str) -> str:
    """As in `radeonsi, navi21, LLVM 17.0.6, DRM 3.57, 6.8.0)`. Old versions use capitals."""
    chip = re.split("[ ,)]", remarks.removeprefix("radeonsi, "))[0]
    return "" if chip in ("DRM", "LLVM", "ACO") else chip.lower()


def _without_features(target: str) -> str:
    """As in `gfx906:sramecc+:xnack-`."""
    return re.split("[:+]", target)[0] if target.startswith("gfx") else target


def aliased(name: str, aliases: Mapping[str, str]) -> str:
    return next((new for old, new in aliases.items() if old.casefold() == name.casefold()), name)


def is_shared_name(name: str) -> bool:
    """Whether several generations report this name, so that it alone names no device."""
    is_adreno = "adreno" in name.lower() and not re.search("[0-9]", name)
    return is_adreno or name in ("AMD Radeon Graphics", "AMD Radeon(TM) Graphics")
