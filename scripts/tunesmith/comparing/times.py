"""The measured times of a comparison, beside those that tuning predicted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median, median_low

from tunesmith.comparing.findings import KernelTimes, WallTimes
from tunesmith.record.observations import EntryName, Observation, TimedLaunches

_Gains = Mapping[EntryName, float | None]


def kernel_times(
    plain: Sequence[Observation], tuned: Sequence[Observation], gains: _Gains
) -> list[KernelTimes]:
    before, after = [*map(_by_kernel, plain)], [*map(_by_kernel, tuned)]
    rows = []
    for name in [*before[0]]:
        plain_ms, tuned_ms = (
            median(sum(each.device_ms for each in run[name]) for run in side)
            for side in (before, after)
        )
        served = (sum(each.launches for each in run[name] if each.entry) for run in after)
        rows.append(
            KernelTimes(
                kernel=name,
                launches=sum(each.launches for each in before[0][name]),
                tuned_launches=median_low(served),
                plain_ms=plain_ms,
                tuned_ms=tuned_ms,
                gain=plain_ms / tuned_ms if plain_ms and tuned_ms else None,
                predicted_gain=_predicted(before[-1][name], after[-1][name], gains),
            )
        )
    return sorted(rows, key=lambda each: -each.plain_ms)


def wall_times(
    plain: Sequence[float], tuned: Sequence[float], kernels: Sequence[KernelTimes], waiting: float
) -> WallTimes:
    """Faster kernels can save only the seconds that the program spent `waiting` for them."""
    saved = sum(each.plain_ms * (1 - 1 / (each.predicted_gain or 1)) for each in kernels) / 1e3
    share = min(saved, waiting) / median(plain)
    return WallTimes(
        plain=tuple(plain),
        tuned=tuple(tuned),
        gain=median(plain) / median(tuned),
        predicted_gain=1 / (1 - min(share, 0.99)),
    )


def _by_kernel(run: Observation) -> dict[str, list[TimedLaunches]]:
    launches = defaultdict(list)
    for each in run.launches:
        launches[each.kernel].append(each)
    return launches


def _predicted(
    plain: Sequence[TimedLaunches], tuned: Sequence[TimedLaunches], gains: _Gains
) -> float | None:
    """Each launch takes its plain time, less what its entry gained in tuning."""
    each_ms = {each.grid: each.device_ms / each.launches for each in plain if each.launches}
    parts = [
        (each_ms.get(each.grid, 0) * each.launches, gains.get(each.entry) if each.entry else None)
        for each in tuned
    ]
    if not any(ms and gain for ms, gain in parts):
        return None
    return sum(ms for ms, _ in parts) / sum(ms / (gain or 1) for ms, gain in parts)
