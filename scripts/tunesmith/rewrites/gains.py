"""What each rewrite gained, from pairs of trials that differ in that rewrite alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tunesmith.expressions import Value
from tunesmith.rewrites.catalog import REWRITES
from tunesmith.specs import rewriting as rw
from tunesmith.specs.rewriting import NEUTRAL

Parameters = Mapping[str, Value]
Timed = tuple[Parameters, float]

_SIMILAR = 1.5  # times the best time; a gain in anything slower says little of the winner


class Gain(NamedTuple):
    without_ms: float
    with_ms: float
    is_in_winner: bool  # or else in a similar configuration


def followers_of(names: Sequence[str]) -> set[str]:
    """These parameters, and those that cannot stay as they are without them."""
    found = {*names, rw.PAD}
    if found & {*rw.ITEMS}:
        found |= {rw.MERGE, rw.STRIDED}
    for rewrite in REWRITES:
        found |= {*rewrite.parameters} if found & {*rewrite.needs} else set()
    return found


def gain_of(names: Sequence[str], winner: Parameters, trials: Sequence[Timed]) -> Gain | None:
    """In the winner itself if that was measured, and else in the fastest configuration that was."""
    free = followers_of(names)

    def rest(parameters: Parameters) -> frozenset[tuple[str, Value]]:
        return frozenset(item for item in parameters.items() if item[0] not in free)

    def is_on(parameters: Parameters) -> bool:
        return any(parameters.get(name, NEUTRAL[name]) != NEUTRAL[name] for name in names)

    slowest_first = sorted(trials, key=lambda trial: -trial[1])
    without = {rest(each): time for each, time in slowest_first if not is_on(each)}
    gains = [
        Gain(without[rest(each)], time, each == winner)
        for each, time in trials
        if is_on(each) and rest(each) in without and time <= _SIMILAR * slowest_first[-1][1]
    ]
    return min(gains, key=lambda gain: (not gain.is_in_winner, gain.with_ms), default=None)
