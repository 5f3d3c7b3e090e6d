"""Tie the labels in the configuration to hardware, here or on a cluster's nodes."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tunesmith.devices.discovery import (
    device_matching,
    every_device,
    full_name,
    listed_slots,
    slots_of,
)
from tunesmith.devices.drivers import how_to_get_a_device
from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.documents import Model
from tunesmith.errors import DeviceError
from tunesmith.settings.devices import DeviceSettings
from tunesmith.storage.files import replace_text

JOURNALS = Path("results/journal")


class Assignment(Model):
    """A label, and the hardware on this machine that bears it."""

    label: str
    match: str
    found: tuple[Slot, ...]
    must_be_here: bool  # a cluster job on the wrong hardware; elsewhere the journal may suffice

    @property
    def journal(self) -> Path:
        return JOURNALS / self.label

    @property
    def key(self) -> str:
        return self.found[0].device.key if self.found else ""

    def device(self) -> Device:
        """The one that is here, or else the one that last measured under this label."""
        note = self.journal / "device.json"
        if not self.found and not self.must_be_here and note.exists():
            return Device.model_validate_json(note.read_bytes())
        device = self.slots()[0].device
        replace_text(note, device.model_dump_json())
        return device

    def slots(self) -> tuple[Slot, ...]:
        if self.found:
            return self.found
        names = "; ".join(dict.fromkeys(full_name(slot.device) for slot in listed_slots()))
        raise DeviceError(
            f"devices.{self.label}: no working device on this machine matches `{self.match}`; "
            + (f"it has {names}" if names else f"it has none at all; {how_to_get_a_device()}")
        )


class Fleet:
    """The devices of one run, and how their jobs share this machine."""

    def __init__(self, settings: Mapping[str, DeviceSettings] | None, in_cluster_job: bool) -> None:
        devices: Mapping[str, Device | None]
        if settings is None:
            devices = working = every_device()
            settings = {label: DeviceSettings(match=each.name) for label, each in working.items()}
        else:
            devices = {label: device_matching(entry.match) for label, entry in settings.items()}
        self.settings = settings
        self.assignments = {
            label: Assignment(
                label=label,
                match=settings[label].match,
                found=tuple(slots_of(device)) if device else (),
                must_be_here=in_cluster_job,
            )
            for label, device in devices.items()
        }

    @property
    def screeners(self) -> list[str]:
        """The CPU devices here. With a new one, kernels that went unscreened get their turn."""
        slots = listed_slots() if self.settings else ()
        return sorted({slot.device.key for slot in slots if slot.device.type == "cpu"})

    def threads(self, label: str, cores: int) -> int:
        """A CPU device takes every core, which keeps other jobs away. GPUs share them."""
        if asked := self.settings[label].cores:
            return asked
        if self._is_cpu(label):
            return cores
        jobs = sum(
            min(len(each.found), self.settings[other].shards)
            for other, each in self.assignments.items()
            if not self._is_cpu(other)
        )
        return max(1, cores // max(1, jobs))

    def resources(self) -> dict[str, Callable[[Any], int | str | None]]:
        """For each resource that some device asks for: its value for a job's wildcards."""

        def lookup(name: str) -> Callable[[Any], int | str | None]:
            return lambda wildcards: self.settings[wildcards.device].resources.get(name)

        return {name: lookup(name) for each in self.settings.values() for name in each.resources}

    def shard(self, wildcards: Any) -> str:
        """Which part of the work is a job's, and of how many, as JSON."""
        part = wildcards.get("shard")
        return f"[{part}, {self.settings[wildcards.device].shards}]" if part else "[0, 1]"

    def sharded(self, wanted: bool) -> str:
        """A pattern for the labels whose work is, or is not, split into shards."""
        labels = [label for label, each in self.settings.items() if (each.shards > 1) == wanted]
        return "|".join(map(re.escape, labels)) or "(?!)"

    def _is_cpu(self, label: str) -> bool:
        return any(slot.device.type == "cpu" for slot in self.assignments[label].found)
