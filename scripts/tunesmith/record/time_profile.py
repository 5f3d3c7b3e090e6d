"""Where a program's time goes, and how much of it tunesmith could save."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.storage.files import replace_text

LABELS = {
    "starting": "starting the driver",
    "building": "building",
    "buffers": "buffers",
    "transfers": "transfers",
    "launching": "launching",
    "waiting": "waiting for kernels",
    "own_work": "the program's own work",
}
_WORTHWHILE_SHARE = 0.1
_WORTHWHILE_SECONDS = 0.02  # about what starting under `tunesmith run` costs


class TimeProfile(Model):
    """Seconds of wall time, without the cost of measuring them."""

    starting: float
    building: float
    buffers: float
    transfers: float
    launching: float
    waiting: float
    own_work: float
    caches_binaries: bool = False  # it asked for what it built, as programs with a cache do

    @property
    def parts(self) -> dict[str, float]:
        """By label."""
        return {label: getattr(self, name) for name, label in LABELS.items()}

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def recurring(self) -> float:
        """What every run takes."""
        return self.total - (self.building if self.caches_binaries else 0)

    @property
    def avoidable(self) -> float:
        """The most that tunesmith could save: all of the parts that it works on."""
        building = 0 if self.caches_binaries else self.building
        return building + self.buffers + self.transfers + self.waiting

    @property
    def is_worth_tuning(self) -> bool:
        return self.avoidable >= max(_WORTHWHILE_SHARE * self.recurring, _WORTHWHILE_SECONDS)


def combined(
    profiles: Sequence[TimeProfile], how: Callable[[Iterable[float]], float]
) -> TimeProfile:
    """Part by part, as by `sum` or `statistics.median`."""
    parts = {name: how(getattr(each, name) for each in profiles) for name in LABELS}
    return TimeProfile(**parts, caches_binaries=all(each.caches_binaries for each in profiles))


def store_profile(recording: Path, profile: TimeProfile) -> None:
    replace_text(recording / "profiles" / f"{time.time_ns()}.json", profile.model_dump_json())


def recorded_profile(recording: Path) -> TimeProfile | None:
    """Of all its runs together. A recording of format 1 has none."""
    profiles = []
    for path in sorted(recording.glob("profiles/[!.]*.json")):
        try:
            profiles.append(TimeProfile.model_validate_json(path.read_bytes()))
        except ValidationError:
            raise InputError(path, "is damaged; delete it, or record the program again") from None
    return combined(profiles, sum) if profiles else None
