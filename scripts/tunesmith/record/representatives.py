"""Choose the few launches that stand for all the launches of a kernel."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tunesmith.record.process_logs import LaunchClass

MAX_REPRESENTATIVES = 3
_LEAST_SHARE = 0.1  # of the kernel's device time
_DIFFERENT_DURATION = 2  # launches of one grid differ when one takes this many times as long


def representatives(classes: Sequence[LaunchClass]) -> list[LaunchClass]:
    """The longest-running first, each with the counts of the classes that are nearest to it."""
    total_ms = sum(each.device_ms for each in classes)
    alike: list[list[LaunchClass]] = []
    for each in sorted(classes, key=lambda each: -each.device_ms):
        if each.first.reason:
            continue
        group = next((group for group in alike if _same_work(group[0], each)), None)
        if group is None:
            alike.append([each])
        else:
            group.append(each)
    ranked = sorted(map(_merged, alike), key=lambda each: -each.device_ms)[:MAX_REPRESENTATIVES]
    chosen = ranked[:1] + [e for e in ranked[1:] if e.device_ms >= _LEAST_SHARE * total_ms]
    groups = [[replace(each, launches=0, device_ms=0)] for each in chosen]
    for each in classes if chosen else ():
        nearest = min(chosen, key=lambda one: (one.first is not each.first, _distance(one, each)))
        groups[chosen.index(nearest)].append(each)
    return [_merged(group) for group in groups]


def _merged(group: Sequence[LaunchClass]) -> LaunchClass:
    launches = sum(each.launches for each in group)
    return replace(group[0], launches=launches, device_ms=sum(each.device_ms for each in group))


def _same_work(one: LaunchClass, other: LaunchClass) -> bool:
    if (one.first.grid, one.first.group) != (other.first.grid, other.first.group):
        return False
    scalars = [[argument.value for argument in each.first.arguments] for each in (one, other)]
    return scalars[0] == scalars[1] or _duration_gap(one, other) < math.log(_DIFFERENT_DURATION)


def _distance(one: LaunchClass, other: LaunchClass) -> tuple[float, float]:
    items = [max(1, math.prod(each.first.grid)) for each in (one, other)]
    return abs(math.log(items[0] / items[1])), _duration_gap(one, other)


def _duration_gap(one: LaunchClass, other: LaunchClass) -> float:
    return abs(math.log(max(one.quickest_ms, 1e-6) / max(other.quickest_ms, 1e-6)))
