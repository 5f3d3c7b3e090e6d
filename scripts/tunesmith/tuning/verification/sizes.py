"""Sizes at which a configuration is likely to show a fault, if it has one."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

from tunesmith.expressions import Expression
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.verification.allowed_sizes import AllowedSizes
from tunesmith.tuning.verification.corners import Corners
from tunesmith.tuning.verification.launching import LARGEST_TILE, Parameters, bytes_at, tile_of
from tunesmith.tuning.verification.rules import Size, parsed

_PRIMES = (37, 131, 1031, 8209, 65537)
_SMALL = 17  # every size up to this is tried, which gives any short tail
_TOP_RUNG = 1 << 16  # a ladder ends with the first size beyond it
_MOST_TILES = 4
MOST_BYTES = 1 << 20  # in all the buffers of a check
_SIMULATED_VOLUME = 1 << 14  # the product of a simulated size's extents, where tiles allow
_LARGEST_VOLUME = 1 << 16  # of a larger one, only a part of each work-group is simulated
_FEWEST_ITEMS = 16


def distinct(sizes: Iterable[Size]) -> list[Size]:
    return [*{tuple(sorted(size.items())): size for size in sizes}.values()]


class DerivedSizes:
    """Each is the nearest to some aim at which all of `configurations` meet `conditions`.

    The aims follow from the first configuration. `tuned` is where the search for each starts.
    """

    def __init__(
        self,
        problem: Problem,
        configurations: Sequence[Parameters],
        conditions: Iterable[Expression],
        tuned: Size,
    ) -> None:
        self._problem, self._configurations, self._tuned = problem, configurations, dict(tuned)
        sizes = (tuned, *problem.spec.sizes)
        whole = {n: v for n, v in configurations[0].items() if isinstance(v, int)}
        self._values = {name: value for name, value in whole.items() if 1 < value <= LARGEST_TILE}
        self._tiles = {name: tile_of(problem, configurations[0], tuned, name) for name in tuned}
        self._largest = {n: max(size[n] for size in sizes) for n in tuned}
        # As in the lookup, a size is positive unless the spec shows that it need not be.
        floors = [parsed(f"{n} >= {min(1, *(size[n] for size in sizes))}") for n in tuned]
        starts = [self._tuned, self._units]
        self._allowed = AllowedSizes(configurations, [*floors, *conditions], self.steps, starts)

    @cached_property
    def steps(self) -> set[int]:
        """The numbers of which a size might have to be a multiple."""
        products = {1}
        for value in self._values.values():
            products |= {each * value for each in products if each * value <= LARGEST_TILE}
        return products | {*self._tiles.values()} | {2**power for power in range(11)} | {3, 5}

    def for_simulator(self) -> list[Size]:
        """A few tiles of which the last is not full, one whole tile, and the smallest size."""
        return self._found([self._ragged, self._units, dict.fromkeys(self._tuned, 1)])

    def for_whole_simulation(self) -> list[Size]:
        """Fewer for a large tile, which costs as much at any size."""
        volume = math.prod(self._units.values())
        return self.for_simulator()[: 1 + (volume <= 1 << 15) + (volume <= 1 << 12)]

    def affordable_items(self) -> int:
        """How many work-items of a very large tile's group to simulate; 0 for all."""
        size = self._allowed.nearest(self._ragged)
        parts = math.prod(size.values()) // _LARGEST_VOLUME
        _, group = extents_of(self._problem.launches[0], {**self._configurations[0], **size})
        return max(math.prod(group or ()) // (parts + 1), _FEWEST_ITEMS) if parts and group else 0

    @cached_property
    def _ragged(self) -> Size:
        extents = dict(self._units)
        loops = [name for name in extents if self._tiles[name] == 1]
        extents |= {name: 2 * extents[name] for name in loops}  # a race may need a second turn
        most = {name: 3 * unit for name, unit in self._units.items()}
        most |= {name: max(3 * self._common_multiple(_SIMULATED_VOLUME), 64) for name in loops}
        for name in [*extents] * 12:
            grown = extents[name] + (extents[name] if name in loops else self._units[name])
            volume = math.prod((extents | {name: grown}).values())
            if grown <= most[name] and volume <= _SIMULATED_VOLUME:
                extents[name] = grown
        return {name: min(extent - 1, self._reach(name)) for name, extent in extents.items()}

    def around_one_tile(self) -> list[Size]:
        """A few, which tell what dimension a fault lies in, and what multiples it spares."""
        return self._found(
            self._units | {name: extent}
            for name, unit in self._units.items()
            for extent in (unit - 1, unit + 1, *self._own_tiles)
        )

    def for_device(self, failures: Sequence[Size] = ()) -> list[Size]:
        """Small ones first. A fault that recurs every few tiles is sought beyond `failures`."""
        aims = [dict.fromkeys(self._tuned, extent) for extent in range(1, _SMALL + 1)]
        for count, rest in ((1, 1), (3, 0), (3, 1)):  # with three, some work-group touches no edge
            aims.append({name: count * unit + rest for name, unit in self._units.items()})
        for name, unit in self._units.items():
            largest = max(self._largest[name], unit, *self._values.values())
            common = self._common_multiple(max(largest, 64))
            tiles = {*self._own_tiles, unit, common}
            extents = {1, 2, 3, 2 * unit, 3 * unit, 3 * unit - 1, 2 * common + 1}
            extents |= {tile + offset for tile in tiles for offset in (-1, 0, 1)}
            extents |= {prime for prime in _PRIMES if prime <= 2 * largest}
            extents |= {self._largest[name] - 1, 2 * self._largest[name] + 1}
            extents |= {size[name] + turns * common for size in failures[:3] for turns in (1, 2)}
            extents |= {size[name] for size in self._problem.spec.sizes if size[name] < 1}
            aims.append(dict.fromkeys(self._tuned, 1) | {name: 2 * largest + 1})
            for extent in sorted(extents):
                others = self._thin if extent > 4 * max(unit, 64) else self._units
                aims.append(others | {name: extent})
        return distinct([*self.for_simulator(), *self._found(aims)])

    def ladder(self, name: str) -> list[Size]:
        """Beyond the tuned sizes, where a narrow index or a fixed capacity may run out."""
        rungs, extent = list[Size](), 2 * max(self._largest[name], 16) + 1
        while extent <= _TOP_RUNG or not rungs:
            extent = 4 * extent - 1
            rungs.append(self._allowed.nearest(self._thin | {name: extent}))
        fit = (size for size in distinct(rungs) if self.is_fit(size, 4 * MOST_BYTES))
        return [size for size in fit if size[name] > self._largest[name]]

    def corners(self) -> Corners:
        extents = (e for launch in self._problem.launches for e in launch.global_size)
        in_the_grid = {name for extent in extents for name in extent.names}
        nbytes = partial(bytes_at, self._problem, self._configurations[0])
        return Corners(self._tuned, in_the_grid, self._allowed, nbytes)

    def a_few_for_device(self, failures: Sequence[Size] = ()) -> list[Size]:
        """Where each size costs a build, or much memory."""
        aims = [self._units | {name: unit + 1} for name, unit in self._units.items()]
        aims += [{n: size[n] + unit for n, unit in self._units.items()} for size in failures[:1]]
        aims += [{name: turns * unit for name, unit in self._units.items()} for turns in (2, 3)]
        aims.append(dict.fromkeys(self._tuned, 7))
        return distinct([*self.for_simulator(), *self._found(aims)])

    def can_vary(self, name: str) -> bool:
        """Whether the conditions allow this size any value but the tuned one."""
        aims = ({**self._tuned, name: extent} for extent in (1, 2 * self._tuned[name] + 1))
        moved = (self._allowed.nearest(aim)[name] != self._tuned[name] for aim in aims)
        return self._allowed.is_tied(name) or any(moved)

    @cached_property
    def _own_tiles(self) -> list[int]:
        return sorted({*self._values.values()})[-_MOST_TILES:]

    @cached_property
    def _units(self) -> dict[str, int]:
        """A work-group's share of each size or, of one that it loops over, the likely step."""
        extents = (e for launch in self._problem.launches for e in launch.global_size)
        shaping = {name for extent in extents for name in extent.names}
        step = max([4, *(value for name, value in self._values.items() if name not in shaping)])
        return {
            name: tile if tile > 1 else min(step, self._largest[name])
            for name, tile in self._tiles.items()
        }

    @cached_property
    def _thin(self) -> dict[str, int]:
        """What the other sizes are while one is large."""
        return {name: min(unit, 3) for name, unit in self._units.items()}

    def _reach(self, name: str) -> int:
        """A size that is no extent of the grid, such as a radius, may be costly to raise."""
        return self._largest[name] if self._tiles[name] == 1 else LARGEST_TILE * 3

    def _common_multiple(self, most: int) -> int:
        """Of the parameters and, as far as `most` allows, of their products."""
        multiple = 1
        for combine in (math.lcm, lambda a, b: a * b):
            for value in sorted(self._values.values(), reverse=True):
                if combine(multiple, value) <= min(most, math.prod(self._values.values())):
                    multiple = combine(multiple, value)
        return multiple

    def _found(self, aims: Iterable[Size]) -> list[Size]:
        sizes = distinct(map(self._allowed.nearest, distinct(aims)))
        return [*filter(self.is_fit, sizes)]

    def is_fit(self, size: Size, most_bytes: int = MOST_BYTES) -> bool:
        if not (size in self._allowed and self._problem.has_inputs_at(size)):
            return False
        return (
            bytes_at(self._problem, self._configurations[0], size) - self.least_bytes <= most_bytes
        )

    @cached_property
    def least_bytes(self) -> int:
        """What the buffers take even at the smallest size."""
        smallest = self._allowed.nearest(dict.fromkeys(self._tuned, 1))
        return bytes_at(self._problem, self._configurations[0], smallest)
