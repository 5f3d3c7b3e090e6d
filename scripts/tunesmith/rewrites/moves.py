"""Where a search among rewrites starts, and the steps that it can take from a configuration."""

import math
from collections.abc import Iterator, Mapping

from tunesmith.rewrites.space import has_work_group_parameters
from tunesmith.rewrites.wording import rewrites_in
from tunesmith.specs import rewriting as rw
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GROUP_SIZES
from tunesmith.specs.rewriting import NEUTRAL, Reach, reach_of
from tunesmith.specs.space import Configuration, Space

Change = tuple[tuple[str, int], ...]
_Values = dict[str, int]

_X, _Y, _Z = rw.WORK_GROUP
_ITEMS_X, _ITEMS_Y, _ = rw.ITEMS
_FACTS = {rw.RESTRICT: 1, rw.CONSTANTS: 1, rw.REGISTERS: 1}
_AHEAD = _FACTS | {rw.PREFETCH: 1, rw.VECTORS: 1}
_MERGED = _AHEAD | {rw.MERGE: 1}
# Each suits a kind of kernel or device. Values that a kernel lacks become the nearest that it has.
_OPENINGS: tuple[_Values, ...] = (
    _AHEAD | {rw.UNROLL: 32, _X: 32, _Y: 4},  # few items with long loops wait for memory
    _MERGED | {_ITEMS_Y: 4, rw.UNROLL: 4, _X: 128, _Y: 2},  # rows share loads; x stays contiguous
    _FACTS,
    _MERGED | {_ITEMS_X: 4, rw.STRIDED: 1, rw.UNROLL: 4, _X: 64, _Y: 4},
    _MERGED | {_ITEMS_X: 2, _ITEMS_Y: 8, rw.STRIDED: 1, rw.UNROLL: 4, _X: 16, _Y: 8},
    _FACTS | {_X: 256, _Y: 1},
    {_X: 256, _Y: 1},
    _AHEAD | {rw.SWAP: 1, rw.UNROLL: 8, _X: 32, _Y: 4},
    _MERGED | {_ITEMS_X: 4, _ITEMS_Y: 4, rw.UNROLL: 8, _X: 16, _Y: 8},
    _AHEAD | {rw.UNROLL: 64, _X: 8, _Y: 8},
    {_X: 32, _Y: 4},
    _FACTS | {_ITEMS_X: 8, rw.UNROLL: 4, _X: 16, _Y: 4},
    _MERGED | {_ITEMS_Y: 2, rw.UNROLL: 16, _X: 128, _Y: 1},
)
# Some compilers reorder a sum whose length they know, which changes its bits. These hide it.
_CAUTIOUS: tuple[_Values, ...] = (
    {_X: 32, _Y: 4},
    {rw.MERGE: 1, _ITEMS_X: 4, rw.STRIDED: 1, _X: 16, _Y: 4},
    {rw.RESTRICT: 1, _X: 32, _Y: 4},
)
_FOR_IMAGES = _MERGED | {_ITEMS_X: 4, _ITEMS_Y: 4, _X: 32, _Y: 4}  # neighbours share pixels
_ORDER = (_X, rw.UNROLL, _ITEMS_Y, _ITEMS_X, _Y, rw.STRIDED, rw.PREFETCH, rw.VECTORS, rw.RELAXED)
_SLOW_MS = 200
_KEPT_WHEN_SLOW = (rw.RESTRICT, rw.REGISTERS, rw.PREFETCH)
_USUAL_GROUP = {_X: 64, _Y: 4, _Z: 1}


class Moves:
    def __init__(self, problem: Problem, space: Space, size: Mapping[str, int]) -> None:
        assert problem.spec.rewriting
        self._space, self._size, self._rewriting = space, size, problem.spec.rewriting
        self._is_guessed = problem.inferred  # then a plain work-group need fit only this size
        self.baseline = space.configuration_of(problem.spec.baseline)
        self._start = dict(zip(space.names, self.baseline, strict=True))
        launch = problem.spec.recorded and problem.spec.recorded.launch_at(size)
        self._is_slow = bool(launch and launch.device_ms > _SLOW_MS * launch.launches)
        arguments = problem.signatures[problem.spec.kernel].parameters
        self._first = [_FOR_IMAGES] * any(each.kind == "image" for each in arguments)
        grid = self._rewriting.grid if has_work_group_parameters(problem) else ()
        self._grid = [extent.value(size) for extent in grid]
        self._sides = rw.WORK_GROUP[: len(grid)]

    def openings(self) -> list[Configuration]:
        wishes = (each for each in (*self._first, *_OPENINGS) if self._is_affordable(each))
        return [each for each in dict.fromkeys(map(self.nearest_to, wishes)) if each]

    def retreat(self) -> list[Configuration]:
        """Where to start if the hopeful forms fail. Any step is then worth a trial."""
        self._is_slow = False
        return [*filter(None, map(self.nearest_to, _CAUTIOUS))]

    def nearest_to(self, wish: _Values) -> Configuration | None:
        ours = self._start.keys() & {*NEUTRAL, *self._sides}
        values = {name: self._nearest(name, n) for name, n in wish.items() if name in ours}
        return self._mended(self._start | values)

    def steps(self, origin: Configuration) -> Iterator[tuple[Change, Configuration]]:
        """The likeliest first."""
        values = dict(zip(self._space.names, origin, strict=True))
        for change in dict.fromkeys(self._changes(values)):
            new = values | dict(change)
            for name in (rw.VECTORS, rw.PREFETCH, rw.REGISTERS):
                if new.get(name, 0) > values.get(name, 0):
                    new[rw.NEEDS[name]] = 1
            if rw.MERGE in new and _items(values) == 1:
                new[rw.MERGE] = 1
            if self._is_affordable(new) and (found := self._mended(new)):
                yield change, found

    def ablations(self, origin: Configuration) -> dict[tuple[str, ...], Configuration]:
        """The same without each of its rewrites."""
        values = self._space.parameters_of(origin)
        own = dict(zip(self._space.names, origin, strict=True))
        without = {
            names: self._mended(own | {name: NEUTRAL[name] for name in names})
            for names, _ in rewrites_in(values)
        }
        return {names: each for names, each in without.items() if each}

    def _is_affordable(self, values: _Values) -> bool:
        """A trial of a slow kernel may take much of the budget, so only the hopeful ones run."""
        return not self._is_slow or all(values.get(n) for n in _KEPT_WHEN_SLOW if n in self._start)

    def _changes(self, values: _Values) -> Iterator[Change]:
        names = [
            name for name in dict.fromkeys((*_ORDER, *values)) if name in values and name != rw.PAD
        ]
        if self._sides and not values[_X]:
            values = values | self._usual_group()
        for distance in (1, -1, 2, -2):
            for name in names:
                if value := self._beside(name, values[name], distance):
                    yield (value,)
            if len(self._sides) > 1:  # the same number of work-items in another shape
                pair = (
                    self._beside(_X, values[_X], distance),
                    self._beside(_Y, values[_Y], -distance),
                )
                if pair[0] and pair[1]:
                    yield pair[0], pair[1]
        undone = [
            (name, NEUTRAL[name])
            for name in names
            if NEUTRAL.get(name, values[name]) != values[name]
        ]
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

    def _usual_group(self) -> _Values:
        return {name: self._nearest(name, _USUAL_GROUP[name]) for name in self._sides}

    def _mended(self, wish: _Values) -> Configuration | None:
        """A valid configuration, with the parameters that follow from others set to suit."""
        values = NEUTRAL | wish
        for name, needed in rw.NEEDS.items():
            values[name] &= values[needed]
        values[rw.MERGE] &= _items(values) > 1
        while values[rw.STRIDED] and values[rw.ITEMS[values[rw.STRIDED] - 1]] == 1:
            values[rw.STRIDED] -= 1
        values[rw.PAD] = 0
        is_reshaped = _items(values) > 1 or values[rw.SWAP] or values[rw.FIXED_GROUP]
        if self._sides and (is_reshaped or any(values[name] for name in rw.WORK_GROUP)):
            self._fit_group(values)
        for pad in dict.fromkeys((values[rw.PAD], 0, 1)):
            for unroll in (values[rw.UNROLL] >> n for n in range(values[rw.UNROLL].bit_length())):
                found = self._space.configuration_of(values | {rw.UNROLL: unroll, rw.PAD: pad})
                if found in self._space:
                    return found
        return None

    def _fit_group(self, values: _Values) -> None:
        """Pads unless the group divides every grid that the program is likely to launch."""
        values |= {name: values[name] or side for name, side in self._usual_group().items()}
        values |= dict.fromkeys(rw.WORK_GROUP[len(self._sides) :], 1)
        is_plain = self._is_guessed and reach_of(values) == Reach.ANY_LAUNCH
        for axis, name in enumerate(self._sides):
            own = 1 - axis if values[rw.SWAP] and axis < 2 else axis
            items, extent = values[rw.ITEMS[axis]], self._grid[own]
            values[name] = self._nearest(name, min(values[name], -(-extent // items)))
            is_steady = is_plain or self._rewriting.grid[own].names <= {*self._rewriting.constants}
            granule = extent if is_steady else self._size.get(GROUP_SIZES[own]) or 1
            values[rw.PAD] |= granule % (values[name] * items) != 0


def _items(values: _Values) -> int:
    return math.prod(values.get(name, 1) for name in rw.ITEMS)
