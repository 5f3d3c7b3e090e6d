"""The description of a device. The generated C++ derives the same identity."""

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
    type: DeviceType
    vendor: str
    architecture: str
    name: str
    driver: str = ""
    platform: str = ""
    limits: Limits | None = None  # unknown for a device that is only imported

    @property
    def identity(self) -> Identity:
        return Identity(self.type, self.vendor, self.architecture, self.name)

    @property
    def key(self) -> str:
        """Changes whenever earlier measurements stop being valid."""
        return digest([*self.identity, self.driver, self.platform])
