"""End a guided search: try the leader's neighbours, and stop once nothing gains any more.

A model finds the right region, but cannot tell apart configurations that differ by a percent.
"""

import math

import numpy as np

from tunesmith.search.stalling import Stall
from tunesmith.specs.space import Configuration, Space

_FARTHEST = 3  # steps along one parameter's sorted values
# Shares of the patience and of the budget. Any earlier, the model does better with those trials.
_PATIENCE_BEFORE, _BUDGET_BEFORE = 0.9, 0.9


class Ending:
    def __init__(self, space: Space, evaluations: int, seconds: float) -> None:
        self._space, self._stall = space, Stall(evaluations, seconds)
        self._budget, self._evaluations, self._seconds = (evaluations, seconds), 0, 0.0
        self._tried: set[Configuration] = set()
        self._best_ms = math.inf
        self._neighbours: list[Configuration] = []

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        """Any result in the space, whoever paid for it."""
        self._tried.add(configuration)
        if time_ms and time_ms < self._best_ms:
            self._best_ms, self._neighbours = time_ms, self._neighbours_of(configuration)

    def count(self, time_ms: float | None, seconds: float) -> None:
        """One launched from this search's budget."""
        self._stall.count(time_ms, seconds)
        self._evaluations, self._seconds = self._evaluations + 1, self._seconds + seconds

    @property
    def patience_spent(self) -> float:
        """At 1, the search should stop."""
        spent = self._stall.patience_spent
        return spent if self._tried.issuperset(self._neighbours) else min(spent, 0.99)

    def due(self) -> list[Configuration]:
        """Near the end, the leader's neighbours that have no result yet, the nearest first."""
        used = max(self._evaluations / self._budget[0], self._seconds / self._budget[1])
        if used < _BUDGET_BEFORE and self._stall.patience_spent < _PATIENCE_BEFORE:
            return []
        return [each for each in self._neighbours if each not in self._tried]

    def _neighbours_of(self, leader: Configuration) -> list[Configuration]:
        changes = []
        for column, values in enumerate(map(sorted, self._space.values)):
            place = int(np.searchsorted(values, leader[column]))
            for other in range(max(0, place - _FARTHEST), min(place + _FARTHEST + 1, len(values))):
                changed = (*leader[:column], values[other], *leader[column + 1 :])
                changes.append((abs(other - place), changed))
        return [each for steps, each in sorted(changes) if steps and each in self._space]
