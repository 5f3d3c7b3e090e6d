"""Tell when a search has stopped gaining."""

import math

_LEAST_GAIN = 0.005
_LEAST_PATIENCE = 60  # evaluations
_SHARE_OF_EVALUATIONS = 0.3
_SHARE_OF_SECONDS = 0.05  # to stop before this would save next to nothing


class Stall:
    def __init__(self, evaluations: float, seconds: float) -> None:
        """The budget: a larger one buys more patience."""
        self._patience = max(_LEAST_PATIENCE, _SHARE_OF_EVALUATIONS * evaluations)
        self._least_seconds = _SHARE_OF_SECONDS * seconds
        self._to_beat_ms, self._fruitless, self._seconds = math.inf, 0, 0.0

    def count(self, time_ms: float | None, seconds: float) -> None:
        """An evaluation that took `seconds`. None is a failure. Small gains add up."""
        self._fruitless += 1
        self._seconds += seconds
        if time_ms is not None and time_ms < self._to_beat_ms:
            self._to_beat_ms, self._fruitless = (1 - _LEAST_GAIN) * time_ms, 0

    @property
    def patience_spent(self) -> float:
        """At 1, the search should stop."""
        if math.isinf(self._to_beat_ms):
            return 0
        return min(self._fruitless / self._patience, self._seconds / self._least_seconds)
