"""Results as they are read from any foreign file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tunesmith.devices.identity import Device, DeviceType
from tunesmith.digests import canonical_json, digest
from tunesmith.settings.imports import Import
from tunesmith.storage.results import Status

Parameters = dict[str, Any]

# Tuners mark a failure with a huge time: 1e20, or the largest float.
MAX_TIME_MS = 1e15

# Words of a device's name, in lower case, that give its maker away.
_MAKERS: dict[tuple[str, ...], tuple[str, DeviceType]] = {
    ("nvidia", "geforce", "tesla", "quadro", "rtx", "gtx"): ("NVIDIA", "gpu"),
    ("radeon", "instinct", "firepro"): ("AMD", "gpu"),
    ("ryzen", "epyc"): ("AMD", "cpu"),
    ("iris", "arc", "uhd"): ("Intel", "gpu"),
    ("xeon",): ("Intel", "cpu"),
    ("mali", "immortalis"): ("ARM", "gpu"),
    ("adreno",): ("Qualcomm", "gpu"),
}


class Trial(NamedTuple):
    parameters: Parameters
    status: Status
    time_ms: float | None = None
    spread_ms: float | None = None
    runs: int | None = None
    local_memory: int | None = None
    detail: str | None = None


def timed(parameters: Parameters, time_ms: float, runs: int | None = None) -> Trial:
    """A trial that passed, unless no kernel can have taken that time."""
    if math.isfinite(time_ms) and 0 < time_ms < MAX_TIME_MS:
        return Trial(parameters, "ok", time_ms, runs=runs)
    return Trial(parameters, "launch_error", detail="the file gives no possible time")


@dataclass(frozen=True)
class ForeignKernel:
    """Results are compared only where all of this agrees."""

    name: str
    variant: str
    details: Mapping[str, Any]  # has `format`, and whatever else tells one version from another
    known_version: str | None = None  # where the file came from tunesmith

    @property
    def version(self) -> str:
        return self.known_version or digest([self.name, self.variant, self.details])


@dataclass(frozen=True)
class Batch:
    """What one device measured or chose for one kernel and size."""

    device: Device
    kernel: ForeignKernel
    size: Mapping[str, int]
    trials: list[Trial] = field(default_factory=list)
    choice: Parameters | None = None
    best: Mapping[str, Any] | None = None  # columns of `best`, where tuning confirmed a winner
    device_details: Mapping[str, str] | None = None


def named_device(name: str, entry: Import) -> Device:
    """A device of which a file knows only the name. The import's entry can say more."""
    words = set("".join(c if c.isalnum() else " " for c in name.lower()).split())
    vendor, kind = next((maker for keys, maker in _MAKERS.items() if words & {*keys}), ("", "gpu"))
    return Device(
        type=entry.type or kind,
        vendor=entry.vendor or vendor,
        architecture=entry.architecture or "",
        name=name.strip(),
    )
