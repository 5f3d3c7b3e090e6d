"""Tell when a search has stopped gaining."""

import math

_LEAST_GAIN = 0.01
_SHARE_OF_BUDGET = 0.3
_LEAST_PATIENCE = 50  # evaluations


class Stall:
    def __init__(self, evaluations: float) -> None:
        self._patience = max(_LEAST_PATIENCE, _SHARE_OF_BUDGET * evaluations)
        self._to_beat_ms, self._fruitless = math.inf, 0

    def count(self, time_ms: float | None) -> None:
        """None stands for a failure. Small gains count once they add up."""
        self._fruitless += 1
        if time_ms is not None and time_ms < self._to_beat_ms:
            self._to_beat_ms, self._fruitless = (1 - _LEAST_GAIN) * time_ms, 0

    @property
    def patience_spent(self) -> float:
        """At 1, the search should stop."""
        return self._fruitless / self._patience
