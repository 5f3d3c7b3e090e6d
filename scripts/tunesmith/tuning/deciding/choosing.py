"""Who enters a final, and who wins it."""

import math
from collections.abc import Mapping, Sequence

from tunesmith.digests import digest
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Final, Trial

_WITHIN_REACH = 1.2  # times the leading time: a search's timings are rough
_MOST_REMATCHES = 2
_LEAST_GAIN = 0.01
_STANDARD_ERRORS = 3


def winner_of(final: Final) -> Trial:
    """A gain inside the noise is no gain, so the baseline keeps its place."""
    baseline = final.trials[0]
    clear = (trial for trial in final.trials if is_clear_gain(baseline, trial))
    return min(clear, key=time_of, default=baseline)


def is_clear_gain(baseline: Trial | Outcome, other: Trial | Outcome) -> bool:
    noise = _STANDARD_ERRORS * math.hypot(baseline.spread_ms or 0, other.spread_ms or 0)
    return time_of(baseline) - time_of(other) > max(noise, _LEAST_GAIN * time_of(baseline))


def time_of(trial: Trial | Outcome) -> float:
    return trial.time_ms or 0.0


def leaders(fastest_first: Sequence[Trial], most: int) -> list[Trial]:
    front = fastest_first[:most]
    return [trial for trial in front if time_of(trial) <= _WITHIN_REACH * time_of(front[0])]


def field_of(
    seeded: Sequence[str], fastest_first: Sequence[Trial], most: int, finals: Mapping[str, Final]
) -> list[str]:
    """The entrants of the final that counts: the seeded ones, the baseline first, and the leaders.

    A quick kernel's leaders may owe their place to a lucky moment. If a final shows that, those
    whose times from the search are well ahead of its winner's meet that winner in another.
    """
    field = [*dict.fromkeys([*seeded, *(each.parameters for each in leaders(fastest_first, most))])]
    entered = {*field}
    for _ in range(_MOST_REMATCHES):
        if not (final := finals.get(digest(field))):
            break
        winner = winner_of(final)
        ahead = (each for each in fastest_first if _WITHIN_REACH * time_of(each) < time_of(winner))
        untested = [each.parameters for each in ahead if each.parameters not in entered][:most]
        if not untested:
            break
        field = [*dict.fromkeys([*seeded, winner.parameters, *untested])]
        entered.update(field)
    return field
