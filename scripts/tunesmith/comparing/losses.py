"""Find the entries whose launches are slower than the program's own, beyond any noise."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from tunesmith.comparing.differences import ObserveTuned
from tunesmith.record.observations import EntryName, Observation

Shape = tuple[str, tuple[int, ...]]  # a kernel's name and a grid

_LEAST_SLOWDOWN = 1.05
_LEAST_LOSS_MS = 0.1  # in a whole run
_MOST_ROUNDS = 6
_CONFIRMING_PAIRS = 5  # chance alone orders these runs that way once in 252 times


def shapes_by_entry(runs: Sequence[Observation]) -> dict[EntryName, set[Shape]]:
    shapes = defaultdict(set)
    for each in (launches for run in runs for launches in run.launches):
        if each.entry:
            shapes[each.entry].add((each.kernel, each.grid))
    return shapes


def losers(
    plain: Sequence[Observation],
    tuned: Sequence[Observation],
    observe: ObserveTuned,
    withheld: Collection[EntryName],
    entries: Collection[EntryName],
) -> Iterator[tuple[EntryName, float]]:
    """Each with its slowdown. The caller adds each to `withheld`."""
    for _ in range(_MOST_ROUNDS):
        found = [*_confirmed(plain, tuned, observe, withheld, entries)]
        if not found:
            return
        yield from found
        tuned = [observe(withheld)]  # the entries that stand in may lose too


def _confirmed(
    plain: Sequence[Observation],
    tuned: Sequence[Observation],
    observe: ObserveTuned,
    withheld: Collection[EntryName],
    entries: Collection[EntryName],
) -> Iterator[tuple[EntryName, float]]:
    """Suspects run again, in turns with their kernels' own launches."""
    suspects = {
        entry: shapes
        for entry, shapes in shapes_by_entry(tuned).items()
        if entry not in withheld and _slowdown(shapes, plain, tuned)
    }
    if not suspects:
        return
    kernels = {each.key for each in suspects}
    own_launches = {*withheld, *(each for each in entries if each.key in kernels)}
    without, with_them = [], []
    for _ in range(_CONFIRMING_PAIRS):
        without.append(observe(own_launches))
        with_them.append(observe(withheld))
        suspects = {it: s for it, s in suspects.items() if _slowdown(s, without, with_them)}
        if not suspects:
            return
    for entry, shapes in suspects.items():
        yield entry, _slowdown(shapes, without, with_them)


def _slowdown(
    shapes: Collection[Shape], before: Sequence[Observation], after: Sequence[Observation]
) -> float:
    """0 unless every run of `after` is clearly slower than every run of `before`."""
    times = []
    counts = set()
    for runs in (before, after):
        chosen = [[it for it in run.launches if (it.kernel, it.grid) in shapes] for run in runs]
        launches = [sum(it.launches for it in each) for each in chosen]
        if not all(launches):
            return 0
        counts |= {*launches}
        # By the launch, since a program may not make as many each time.
        times.append(
            [sum(it.device_ms for it in e) / n for e, n in zip(chosen, launches, strict=True)]
        )
    slowest_before, quickest_after = max(times[0]), min(times[1])
    is_clear = quickest_after > _LEAST_SLOWDOWN * slowest_before > 0
    matters = (quickest_after - slowest_before) * min(counts) >= _LEAST_LOSS_MS
    return median(times[1]) / median(times[0]) if is_clear and matters else 0
