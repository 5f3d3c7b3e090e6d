"""The steps that a search among rewrites can take, and how a wish becomes a valid configuration."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations

from tunesmith.rewrites.catalog import REWRITES
from tunesmith.rewrites.openings import CAUTIOUS, Wish, openings_for
from tunesmith.rewrites.wording import rewrites_in
from tunesmith.rewrites.work_groups import has_work_group_parameters
from tunesmith.specs import rewriting as rw
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GROUP_SIZES
from tunesmith.specs.rewriting import NEUTRAL, Reach, reach_of
from tunesmith.specs.space import Configuration, Space

Change = tuple[tuple[str, int], ...]

_X, _Y, _Z = rw.WORK_GROUP
_ITEMS_X, _ITEMS_Y, _ = rw.ITEMS
_ORDER = (
    *(rw.SPREAD, _X, rw.UNROLL, _ITEMS_Y, _ITEMS_X, _Y),
    *(rw.STRIDED, rw.PREFETCH, rw.VECTORS, rw.RELAXED),
)
_FOLLOWERS = (rw.PAD, rw.GLOBAL_IDS, rw.REGROUP)  # the other parameters decide these
_SLOW_MS = 200
_SMALL_SHARE = 0.1  # of a recording's time
_KEPT_WHEN_SLOW = (rw.RESTRICT, rw.REGISTERS, rw.PREFETCH)
_USUAL_GROUP = {_X: 64, _Y: 4, _Z: 1}


class Moves:
    def __init__(self, problem: Problem, space: Space, size: Mapping[str, int]) -> None:
        assert problem.spec.rewriting
        self._problem, self._space, self._size = problem, space, size
        self._rewriting = problem.spec.rewriting
        self.baseline = space.configuration_of(problem.spec.baseline)
        self._start = self._values_of(self.baseline)
        launch = problem.spec.recorded and problem.spec.recorded.launch_at(size)
        self._is_slow = bool(launch and launch.device_ms > _SLOW_MS * launch.launches)
        self.is_small_share = bool(launch and 0 < launch.share < _SMALL_SHARE)
        grid = self._rewriting.grid if has_work_group_parameters(problem) else ()
        self._grid = [extent.value(size) for extent in grid]
        self._sides = rw.WORK_GROUP[: len(grid)]

    def openings(self) -> list[Configuration]:
        wishes = filter(self._is_affordable, openings_for(self._problem, self._size))
        return [each for each in dict.fromkeys(map(self.nearest_to, wishes)) if each]

    def retreat(self) -> list[Configuration]:
        """Where to start if the hopeful forms fail. Any step is then worth a trial."""
        self._is_slow = False
        wishes = () if rw.REGROUP in self._start else CAUTIOUS
        return [*filter(None, map(self.nearest_to, wishes))]

    def nearest_to(self, wish: Wish) -> Configuration | None:
        ours = self._start.keys() & {*NEUTRAL, *self._sides}
        values = self._start | {
            name: self._nearest(name, n) for name, n in wish.items() if name in ours
        }
        while not (found := self._mended(values)) and _items(values) > 1:  # too many copies
            values[max(values.keys() & {*rw.ITEMS}, key=lambda name: (values[name], name))] //= 2
        return found

    def steps(self, origin: Configuration) -> Iterator[tuple[Change, Configuration]]:
        """The likeliest first."""
        values = self._values_of(origin)
        for change in dict.fromkeys(self._changes(values)):
            new = values | dict(change)
            for rewrite in reversed(REWRITES):
                if rewrite.is_on(new) and not rewrite.is_on(values):
                    new |= {name: 1 for name in rewrite.needs if name in new}
            if rw.MERGE in new and _items(values) == 1:
                new[rw.MERGE] = 1
            if self._is_affordable(new) and (found := self._mended(new)):
                yield change, found

    def ablations(self, origin: Configuration) -> dict[tuple[str, ...], Configuration]:
        """The same without each of its rewrites."""
        own = self._values_of(origin)
        without = {
            names: self._mended(own | {name: NEUTRAL[name] for name in names})
            for names, _ in rewrites_in(self._space.parameters_of(origin))
        }
        return {names: each for names, each in without.items() if each and each != origin}

    def has_constants(self, configuration: Configuration) -> bool:
        return bool(self._values_of(configuration).get(rw.CONSTANTS))

    def for_any_grid(self, origin: Configuration) -> Configuration | None:
        """The same with no value built in, and padded unless it keeps the program's work-group."""
        values = self._values_of(origin) | {rw.CONSTANTS: 0}
        return self._mended(values, for_any_grid=not self._problem.inferred)

    def _values_of(self, configuration: Configuration) -> Wish:
        return dict(zip(self._space.names, configuration, strict=True))

    def _is_affordable(self, values: Wish) -> bool:
        """A trial of a slow kernel may take much of the budget, so only the hopeful ones run."""
        return not self._is_slow or all(values.get(n) for n in _KEPT_WHEN_SLOW if n in self._start)

    def _changes(self, values: Wish) -> Iterator[Change]:
        names = [
            n for n in dict.fromkeys((*_ORDER, *values)) if n in values and n not in _FOLLOWERS
        ]
        if self._sides and not values[_X]:
            values = values | self._usual_group()
        for distance in (1, -1, 2, -2):
            for name in names:
                if value := self._beside(name, values[name], distance):
                    yield (value,)
            for first, second in zip(self._sides, self._sides[1:], strict=False):
                more = self._beside(first, values[first], distance)
                fewer = self._beside(second, values[second], -distance)
                if more and fewer:  # the same number of work-items in another shape
                    yield more, fewer
        undone = [(n, NEUTRAL[n]) for n in names if NEUTRAL.get(n, values[n]) != values[n]]
        yield from ((each,) for each in undone)
        yield tuple(undone)

    def _beside(self, name: str, value: int, distance: int) -> tuple[str, int] | None:
        listed = self._listed(name)
        place = (listed.index(value) if value in listed else 0) + distance
        return (name, listed[place]) if 0 <= place < len(listed) else None

    def _nearest(self, name: str, wish: int) -> int:
        return min(self._listed(name), key=lambda value: abs(value - wish))

    def _listed(self, name: str) -> list[int]:
        """A work-group's side of 0 is no size, and near to none."""
        return sorted({*self._space.parameters[name]} - ({0} if name in self._sides else set()))

    def _usual_group(self) -> Wish:
        """The program's own, if its kernel was written for that."""
        is_meant = self._start.keys() & {rw.GLOBAL_IDS, rw.REGROUP}
        own = zip(self._sides, map(self._size.get, GROUP_SIZES), strict=False)
        return {
            n: self._nearest(n, side if is_meant and side else _USUAL_GROUP[n]) for n, side in own
        }

    def _mended(self, wish: Wish, for_any_grid: bool = False) -> Configuration | None:
        """A valid configuration, with the parameters that follow from others set to suit."""
        values = NEUTRAL | wish | dict.fromkeys(_FOLLOWERS, 0)
        for rewrite in REWRITES:
            if any(not values[name] for name in rewrite.needs if name not in _FOLLOWERS):
                values |= {name: NEUTRAL[name] for name in rewrite.parameters}
        values |= dict.fromkeys(rw.ITEMS if values[rw.SPREAD] else (), 1)
        values[rw.MERGE] &= _items(values) > 1
        while values[rw.STRIDED] and values[rw.ITEMS[values[rw.STRIDED] - 1]] == 1:
            values[rw.STRIDED] -= 1
        is_reshaped = bool(_items(values) > 1 or values[rw.SWAP] or values[rw.SPREAD])
        has_group = any(values[name] for name in self._sides)
        if rw.REGROUP in self._start:
            values |= self._regrouped(values) if has_group else {}
        elif self._sides and (is_reshaped or has_group or values[rw.FIXED_GROUP]):
            self._fit_group(values)
            has_group = True
        values[rw.GLOBAL_IDS] = int(is_reshaped or has_group)
        values[rw.PAD] |= for_any_grid and (is_reshaped or has_group)
        for pad in dict.fromkeys((values[rw.PAD], 0, 1)):
            for unroll in (values[rw.UNROLL] >> n for n in range(values[rw.UNROLL].bit_length())):
                found = self._space.configuration_of(values | {rw.UNROLL: unroll, rw.PAD: pad})
                if found in self._space:
                    return found
        return None

    def _regrouped(self, values: Wish) -> Wish:
        """With the wished-for sides where they may change, and the program's own elsewhere."""
        own = dict.fromkeys(rw.WORK_GROUP, 1) | self._usual_group() | {rw.REGROUP: 1}
        subsets = (each for n in (3, 2, 1) for each in combinations(self._sides, n))
        for group in (own | {n: values[n] or own[n] for n in names} for names in subsets):
            if group != own and self._space.configuration_of(self._start | group) in self._space:
                return group
        return dict.fromkeys(rw.WORK_GROUP, 0)

    def _fit_group(self, values: Wish) -> None:
        """Pads unless the group divides every grid that the program is likely to launch."""
        values |= {name: values[name] or side for name, side in self._usual_group().items()}
        values |= dict.fromkeys(rw.WORK_GROUP[len(self._sides) :], 1)
        is_plain = self._problem.inferred and reach_of(values) == Reach.ANY_LAUNCH
        for axis, name in enumerate(self._sides):
            own = 1 - axis if values[rw.SWAP] and axis < 2 else axis
            lanes = max(values[rw.SPREAD], 1) if own == 0 else 1
            items, extent = values[rw.ITEMS[axis]], self._grid[own]
            values[name] = self._nearest(name, min(values[name], -(-extent * lanes // items)))
            # A guessed kernel's plain work-group need fit only this size.
            is_steady = is_plain or self._rewriting.grid[own].names <= {*self._rewriting.constants}
            granule = extent if is_steady else self._size.get(GROUP_SIZES[own]) or 1
            values[rw.PAD] |= granule * lanes % (values[name] * items) != 0


def _items(values: Wish) -> int:
    return math.prod(values.get(name, 1) for name in rw.ITEMS)
