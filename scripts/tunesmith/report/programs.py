"""A recorded program's device time for each kernel, before and after tuning."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tunesmith.digests import canonical_json
from tunesmith.report.contents import CaseKey, ReportedResults
from tunesmith.report.gains import gain_of
from tunesmith.specs.recorded import Recorded

_WORTH_A_ROW = 0.001  # of a program's device time


@dataclass(frozen=True)
class KernelTime:
    kernel: str
    address: str  # of its longest case; empty if none was tuned
    launches: int
    before_ms: float
    after_ms: float


@dataclass(frozen=True)
class ProgramTimes:
    """`before` was measured in the program. `after` is that, over the device's speed-ups."""

    name: str
    device: str
    kernels: list[KernelTime]
    is_recorded_device: bool

    @property
    def before_ms(self) -> float:
        return sum(each.before_ms for each in self.kernels)

    @property
    def after_ms(self) -> float:
        return sum(each.after_ms for each in self.kernels)


def programs_of(
    contents: ReportedResults, withheld: Collection[tuple[CaseKey, str]]
) -> list[ProgramTimes]:
    by_folder: defaultdict[str, dict[str, Recorded]] = defaultdict(dict)
    for version, kernel in contents.kernels.items():
        if kernel.local and kernel.parsed and (recorded := kernel.parsed.spec.recorded):
            by_folder[recorded.folder][version] = recorded
    programs = []
    for folder, kernels in sorted(by_folder.items()):
        tuned_on = {
            d for key, rows in contents.best.items() if key.version in kernels for d in rows
        }
        for device in sorted(tuned_on, key=contents.places.__getitem__):
            times = [_time(contents, *each, device, withheld) for each in kernels.items()]
            times.sort(key=lambda each: (-each.before_ms, each.kernel))
            names = {launch.device for each in kernels.values() for launch in each.launches}
            own_name = json.loads(contents.devices[device]["description"])["name"]
            rows = times + _rest(kernels.values())
            programs.append(ProgramTimes(Path(folder).name, device, rows, names == {own_name}))
    return [each for each in programs if each.after_ms]


def _time(
    contents: ReportedResults,
    version: str,
    recorded: Recorded,
    device: str,
    withheld: Collection[tuple[CaseKey, str]],
) -> KernelTime:
    after_ms, address = 0.0, ""
    for launch in recorded.launches:
        key = CaseKey(version, canonical_json(launch.size))
        best = contents.best.get(key, {}).get(device)
        gain = gain_of(best) if best and (key, device) not in withheld else None
        after_ms += launch.device_ms / (gain.factor if gain else 1)
        address = address or (key.address if best else "")
    launches = sum(each.launches for each in recorded.launches)
    before_ms = sum(each.device_ms for each in recorded.launches)
    return KernelTime(contents.titles[version], address, launches, before_ms, after_ms)


def _rest(kernels: Collection[Recorded]) -> list[KernelTime]:
    """The time of the kernels that were not recorded, not extracted or not tunable."""
    launches = [launch for each in kernels for launch in each.launches]
    share, known_ms = sum(each.share for each in launches), sum(each.device_ms for each in launches)
    if not 0 < share < 1 - _WORTH_A_ROW:
        return []
    rest_ms = known_ms / share - known_ms
    return [KernelTime("kernels that were not tuned", "", 0, rest_ms, rest_ms)]
