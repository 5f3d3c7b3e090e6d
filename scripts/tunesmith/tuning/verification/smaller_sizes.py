"""Launches that fit into the buffers of a tuned size: smaller grids, with scalars to match.

A smaller grid with the same scalars does a part of the same work. Scalars that guard an id or bound
a loop shrink with the grid, in proportion, so that no row comes to overlap the next.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tunesmith.expressions import Expression
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.tuning.verification.dataflow import Dataflow
from tunesmith.tuning.verification.launching import Parameters, tile_of
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.sizes import distinct

_SMALL_SCALAR = 16  # such as a radius. It is counted down, not scaled
_HALO = 4  # by so much a guard may differ from the grid that it guards
_WIDEST_SEARCH = 1 << 12


class SmallerSizes:
    """At each, both `configurations` (a form and the baseline) meet `conditions`."""

    def __init__(
        self,
        problem: Problem,
        configurations: Sequence[Parameters],
        conditions: Sequence[Expression],
        tuned: Size,
        flow: Dataflow,
        fixed: Collection[str],
    ) -> None:
        """`fixed` are the sizes that the form has built in."""
        self._problem, self._configurations = problem, configurations
        self._conditions, self._tuned, self._flow = conditions, dict(tuned), flow
        extents = (each for launch in problem.launches for each in launch.global_size)
        shaping = {name for each in extents for name in each.names}
        if problem.spec.recorded:
            shaping = {*GLOBAL_SIZES}
        free = [name for name in tuned if name not in (*fixed, *GROUP_SIZES)]
        self.axes = [name for name in free if name in shaping]
        self.scalars = [n for n in free if n not in shaping and n in flow.bounds | flow.guards]

    @cached_property
    def tiles(self) -> dict[str, int]:
        """One work-group's share of each axis, in the form."""
        form = self._configurations[0]
        return {name: tile_of(self._problem, form, self._tuned, name) for name in self.axes}

    def ragged(self, count: int, is_slow: bool) -> list[Size]:
        """With `count` different remainders, and then the grid alone."""
        shares = (1 / 4, 1 / 8) if is_slow else (1, 1 / 2, 1 / 2, 1 / 4)
        aims = [self._shrunk(shares[n % len(shares)], 1 + 5 * n % 16) for n in range(count)]
        if is_slow:  # with the tuned scalars, even a few items may take as long as all
            return self._found(aims if self.scalars else aims[:1])
        for extent in (1, 3, 19):
            aims.append(self._with({n: min(self._tuned[n], extent) for n in self.axes}))
        aims += [self._with({name: self._tuned[name] * 3 // 4 - 1}) for name in self.axes]
        return self._found(aims)

    def congruent(self, period: int) -> list[Size]:
        """With the tuned size's remainders."""
        names = [name for name in (*self.axes, *self.scalars) if self._tuned[name] > period]
        most = (min((self._tuned[name] for name in names), default=0) - 1) // period
        steps = {1, 2, 3, most} & {*range(1, most + 1)}
        lowered = ({name: self._tuned[name] - n * period for name in names} for n in sorted(steps))
        return self._found(self._tuned | each for each in lowered)

    def thinner(self, names: Sequence[str], least: Size) -> list[Size]:
        """Ever smaller along these axes, down to `least`."""
        rungs, divisor = [], 2
        while divisor < 8 * max(self._tuned[name] for name in names):
            aim = {name: max(self._tuned[name] // divisor - 1, least[name]) for name in names}
            rungs.append(self._with(aim, is_least=True))
            divisor *= 4
        return self._found(rungs)

    def _shrunk(self, share: float, less: int) -> Size:
        def shrink(value: int) -> int:
            return max(int(value * share) - less, 1)

        size = dict(self._tuned)
        for name in self.scalars:
            value = self._tuned[name]
            if value > _SMALL_SCALAR or self._guarded_axes(name):
                size[name] = shrink(value)
            elif value > 1:
                size[name] = value - less % value
        for name in self.axes:
            guards = [each for each in self.scalars if name in self._guarded_axes(each)]
            if guards:  # the grid then covers them, as a program's would
                aim = max(size[each] for each in guards)
                size[name] = self._allowed(size, name, aim, is_least=True)
            else:
                size[name] = self._allowed(size, name, shrink(self._tuned[name]), is_least=False)
                if size[name] > shrink(self._tuned[name]):  # no grid is as small as these scalars
                    return self._tuned
        return size

    def _guarded_axes(self, scalar: str) -> list[str]:
        if scalar not in self._flow.guards:
            return []
        groups = {a: self._tuned.get(g, 0) for a, g in zip(GLOBAL_SIZES, GROUP_SIZES, strict=True)}
        gaps = {name: self._tuned[name] - self._tuned[scalar] for name in self.axes}
        return [name for name, gap in gaps.items() if -_HALO <= gap < max(groups.get(name, 0), 1)]

    def _with(self, aims: Size, is_least: bool = False) -> Size:
        size = dict(self._tuned)
        for name, aim in aims.items():
            size[name] = self._allowed(size, name, max(aim, 1), is_least)
        return size

    def _allowed(self, size: Size, name: str, aim: int, is_least: bool) -> int:
        """The nearest extent that can be launched: from `aim` upwards, or else downwards."""
        if aim <= self._tuned[name] and self._meets({**size, name: aim}):
            return aim
        top = min(aim + _WIDEST_SEARCH, self._tuned[name])
        extents = np.arange(max(aim - _WIDEST_SEARCH, 1), top + 1)
        valid = extents[np.broadcast_to(self._meets({**size, name: extents}), extents.shape)]
        above, below = valid[valid >= aim], valid[valid <= aim][::-1]
        found = [*above[:1], *below[:1]] if is_least else [*below[:1], *above[:1]]
        return int(found[0]) if found else self._tuned[name]

    def _meets(self, size: Mapping[str, Any]) -> Any:
        valid: Any = True
        for parameters in self._configurations:
            for each in self._conditions:
                valid = valid & each.holds({**parameters, **size})
        return valid

    def _found(self, aims: Iterable[Size]) -> list[Size]:
        return [size for size in distinct(aims) if size != self._tuned and self._meets(size)]
