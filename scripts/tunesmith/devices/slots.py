"""A device as this machine offers it."""

from tunesmith.devices.identity import Device
from tunesmith.documents import Model


class Slot(Model):
    device: Device
    position: int  # among the listed devices that have the same description
    hardware: str  # equal for slots that would disturb each other's timing
