"""Results as they are read from any foreign file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from tunesmith.devices.identity import Device, DeviceType
from tunesmith.digests import digest
from tunesmith.logs import logger
from tunesmith.outcomes import Status
from tunesmith.settings.imports import Import

_UNNAMED = "unnamed_"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    """One spelling for each number, since configurations are compared as text."""
    for name, value in values.items():
        if type(value) is int and abs(value) < 2**64:
            continue
        if isinstance(value, list):
            values[name] = [_plain(name, each) for each in value]
        else:
            values[name] = _plain(name, value)
    return values


def _plain(name: str, value: object) -> object:
    if isinstance(value, str):
        return int(value) if _INTEGER.fullmatch(value.strip()) else value
    if isinstance(value, int | float) and abs(value) < 2**64:
        return int(value) if value == int(value) else value
    raise ValueError(f"`{name}` should be a text or a 64-bit number, not {value!r:.60}")


def plain_name(name: str) -> str:
    """Drivers pad names with spaces or NULs, and pasting brings no-break spaces."""
    return name.replace("\N{NO-BREAK SPACE}", " ").replace("\0", "").strip()


def _exported_details(details: dict[str, Any]) -> dict[str, Any]:
    """Only an entry under `imports:` can vouch for a file."""
    if "vouched" in details or not isinstance(details.get("scalars", {}), dict):
        raise ValueError("is not as tunesmith exports it")
    return details


Parameters = Annotated[dict[str, Any], AfterValidator(plain_values)]
KernelDetails = Annotated[dict[str, Any], AfterValidator(_exported_details)]

# Tuners mark a failure with a huge time: 1e20, or the largest float.
MIN_TIME_MS, MAX_TIME_MS = 1e-12, 1e15
IMPOSSIBLE_TIME = "the file gives no possible time"

_MILLISECONDS = {
    **dict.fromkeys(["s", "second"], 1e3),
    **dict.fromkeys(["ms", "millisecond", "milisecond"], 1.0),
    **dict.fromkeys(["us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "microsecond"], 1e-3),
    **dict.fromkeys(["ns", "nanosecond"], 1e-6),
}

# Words of a device's name, in lower case, that give its maker away.
# The first match counts: a Ryzen's name may end in "with Radeon Graphics".
_MAKERS: dict[tuple[str, ...], tuple[str, DeviceType]] = {
    ("nvidia", "geforce", "tesla", "quadro", "rtx", "gtx"): ("NVIDIA", "gpu"),
    ("ryzen", "epyc"): ("AMD", "cpu"),
    ("radeon", "instinct", "firepro"): ("AMD", "gpu"),
    ("iris", "arc", "uhd"): ("Intel", "gpu"),
    ("xeon",): ("Intel", "cpu"),
    ("mali", "immortalis"): ("ARM", "gpu"),
    ("adreno",): ("Qualcomm", "gpu"),
    ("cpu", "core", "processor", "pthread"): ("", "cpu"),
}


class ForeignTrial(NamedTuple):
    parameters: Parameters
    status: Status
    time_ms: float | None = None
    spread_ms: float | None = None
    runs: int | None = None
    local_memory: int | None = None
    detail: str | None = None


def milliseconds_per(unit: str | None) -> float | None:
    unit = (unit or "").strip().lower()
    return _MILLISECONDS.get(unit) or _MILLISECONDS.get(unit.removesuffix("s"))


def timed(parameters: Parameters, time_ms: float, runs: int | None = None) -> ForeignTrial:
    """A trial that passed, unless no kernel can have taken that time."""
    if MIN_TIME_MS < time_ms < MAX_TIME_MS:
        return ForeignTrial(parameters, "ok", float(time_ms), runs=runs)
    return ForeignTrial(parameters, "launch_error", detail=IMPOSSIBLE_TIME)


@dataclass(frozen=True)
class ForeignKernel:
    """Results are compared only where all of this agrees."""

    name: str
    variant: str
    details: Mapping[str, Any]  # has `format`, and whatever else tells one version from another
    known_version: str | None = None  # where the file came from tunesmith

    @cached_property
    def version(self) -> str:
        return self.known_version or digest([self.name, self.variant, self.details])


@dataclass(frozen=True)
class Batch:
    """What one device measured or chose for one kernel and size."""

    device: Device
    kernel: ForeignKernel
    size: Mapping[str, int]
    trials: list[ForeignTrial] = field(default_factory=list)
    choice: Parameters | None = None
    best: Mapping[str, Any] | None = None  # columns of `best`, where tuning confirmed a winner
    device_details: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Origin:
    """A file, and what its entry under `imports:` adds to it."""

    name: str
    content: object  # as parsed, so that the way it was saved does not count
    entry: Import

    def device(self, name: str = "") -> Device:
        """A device of which the file knows at most the name."""
        entry, name = self.entry, plain_name(name) or self.entry.device or self._unnamed("device")
        words = set(re.findall(r"[a-z]+", name.lower()))
        makers = (maker for keys, maker in _MAKERS.items() if words.intersection(keys))
        vendor, kind = next(makers, ("", "gpu"))
        return Device(
            type=entry.type or kind,
            vendor=entry.vendor or vendor,
            architecture=entry.architecture or "",
            name=name,
        )

    def kernel_name(self, name: str = "") -> str:
        return plain_name(name) or self.entry.kernel or self._unnamed("kernel")

    def _unnamed(self, key: str) -> str:
        """Named by content, so that it is never taken for another file's."""
        name = f"{_UNNAMED}{digest(self.content)[:8]}"
        logger.warning(
            "%s names no %s, so it is `%s`; to name it, write `{path: ..., %s: NAME}` in `imports`",
            *(self.name, key, name, key),
        )
        return name


def is_unnamed(name: str) -> bool:
    """Whether it only stands in for one that a file lacks."""
    return name.startswith(_UNNAMED)


def batches_of(
    device: Device, kernel: ForeignKernel, size: Mapping[str, int], trials: Iterable[ForeignTrial]
) -> Iterator[Batch]:
    """Keep apart the trials whose parameters show another kernel version or precision."""
    groups: dict[tuple[str, tuple[str, ...]], list[ForeignTrial]] = {}
    for trial in trials:
        values = trial.parameters
        precision = next((values[name] for name in values if name.lower() == "precision"), "")
        groups.setdefault((str(precision), tuple(sorted(values))), []).append(trial)
    for (precision, names), group in groups.items():
        details = {**kernel.details, "parameters": names}
        version = ForeignKernel(kernel.name, kernel.variant or precision, details)
        yield Batch(device, version, size, group)
