"""What a tuning job is told about its device."""

import platform
from pathlib import Path
from uuid import uuid4

from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.documents import Model
from tunesmith.errors import DeviceError, InputError
from tunesmith.opencl.discovery import device_matching, fits, full_name, listed_slots, slots_of
from tunesmith.opencl.drivers import how_to_get_a_device
from tunesmith.storage.files import replace_text

JOURNALS = Path("results/journal")
_FORGOTTEN = "forgotten.txt"


def note_forgetting(label: str) -> None:
    """Snakemake does not see a journal, and remakes a deleted export only for a stale reader."""
    replace_text(JOURNALS / label / _FORGOTTEN, uuid4().hex)


class Assignment(Model):
    """A label, and the hardware that bears it."""

    label: str
    match: str
    found: tuple[Slot, ...] = ()  # on the machine that runs Snakemake
    on_cluster: bool = False  # then the job looks for itself, on the node that it was given

    @property
    def journal(self) -> Path:
        return JOURNALS / self.label

    @property
    def key(self) -> str:
        return self.found[0].device.key if self.found else ""

    @property
    def stamp(self) -> str:
        """Changes with the driver, and when measurements are forgotten."""
        note = self.journal / _FORGOTTEN
        return self.key + (note.read_text() if note.exists() else "")

    @property
    def is_elsewhere(self) -> bool:
        """Then its journal is all that there is."""
        return not self.found and not self.on_cluster

    def device(self) -> Device:
        """The one that is here, or else the one that last measured under this label."""
        note = self.journal / "device.json"
        try:
            earlier = Device.model_validate_json(note.read_bytes()) if note.exists() else None
        except ValueError:
            raise InputError(note, "is damaged; delete it, and run where the device is") from None
        if earlier and self.is_elsewhere and fits(self.match, earlier):
            return earlier
        device = self.slots()[0].device
        if earlier and self.on_cluster:
            self._refuse_a_namesake(earlier, device)
        replace_text(note, device.model_dump_json())
        return device

    def slots(self) -> tuple[Slot, ...]:
        if self.found:
            return self.found
        if self.on_cluster and (device := device_matching(self.match)):
            return tuple(slots_of(device))
        names = "; ".join(dict.fromkeys(full_name(slot.device) for slot in listed_slots()))
        if self.on_cluster:
            raise DeviceError(
                f"devices.{self.label}: the job landed on {platform.node()}, where no working "
                f"device matches `{self.match}`; it was given {names or 'none at all'}. "
                f"Nothing was measured. Check the device's `match` and `resources`"
            )
        raise DeviceError(
            f"devices.{self.label}: no working device on this machine matches `{self.match}`; "
            + (f"it has {names}" if names else f"it has none at all; {how_to_get_a_device()}")
        )

    def _refuse_a_namesake(self, earlier: Device, device: Device) -> None:
        """No node sees the others' devices, so only the journal shows that `match` is too short."""
        if earlier.identity != device.identity and fits(self.match, earlier):
            raise DeviceError(
                f"devices.{self.label}: the job landed on {platform.node()} and was given "
                f"{full_name(device)}, but this label's results are from {full_name(earlier)}. "
                f"Nothing was measured. Make `match` longer, and narrow the device's `resources`"
            )
