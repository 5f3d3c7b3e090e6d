"""A device as this machine offers it."""

from tunesmith.devices.identity import Device
from tunesmith.documents import Model


class Slot(Model):
    device: Device
    position: int  # among the listed devices that have the same description
    hardware: str  # equal for slots that would disturb each other's timing
    is_confined: bool = False  # its workers give up the network, and writing outside their folder

    def confined(self) -> "Slot":
        """For kernels that nobody vouches for. Only on a CPU do they run inside the worker."""
        return self.model_copy(update={"is_confined": self.device.type == "cpu"})
