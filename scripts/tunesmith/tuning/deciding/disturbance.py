"""Tell whether other work disturbed a final, and which of its gains hold all the same.

Other work only ever adds time. So a false gain rests on a slow baseline, and the baseline's best
turn exposes it.
"""

from collections.abc import Sequence

from tunesmith.outcomes import Outcome
from tunesmith.tuning.deciding.choosing import is_clear_gain, time_of

_SCATTER = 1.2  # times the baseline's best turn, for its usual one
_SLOWDOWN = 2  # times what the baseline has taken before
_ESTIMATE_ERROR = 1.1
_FEWEST_WINS, _SHARE_OF_WINS = 9, 0.9  # an equal rival wins nine rounds in a row once in 512 finals


def is_disturbed(outcomes: Sequence[Outcome], expected_ms: float) -> bool:
    """The baseline comes first. `expected_ms` is its time in the search or in a recording."""
    baseline = outcomes[0]
    usual = min(_SCATTER * min(baseline.times_ms), _SLOWDOWN * expected_ms)
    return time_of(baseline) > usual or any(each.is_estimate for each in outcomes)


def survives_disturbance(baseline: Outcome, other: Outcome) -> bool:
    """Its usual turn beats the baseline's best, or it wins nearly every round.

    Its fastest run must also be the faster one, since that is no estimate.
    """
    margin = _ESTIMATE_ERROR if baseline.is_estimate or other.is_estimate else 1
    rounds = zip(baseline.times_ms, other.times_ms, strict=False)
    won = [margin * own < theirs for theirs, own in rounds]
    wins_throughout = sum(won) >= max(_FEWEST_WINS, _SHARE_OF_WINS * len(won))
    is_ahead = wins_throughout or margin * time_of(other) < min(baseline.times_ms)
    return is_ahead and other.fastest_ms <= baseline.fastest_ms and is_clear_gain(baseline, other)
