"""The description of a device."""

from tunesmith.devices.naming import VENDOR_SPELLINGS, DeviceType, Identity, canonical, unify_vendor
from tunesmith.digests import digest
from tunesmith.documents import Model

__all__ = ["VENDOR_SPELLINGS", "Device", "DeviceType", "Identity", "Limits", "unify_vendor"]


class Limits(Model):
    work_group_size: int
    work_item_sizes: tuple[int, ...]
    local_memory: int
    allocation: int
    global_memory: int
    compute_units: int
    images: bool
    extensions: tuple[str, ...]
    non_uniform: bool = True  # a grid may be no multiple of the work-group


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
