"""What one recorded process wrote under `processes/`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter

from tunesmith.documents import Model
from tunesmith.record.process_files import CounterFile, read_lines
from tunesmith.specs.recorded import Allocation, RecordedArgument


class ProgramLine(Model):
    """Its text is the file `data/<source>`."""

    line: Literal["program"]
    key: str
    source: str = Field(pattern=r"^[0-9a-f]+$")
    options: str


class LaunchLine(Model):
    """One of a class of similar launches. A later line with its slot and serial replaces it."""

    line: Literal["launch"]
    slot: int = Field(ge=0)  # of its counters
    program: str  # empty where the source is unknown
    kernel: str
    grid: tuple[int, ...] = Field(min_length=1, max_length=3)
    group: tuple[int, ...]
    offset: tuple[int, ...]
    arguments: tuple[RecordedArgument, ...]
    allocations: tuple[Allocation, ...] = ()
    reason: str = ""  # why it cannot be launched again
    # Since format 2:
    serial: int = 0
    ordinal: int = 0  # among the kernel's launches in this process, from 1
    variety: int = 100  # of its data, in percent; 0 where each allocation is one value all over
    family: str = ""  # equal for classes that differ only in their sets of scalars
    has_exact_scalars: bool = False  # they are the same throughout its class
    is_chosen: bool = True  # whether the user wanted its kernel recorded
    device: str = ""


class TimedLine(Model):
    line: Literal["timed"]
    serial: int
    nanoseconds: int


class RefusedLine(Model):
    """The driver did not accept that launch."""

    line: Literal["refused"]
    serial: int


class VariedLine(Model):
    """Something differed between two launches of a kernel."""

    line: Literal["varied"]
    program: str
    kernel: str
    what: int | str  # an argument's position, or a size's name


_Line = Annotated[
    ProgramLine | LaunchLine | TimedLine | RefusedLine | VariedLine, Field(discriminator="line")
]


class Sample(NamedTuple):
    line: LaunchLine
    own_ms: float  # 0 if it is not known


@dataclass(frozen=True)
class LaunchClass:
    samples: tuple[Sample, ...]  # in the order of their launches
    launches: int
    device_ms: float
    quickest_ms: float  # unlike the mean, it does not suffer from a cold first launch


@dataclass(frozen=True)
class ProcessLog:
    programs: list[ProgramLine]
    classes: list[LaunchClass]
    varied: list[VariedLine]
    has_refused_launches: bool


def read_process_log(path: Path) -> ProcessLog:
    adapter: TypeAdapter[_Line] = TypeAdapter(_Line)
    lines = read_lines(path, adapter)
    refused = {each.serial for each in lines if isinstance(each, RefusedLine)}
    times = {each.serial: each.nanoseconds / 1e6 for each in lines if isinstance(each, TimedLine)}
    by_slot: dict[int, dict[int, Sample]] = defaultdict(dict)
    for each in lines:
        if isinstance(each, LaunchLine) and each.serial not in refused:
            by_slot[each.slot][each.serial] = Sample(each, times.get(each.serial, 0))
    counters = CounterFile(path.with_suffix(".counts"))
    classes = [
        LaunchClass((*samples.values(),), own.launches, own.device_ms, own.quickest / 1e6)
        for slot, samples in by_slot.items()
        if (own := counters[slot]).launches
    ]
    return ProcessLog(
        [each for each in lines if isinstance(each, ProgramLine)],
        _with_families_joined(classes),
        [each for each in lines if isinstance(each, VariedLine)],
        bool(refused),
    )


def _with_families_joined(classes: list[LaunchClass]) -> list[LaunchClass]:
    """A kernel's first few sets of scalars are told apart only if it has no others."""
    firsts = [each.samples[0].line for each in classes]
    with_many = {(line.program, line.kernel) for line in firsts if not line.has_exact_scalars}
    groups = defaultdict(list)
    for line, each in zip(firsts, classes, strict=True):
        kernel = line.program, line.kernel
        groups[kernel, line.family if line.family and kernel in with_many else line.slot].append(
            each
        )
    return [
        LaunchClass(
            tuple(
                sorted((it for each in group for it in each.samples), key=lambda it: it.line.serial)
            ),
            sum(each.launches for each in group),
            sum(each.device_ms for each in group),
            min((each.quickest_ms for each in group if each.quickest_ms), default=0),
        )
        for group in groups.values()
    ]
