"""Search among rewrites: try a few good openings, then improve the best one change at a time.

A case may get only a few dozen builds, too few to fit a model. What a change did to one
configuration is taken as a guess of what it will do to the next.
"""

import math

from tunesmith.rewrites.moves import Change, Moves
from tunesmith.specs.rewriting import CONSTANTS
from tunesmith.specs.space import Configuration

_LEADERS = 4  # from which steps are taken
_PATIENCE, _PROGRESS = 50, 0.97  # it ends after so many results without such a gain
_FAILED_OPENINGS = 2
_LARGE_GAIN = 1.25
_WORTH_TRYING = 1.08  # times the best time, as expected
_UNTRIED, _EACH_LATER = 0.9, 0.004  # the time expected after a change, by its place in the order


class RewriteSearch:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves
        self._openings = moves.openings()
        self._seen = {moves.baseline}
        self._times: dict[Configuration, float] = {}
        self._steps: dict[Configuration, list[tuple[Change, Configuration]]] = {}
        self._came_by: dict[Configuration, tuple[Configuration, Change]] = {}
        self._ratios: dict[Change, float] = {}
        self._mark_ms, self._since_mark = math.inf, 0

    def propose(self, count: int) -> list[Configuration]:
        proposed: list[Configuration] = []
        while len(proposed) < count and (found := self._next()):
            self._seen.add(found)
            proposed.append(found)
        return proposed

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        self._seen.add(configuration)
        self._times[configuration] = time_ms or math.inf
        self._since_mark += 1
        tried = [ms for each, ms in self._times.items() if each != self._moves.baseline]
        if tried == [math.inf] * _FAILED_OPENINGS:
            self._openings = self._moves.retreat() + self._openings
        if self._times[configuration] < _PROGRESS * self._mark_ms:
            self._mark_ms, self._since_mark = self._times[configuration], 0
        origin, change = self._came_by.get(configuration, (None, ()))
        if origin and self._times.get(origin, math.inf) < math.inf:
            self._ratios[change] = min(self._times[configuration] / self._times[origin], 2) ** 0.5

    def closing(self) -> list[Configuration]:
        """What to measure when the budget is spent: the leader without each of its rewrites.

        Without constants it serves other sizes. The others show where a large gain comes from.
        """
        if not (leader := min(self._times, key=self._times.__getitem__, default=None)):
            return []
        is_large = self._times.get(self._moves.baseline, 0) > _LARGE_GAIN * self._times[leader]
        ablations = self._moves.ablations(leader).items()
        wanted = (each for names, each in ablations if is_large or names == (CONSTANTS,))
        return [each for each in dict.fromkeys(wanted) if each not in self._times]

    def _next(self) -> Configuration | None:
        if opening := next((each for each in self._openings if each not in self._seen), None):
            return opening
        if self._since_mark >= _PATIENCE:
            return None
        leaders = sorted(self._times, key=self._times.__getitem__)[:_LEADERS]
        best = self._times[leaders[0]] if leaders else math.inf
        options = [
            (self._times[origin] / best * self._expected(change, place), origin, change, step)
            for origin in (leaders if best < math.inf else ())
            for place, (change, step) in enumerate(self._steps_from(origin))
            if step not in self._seen
        ]
        if options and (chosen := min(options))[0] <= _WORTH_TRYING:
            self._came_by[chosen[3]] = chosen[1:3]
            return chosen[3]
        return None

    def _steps_from(self, origin: Configuration) -> list[tuple[Change, Configuration]]:
        if origin not in self._steps:
            self._steps[origin] = list(self._moves.steps(origin))
        return self._steps[origin]

    def _expected(self, change: Change, place: int) -> float:
        return self._ratios.get(change, _UNTRIED + _EACH_LATER * place)
