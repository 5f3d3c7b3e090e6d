"""What one recorded process wrote: `processes/<id>.jsonl`, and its counters in `<id>.counts`.

The log only grows, and a line counts once its newline is written. The counters are mapped into
the process, so both files are up to date however it ends.
"""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.specs.recorded import Allocation, RecordedArgument

# Launches, how many of them were timed, and the nanoseconds of all and of the quickest.
_COUNTERS = struct.Struct("<QQQQ")


class ProgramLine(Model):
    """Its text is the file `data/<source>`."""

    line: Literal["program"]
    key: str
    source: str = Field(pattern=r"^[0-9a-f]+$")
    options: str


class LaunchLine(Model):
    """The first of a class of similar launches. A later line for its slot replaces it."""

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


class VariedLine(Model):
    """Something differed between two launches of a kernel."""

    line: Literal["varied"]
    program: str
    kernel: str
    what: int | str  # an argument's position, or a size's name


_Line = Annotated[ProgramLine | LaunchLine | VariedLine, Field(discriminator="line")]


@dataclass(frozen=True)
class LaunchClass:
    first: LaunchLine
    launches: int
    device_ms: float
    quickest_ms: float  # unlike the mean, it does not suffer from a cold first launch


@dataclass(frozen=True)
class ProcessLog:
    programs: list[ProgramLine]
    classes: list[LaunchClass]
    varied: list[VariedLine]


def read_process_log(path: Path) -> ProcessLog:
    adapter: TypeAdapter[_Line] = TypeAdapter(_Line)
    lines = []
    for number, text in enumerate(path.read_text("utf-8", "replace").split("\n")[:-1], 1):
        try:
            lines.append(adapter.validate_json(text))
        except ValidationError:
            raise InputError(path, "is damaged; record the program again", number) from None
    counts = path.with_suffix(".counts")
    counters = counts.read_bytes() if counts.exists() else b""
    firsts = {each.slot: each for each in lines if isinstance(each, LaunchLine)}
    return ProcessLog(
        [each for each in lines if isinstance(each, ProgramLine)],
        [_counted(first, counters) for first in firsts.values()],
        [each for each in lines if isinstance(each, VariedLine)],
    )


def _counted(first: LaunchLine, counters: bytes) -> LaunchClass:
    start = first.slot * _COUNTERS.size
    own = counters[start : start + _COUNTERS.size].ljust(_COUNTERS.size, b"\0")
    launches, timed, nanoseconds, quickest = _COUNTERS.unpack(own)
    # Launches that were still running when the process ended count as average ones.
    device_ms = nanoseconds / 1e6 * launches / timed if timed else 0
    return LaunchClass(first, launches, device_ms, quickest / 1e6)
