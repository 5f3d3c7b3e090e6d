"""Search among rewrites: try a few good openings, then improve the best one change at a time.

A case may get only a few dozen builds, too few to fit a model. What a change did to one
configuration is taken as a guess of what it will do to the next. Some steps improve the best form
for any grid, since the program may be run on other inputs.
"""

import math
from functools import cache

from tunesmith.rewrites.moves import Change, Moves
from tunesmith.specs.rewriting import CONSTANTS
from tunesmith.specs.space import Configuration

_LEADERS = 4  # from which steps are taken
_PATIENCE, _PROGRESS = 50, 0.97  # it ends after so many results without such a gain
_FAILED_OPENINGS = 2
_LARGE_GAIN = 1.25
_FOR_ANY_GRID = 6  # one step in so many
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
        self._steps_taken = 0
        self._generalised = cache(moves.for_any_grid)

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
        """What to measure when the budget is spent: the leaders in forms that assume less.

        Those serve other sizes. The leader without each rewrite shows where a large gain lies.
        """
        if not (ranked := self._ranked()):
            return []
        leader, moves = ranked[0], self._moves
        is_large = self._times.get(moves.baseline, 0) > _LARGE_GAIN * self._times[leader]
        is_large &= not moves.is_small_share
        ablations = moves.ablations(leader).items()
        wanted = [each for names, each in ablations if is_large or names == (CONSTANTS,)]
        without_constants = [each for each in ranked if not moves.has_constants(each)]
        general = filter(None, map(self._generalised, [leader, *without_constants[:1]]))
        return [each for each in dict.fromkeys([*general, *wanted]) if each not in self._times]

    def _ranked(self) -> list[Configuration]:
        """Those that ran, the fastest first."""
        timed = (each for each, ms in self._times.items() if ms < math.inf)
        return sorted(timed, key=self._times.__getitem__)

    def _next(self) -> Configuration | None:
        if opening := next((each for each in self._openings if each not in self._seen), None):
            return opening
        if self._since_mark >= _PATIENCE or not (ranked := self._ranked()):
            return None
        if 2 * sum(each in self._times for each in self._openings) < len(self._openings):
            return None  # a step from a poor leader would be wasted, so wait for more results
        is_general = self._steps_taken % _FOR_ANY_GRID == _FOR_ANY_GRID - 1
        found = (is_general and self._general_step(ranked)) or self._step_from(ranked[:_LEADERS])
        self._steps_taken += bool(found)
        return found

    def _general_step(self, ranked: list[Configuration]) -> Configuration | None:
        if (form := self._generalised(ranked[0])) and form not in self._seen:
            return form
        leader = next((each for each in ranked if self._generalised(each) == each), None)
        if leader in (None, ranked[0], self._moves.baseline):
            return None
        return leader and self._step_from([leader], for_any_grid=True)

    def _step_from(
        self, leaders: list[Configuration], for_any_grid: bool = False
    ) -> Configuration | None:
        best = self._times[leaders[0]]
        options = [
            (self._times[origin] / best * self._expected(change, place), origin, change, step)
            for origin in leaders
            for place, (change, step) in enumerate(self._steps_from(origin))
        ]
        for expected, origin, change, plain in sorted(options):
            step = self._generalised(plain) if for_any_grid else plain
            if step and step not in self._seen and expected <= _WORTH_TRYING:
                self._came_by[step] = origin, change
                return step
        return None

    def _steps_from(self, origin: Configuration) -> list[tuple[Change, Configuration]]:
        if origin not in self._steps:
            self._steps[origin] = list(self._moves.steps(origin))
        return self._steps[origin]

    def _expected(self, change: Change, place: int) -> float:
        return self._ratios.get(change, _UNTRIED + _EACH_LATER * place)
