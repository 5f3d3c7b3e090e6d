"""Choose the few launches that stand for all the launches of a kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tunesmith.record.process_logs import LaunchClass, LaunchLine

MAX_REPRESENTATIVES = 3
_LEAST_SHARE = 0.1  # of the kernel's device time
_DIFFERENT_DURATION = math.log(2)  # of two launches, where one takes twice as long
_ENOUGH_VARIETY = 0.75  # of the most that any sample has


@dataclass(frozen=True)
class Representative:
    """One launch, and the counts of those that it stands for."""

    line: LaunchLine
    launches: int
    device_ms: float
    quickest_ms: float
    has_exact_scalars: bool = False


def typical_launch(launch_class: LaunchClass) -> Representative:
    """Of the samples with varied data and an ordinary time, the latest. Warm-ups come early."""
    samples, launches = launch_class.samples, launch_class.launches
    usual_ms = launch_class.device_ms / launches
    if launches > 1:  # the first is often cold
        usual_ms = (launch_class.device_ms - samples[0].own_ms) / (launches - 1)
    usable = [each for each in samples if not each.line.reason] or [samples[-1]]
    enough = _ENOUGH_VARIETY * max(each.line.variety for each in usable)
    line, _ = min(
        (each for each in reversed(usable) if each.line.variety >= enough),
        key=lambda each: max(_gap(each.own_ms, usual_ms), _DIFFERENT_DURATION),
    )
    is_exact = all(each.line.has_exact_scalars for each in samples)
    device_ms, quickest_ms = launch_class.device_ms, launch_class.quickest_ms
    return Representative(line, launches, device_ms, quickest_ms, is_exact)


def representatives(classes: Sequence[Representative]) -> list[Representative]:
    """The longest-running first, each with the counts of the classes that are nearest to it."""
    total_ms = sum(each.device_ms for each in classes)
    # Where a kernel has only a few sets of scalars, they tend to select what it does.
    scalars_matter = all(each.has_exact_scalars for each in classes)
    alike: list[list[Representative]] = []
    for each in sorted(classes, key=lambda each: -each.device_ms):
        if each.line.reason:
            continue
        group = next((it for it in alike if _same_work(it[0], each, scalars_matter)), None)
        if group is None:
            alike.append([each])
        else:
            group.append(each)
    merged = (_merged(_most_varied(group), group) for group in alike)
    ranked = sorted(merged, key=lambda each: -each.device_ms)[:MAX_REPRESENTATIVES]
    chosen = ranked[:1] + [e for e in ranked[1:] if e.device_ms >= _LEAST_SHARE * total_ms]
    groups: list[list[Representative]] = [[] for _ in chosen]
    for each in classes if chosen else ():
        nearest = min(chosen, key=lambda one: (one.line is not each.line, _distance(one, each)))
        groups[chosen.index(nearest)].append(each)
    return [*map(_merged, chosen, groups)]


def _most_varied(group: Sequence[Representative]) -> Representative:
    enough = _ENOUGH_VARIETY * max(each.line.variety for each in group)
    return next(each for each in group if each.line.variety >= enough)


def _merged(leader: Representative, group: Sequence[Representative]) -> Representative:
    launches = sum(each.launches for each in group)
    return replace(leader, launches=launches, device_ms=sum(each.device_ms for each in group))


def _same_work(one: Representative, other: Representative, scalars_matter: bool) -> bool:
    if (one.line.grid, one.line.group) != (other.line.grid, other.line.group):
        return False
    scalars = [[argument.value for argument in each.line.arguments] for each in (one, other)]
    if scalars[0] == scalars[1]:
        return True
    return not scalars_matter and _gap(one.quickest_ms, other.quickest_ms) < _DIFFERENT_DURATION


def _distance(one: Representative, other: Representative) -> tuple[float, float]:
    items = [math.prod(each.line.grid) for each in (one, other)]
    return _gap(*items), _gap(one.quickest_ms, other.quickest_ms)


def _gap(one: float, other: float) -> float:
    return abs(math.log(max(one, 1e-6) / max(other, 1e-6)))
