"""What a comparison found. It is kept in `results/comparisons/<program>.json`."""

from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from pydantic import ValidationError

from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.record.time_profile import TimeProfile, recorded_profile
from tunesmith.storage.files import replace_text
from tunesmith.storage.withheld import Withheld

_FOLDER = "comparisons"


class WallTimes(Model):
    """Seconds, of runs that nothing observed."""

    plain: tuple[float, ...]
    tuned: tuple[float, ...]
    gain: float  # of the medians
    predicted_gain: float  # from the kernels' gains in tuning alone

    @property
    def medians(self) -> tuple[float, float]:
        return median(self.plain), median(self.tuned)

    @property
    def is_within_noise(self) -> bool:
        return min(self.plain) <= max(self.tuned) and min(self.tuned) <= max(self.plain)


class KernelTimes(Model):
    """Medians over the runs."""

    kernel: str
    launches: int
    tuned_launches: int
    plain_ms: float
    tuned_ms: float
    gain: float | None  # None where the driver gave no times
    predicted_gain: float | None  # None where no launch was tuned


class Results(Model):
    # `varies`: plain runs differ from one another, and tuned runs agree with what is steady.
    verdict: Literal["same", "changed", "varies", "nothing_read"]
    reads: int  # in one run
    bytes: int
    varying_reads: int  # of those, which could not be compared
    tuned_runs: int
    differing_runs: int
    tuned_status: int | None  # of a tuned run that ended as no plain one did
    differing_kernels: tuple[str, ...]  # in the order of their first launches
    tolerated_kernels: tuple[str, ...]  # those of them that the user allows to differ
    differs_without_kernels: bool  # so the handling of builds, buffers or transfers does it


class Comparison(Model):
    format: Literal[1] = 1
    program: str
    library: str  # a digest of the tuned library that ran
    wall: WallTimes
    kernels: tuple[KernelTimes, ...]  # the longest-running first
    results: Results
    withheld: tuple[Withheld, ...]  # by this comparison
    waived: tuple[str, ...] = ()  # the replacements that served, if they rest on conditions
    before: TimeProfile
    after: TimeProfile


class TimePicture(NamedTuple):
    program: str
    before: TimeProfile
    after: TimeProfile | None  # None until the program has been compared
    comparison: Comparison | None


def store_comparison(results: Path, comparison: Comparison) -> None:
    replace_text(results / _FOLDER / f"{comparison.program}.json", comparison.model_dump_json())


def comparison_files(results: Path) -> list[Path]:
    return sorted(results.glob(f"{_FOLDER}/[!.]*.json"))


def time_pictures(results: Path, recordings: list[Path]) -> list[TimePicture]:
    """Where each program's time goes. Once it is compared, both sides are from those runs."""
    pictures = {}
    for folder in recordings:
        if profile := recorded_profile(folder):
            pictures[folder.name] = TimePicture(folder.name, profile, None, None)
    for path in comparison_files(results):
        try:
            it = Comparison.model_validate_json(path.read_bytes())
        except ValidationError:
            raise InputError(path, "is damaged, or from a newer tunesmith; delete it") from None
        pictures[it.program] = TimePicture(it.program, it.before, it.after, it)
    return [*pictures.values()]
