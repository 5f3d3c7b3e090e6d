"""Who enters a final, and who wins it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tunesmith.outcomes import Outcome
from tunesmith.specs.criteria import LEAST_GAIN, STANDARD_ERRORS
from tunesmith.storage.journal import Final, Trial

_WITHIN_REACH = 1.2  # times the leading time: a search's timings are rough
_MOST_REMATCHES = 2


class Cost(NamedTuple):
    """What a final ranks by: a launch's energy where that was measured, and else its time."""

    amount: float
    spread: float  # its standard error


def winner_of(final: Final) -> Trial:
    """A gain inside the noise is no gain, so the baseline keeps its place."""
    baseline = final.trials[0]
    trusted = (trial for trial in final.trials if trial.parameters not in final.doubted)
    clear = (trial for trial in trusted if is_clear_gain(baseline, trial))
    return min(clear, key=cost_of, default=baseline)


def is_clear_gain(baseline: Trial | Outcome, other: Trial | Outcome) -> bool:
    before, after = cost_of(baseline), cost_of(other)
    noise = STANDARD_ERRORS * math.hypot(before.spread, after.spread)
    return before.amount - after.amount > max(noise, LEAST_GAIN * before.amount)


def seems_a_gain(baseline: Trial | Outcome, other: Trial | Outcome) -> bool:
    return cost_of(other).amount < (1 - LEAST_GAIN) * cost_of(baseline).amount


def is_undecided(final: Final) -> bool:
    """Whether an undisturbed final might have had a better winner."""
    doubted = (trial for trial in final.trials if trial.parameters in final.doubted)
    return any(seems_a_gain(winner_of(final), trial) for trial in doubted)


def cost_of(trial: Trial | Outcome) -> Cost:
    if trial.energy_mj is not None:
        return Cost(trial.energy_mj, trial.energy_spread_mj or 0)
    return Cost(time_of(trial), trial.spread_ms or 0)


def time_of(trial: Trial | Outcome) -> float:
    return trial.time_ms or 0.0


def leaders(fastest_first: Sequence[Trial], most: int) -> list[Trial]:
    front = fastest_first[:most]
    return [trial for trial in front if time_of(trial) <= _WITHIN_REACH * time_of(front[0])]


def field_of(
    seeded: Sequence[str],
    fastest_first: Sequence[Trial],
    most: int,
    final_among: Callable[[Sequence[str]], Final | None],
) -> list[str]:
    """The entrants of the final that counts: the seeded ones, the baseline first, and the leaders.

    A quick kernel's leaders may owe their place to a lucky moment. If a final shows that, those
    whose times from the search are well ahead of its winner's meet that winner in another.
    """
    field = [*dict.fromkeys([*seeded, *(each.parameters for each in leaders(fastest_first, most))])]
    entered = {*field}
    for _ in range(_MOST_REMATCHES):
        if not (final := final_among(field)):
            break
        winner = winner_of(final)
        ahead = (each for each in fastest_first if _WITHIN_REACH * time_of(each) < time_of(winner))
        untested = [each.parameters for each in ahead if each.parameters not in entered][:most]
        if not untested:
            break
        field = [*dict.fromkeys([*seeded, winner.parameters, *untested])]
        entered.update(field)
    return field
