"""The append-only record of every measurement: `<device>/<kernel>/<key>-<writer>.jsonl`.

Each file has one writer, so nothing depends on locks. Its first line is a header, and each later
line is one record. A record counts once its newline is written, so a torn last line is ignored.
"""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args
from uuid import uuid4

from tunesmith import __version__
from tunesmith.devices.identity import Device
from tunesmith.digests import digest
from tunesmith.errors import InputError, TunesmithError
from tunesmith.logs import logger
from tunesmith.outcomes import CacheState, Status

FORMAT = 3  # each only adds records, and fields with defaults, so one reader takes them all
_SYNC_SECONDS = 1.0

Round: TypeAlias = Literal["search", "exchange"]
# `sample` simulates a few work-items. `page` has an unmapped page after each buffer. `trial` stands
# for a timed run. `data` has other contents in the buffers, and `nudge` seeks what they reach.
# A `corner` is large in all sizes together.
Method: TypeAlias = Literal[
    "device", "simulator", "sample", "page", "trial", "data", "nudge", "corner"
]


@dataclass(frozen=True, slots=True)
class Launching:
    """Written before a launch, so that one which takes the whole job down has a culprit."""

    size: str
    parameters: str


@dataclass(frozen=True, slots=True)
class Trial:
    size: str
    parameters: str
    status: Status
    time_ms: float | None = None
    spread_ms: float | None = None
    runs: int = 0
    local_memory: int | None = None
    detail: str = ""
    round: Round = "search"
    search: str = ""  # the space, strategy and seed whose budget paid for it
    seconds: float = 0.0  # of that budget, since the trial before
    seed: int = 0
    tunesmith: str = __version__
    energy_mj: float | None = None  # of one launch; only a final measures it
    energy_spread_mj: float | None = None


@dataclass(frozen=True, slots=True)
class Searched:
    """A search has used up this many seconds, or its whole space."""

    size: str
    search: str
    seconds: float


@dataclass(frozen=True, slots=True)
class Final:
    """The leaders and the baseline, built alone and timed in turns."""

    size: str
    round: Round
    field: str  # a digest of who took part
    trials: tuple[Trial, ...]
    disturbed: bool = False  # by other work on the machine
    doubted: tuple[str, ...] = ()  # these may owe their gain to that, and cannot win


@dataclass(frozen=True, slots=True)
class Conditions:
    """How all of a recorded launch's trials are timed."""

    size: str
    caches: CacheState


@dataclass(frozen=True, slots=True)
class Refusal:
    """The baseline is unfit to check others against."""

    size: str
    baseline: str
    verdict: str
    reason: str


@dataclass(frozen=True, slots=True)
class Check:
    """An untimed run, mostly at a size that is not tuned."""

    size: str
    parameters: str
    method: Method
    status: Status | None  # None: the run proves nothing, for the reason in `detail`
    detail: str = ""
    findings: tuple[str, ...] = ()  # they count against it unless the baseline has them too
    baseline: str = ""
    round: Round = "search"


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the checks of one configuration come to."""

    parameters: str
    basis: str  # a digest of the method, the constraints and the baseline
    barred: bool = False
    rule: str = ""  # an expression that a size must meet
    pinned: tuple[str, ...] = ()  # these sizes may only have values at which it passed
    suggestion: str = ""
    round: Round = "search"
    reason: str = ""  # for the rule, with its remedy, where no failure explains it


@dataclass(frozen=True, slots=True)
class Saving:
    """Whether a saving on the host pays, by the times of a workload without it and with it."""

    saving: str  # builds, buffers or transfers
    settings: str  # as in TUNESMITH_SAVINGS; empty if it does not pay
    plain_ms: float
    time_ms: float
    reported_platform: str  # by these two, the library knows the device
    reported_name: str


Record: TypeAlias = (
    Launching | Trial | Searched | Final | Conditions | Refusal | Check | Evidence | Saving
)
_RECORDS: dict[str, type[Record]] = {kind.__name__: kind for kind in get_args(Record)}


@dataclass
class Journal:
    """One version of one kernel on one device and driver."""

    folder: Path
    version: str
    device: Device
    _file: FileIO | None = field(default=None, init=False)
    _synced_at: float = field(default=0.0, init=False)

    @property
    def _key(self) -> str:
        return digest([self.version, self.device.key])

    def records(self) -> Iterator[Record]:
        for path in sorted(self.folder.glob(f"{self._key}-*.jsonl")):
            yield from _read(path)

    def earlier_records(self, files: int) -> Iterator[tuple[str, Record]]:
        """From the newest files of other versions and drivers, each with that file's key."""
        others = (path for path in self.folder.glob("*-*.jsonl") if self._key not in path.name)
        for path in sorted(others, key=lambda path: path.name.partition("-")[2])[-files:]:
            yield from ((path.name.partition("-")[0], record) for record in _read(path))

    def append(self, record: Record) -> None:
        try:
            self._write({"record": type(record).__name__, **_fields(record)})
        except OSError as error:
            self._file = None  # it may end in half a line
            raise TunesmithError(
                f"cannot write to {self.folder}: {error.strerror}. "
                "Earlier trials are kept; run again to resume"
            ) from None

    def close(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())
            self._file.close()
            self._file = None

    def _write(self, line: dict[str, Any]) -> None:
        lines = [line]
        if not self._file:
            self.folder.mkdir(parents=True, exist_ok=True)
            writer = f"{time.time_ns():020}.{uuid4().hex[:8]}"
            self._file = FileIO(self.folder / f"{self._key}-{writer}.jsonl", "x")
            device = self.device.model_dump(exclude={"limits"})
            lines.insert(0, {"format": FORMAT, "version": self.version, "device": device})
        data = "".join(json.dumps(each, default=_fields) + "\n" for each in lines).encode()
        while data:
            data = data[self._file.write(data) :]
        if time.monotonic() - self._synced_at > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced_at = time.monotonic()


def _fields(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}


def _read(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return
            try:
                fields = json.loads(line)
                if number > 1:
                    yield _record(fields)
                elif fields["format"] > FORMAT:
                    cause = f"has format version {fields['format']}; upgrade tunesmith"
                    raise InputError(path, cause)
            except (ValueError, KeyError, TypeError, AttributeError):
                logger.warning("%s:%d: skipping a damaged line", path, number)


def _record(fields: dict[str, Any]) -> Record:
    kind = _RECORDS[fields.pop("record")]
    if kind is Final:
        fields["trials"] = tuple(Trial(**trial) for trial in fields["trials"])
    fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    return kind(**fields)
