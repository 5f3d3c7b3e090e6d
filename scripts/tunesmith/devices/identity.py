"""The description of a device. The generated C++ derives the same identity."""

import re
from typing import Literal, NamedTuple

from tunesmith.digests import digest
from tunesmith.documents import Model

DeviceType = Literal["cpu", "gpu", "accelerator", "other"]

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


def is_shared_name(name: str) -> bool:
    """Whether several generations report this name, so that it alone names no device."""
    is_adreno = "adreno" in name.lower() and not re.search("[0-9]", name)
    return is_adreno or name in ("AMD Radeon Graphics", "AMD Radeon(TM) Graphics")


class Limits(Model):
    work_group_size: int
    work_item_sizes: tuple[int, ...]
    local_memory: int
    allocation: int
    global_memory: int
    compute_units: int
    images: bool
    extensions: tuple[str, ...]


class Device(Model):
    """In the words of its driver or of a foreign file. Results are filed under `identity`."""

    type: DeviceType
    vendor: str
    architecture: str
    name: str
    driver: str = ""
    platform: str = ""
    limits: Limits | None = None  # unknown for a device that is only imported
    reported_vendor: str = ""  # before its spelling was unified

    @property
    def identity(self) -> Identity:
        return canonical(Identity(self.type, self.vendor, self.architecture, self.name))

    @property
    def key(self) -> str:
        """Changes whenever earlier measurements stop being valid."""
        return digest(
            [self.type, self.vendor, self.architecture, self.name, self.driver, self.platform]
        )
