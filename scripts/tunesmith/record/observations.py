"""What the interposer's observer noted of one run of a program, in all of its processes."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from tunesmith.documents import Model
from tunesmith.record.process_files import CounterFile, read_lines
from tunesmith.record.time_profile import TimeProfile

# They have the first slots of counters, as in `Activity` of observer/clock.hpp.
_ACTIVITIES = ("starting", "building", "buffers", "transfers", "launching", "waiting", "observing")


class EntryName(NamedTuple):
    """As `tunesmith trace` takes it."""

    key: str
    number: int


class _LaunchesLine(Model):
    line: Literal["launches"]
    slot: int
    kernel: str
    grid: tuple[int, ...]
    began: int  # by a clock that all processes share
    entry: EntryName | None = None


class _ReadLine(Model):
    line: Literal["read"]
    size: int
    digest: str


class _BinariesLine(Model):
    line: Literal["binaries"]


_Line = Annotated[_LaunchesLine | _ReadLine | _BinariesLine, Field(discriminator="line")]


class TimedLaunches(NamedTuple):
    kernel: str
    grid: tuple[int, ...]
    entry: EntryName | None  # None where they passed through
    launches: int
    device_ms: float


class Read(NamedTuple):
    size: int
    digest: str


@dataclass(frozen=True)
class Observation:
    status: int  # of the program's exit
    profile: TimeProfile
    launches: list[TimedLaunches]  # in the order in which they began
    reads: Counter[Read]  # in no order, since threads and queues have none


def read_observation(folder: Path, wall_seconds: float, status: int) -> Observation:
    adapter: TypeAdapter[_Line] = TypeAdapter(_Line)
    seconds = dict.fromkeys(_ACTIVITIES, 0.0)
    began: list[tuple[int, TimedLaunches]] = []
    reads: Counter[Read] = Counter()
    caches_binaries = False
    for path in folder.glob("*.counts"):
        counters, log = CounterFile(path), path.with_suffix(".jsonl")
        for slot, name in enumerate(_ACTIVITIES):
            seconds[name] += counters[slot].nanoseconds / 1e9
        for line in read_lines(log, adapter) if log.exists() else ():
            if isinstance(line, _ReadLine):
                reads[Read(line.size, line.digest)] += 1
            elif isinstance(line, _LaunchesLine):
                own = counters[line.slot]
                timed = TimedLaunches(
                    line.kernel, line.grid, line.entry, own.launches, own.device_ms
                )
                began.append((line.began, timed))
            else:
                caches_binaries = True
    # Processes that ran side by side share the wall time.
    scale = wall_seconds / max(wall_seconds, sum(seconds.values()))
    seconds = {name: each * scale for name, each in seconds.items()}
    own_work = max(0, wall_seconds - sum(seconds.values()))
    del seconds["observing"]
    profile = TimeProfile(**seconds, own_work=own_work, caches_binaries=caches_binaries)
    launches = [timed for _, timed in sorted(began, key=lambda each: each[0])]
    return Observation(status, profile, launches, reads)
