"""What a tuning job is told about its device, and its part of the work."""

import platform
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.documents import Model
from tunesmith.errors import DeviceError, InputError
from tunesmith.opencl.discovery import device_matching, fits, full_name, listed_slots, slots_of
from tunesmith.opencl.drivers import how_to_get_a_device
from tunesmith.storage.files import replace_text

T = TypeVar("T")
_DEVICE = "device.json"
_CHANGED = "forgotten.txt"


def in_shard(work: Sequence[T], shard: tuple[int, int]) -> list[T]:
    """Dealt like cards. Each round starts one shard further, or one might get every large size."""
    part, parts = shard
    return [each for index, each in enumerate(work) if (index + index // parts) % parts == part]


def mark_changed(journal: Path) -> None:
    """Changes the stamp of a device's assignment, so that its exports are made again."""
    replace_text(journal / _CHANGED, uuid4().hex)


def device_of(journal: Path) -> Device | None:
    """The one that last measured under a label."""
    note = journal / _DEVICE
    try:
        return Device.model_validate_json(note.read_bytes()) if note.exists() else None
    except ValueError:
        raise InputError(note, "is damaged; delete it, and run where the device is") from None


class Assignment(Model):
    """A label, and the hardware that bears it."""

    label: str
    match: str
    journals: Path  # it has a folder for each label
    found: tuple[Slot, ...] = ()  # on the machine that runs Snakemake
    on_cluster: bool = False  # then the job looks for itself, on the node that it was given
    is_optional: bool = False  # only its journal names it, so the run goes on without it

    @property
    def journal(self) -> Path:
        return self.journals / self.label

    @property
    def key(self) -> str:
        return self.found[0].device.key if self.found else ""

    @property
    def stamp(self) -> str:
        """Changes with the driver, and when measurements are forgotten."""
        note = self.journal / _CHANGED
        return self.key + (note.read_text() if note.exists() else "")

    @property
    def is_elsewhere(self) -> bool:
        """Then its journal is all that there is."""
        return not self.found and not self.on_cluster

    def device(self) -> Device:
        """The one that is here, or else the one that last measured under this label."""
        earlier = device_of(self.journal)
        if earlier and self.is_elsewhere and fits(self.match, earlier):
            return earlier
        device = self.slots()[0].device
        if earlier and self.on_cluster:
            self._refuse_a_namesake(earlier, device)
            if earlier.key != device.key:  # a new driver, which the submitting node cannot see
                mark_changed(self.journal)
        replace_text(self.journal / _DEVICE, device.model_dump_json())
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
