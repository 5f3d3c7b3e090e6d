"""Keep a form from the thin and small grids on which it loses to the baseline."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from tunesmith.digests import canonical_json
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.verification.given_checks import ChecksOnGivenInputs
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.smaller_sizes import SmallerSizes

_SLOW_MS = 50


def has_a_slow_baseline(case: Case) -> bool:
    """Then checks run it as seldom as they can."""
    return _milliseconds(case, case.baseline_key) > _SLOW_MS


def _milliseconds(case: Case, key: str) -> float:
    trial = case.retimed().get(key) or case.history.trials.get(key)
    return (trial and trial.time_ms) or 0


class ThinGrids:
    def __init__(
        self, case: Case, parameters: Parameters, sizes: SmallerSizes, given: ChecksOnGivenInputs
    ) -> None:
        self._case, self._parameters, self._sizes, self._given = case, parameters, sizes, given

    async def lower_bounds(self) -> list[str]:
        """On each axis, and on their product. Below half a tile, most work-items would idle."""
        tuned, axes = self._case.size, self._sizes.axes
        least = {name: min(tile // 2 + 1, tuned[name]) for name, tile in self._sizes.tiles.items()}
        for name in axes:
            if last := await self._last_without_a_loss([name], least):
                least[name] = max(least[name], last[name])
        bounds = [f"{name} >= {bound}" for name, bound in least.items() if bound > 1]
        if len(axes) > 1 and (last := await self._last_without_a_loss(axes, least)):
            bounds.append(f"{' * '.join(axes)} >= {math.prod(last[name] for name in axes)}")
        return bounds

    async def _last_without_a_loss(self, names: Sequence[str], least: Size) -> Size | None:
        """None if it loses nowhere."""
        case, rungs = self._case, self._sizes.thinner(names, least)
        if has_a_slow_baseline(case):  # it is trusted while the work shrinks by less than it gains
            own_ms = _milliseconds(case, canonical_json(self._parameters))
            gain = _milliseconds(case, case.baseline_key) / own_ms if own_ms else 1
            shrinkage = [math.prod(case.size[n] / size[n] for n in names) for size in rungs]
            lost = bisect_right(shrinkage, gain)
        else:
            lost = await self._given.count_without_a_loss(self._parameters, rungs)
        if lost == len(rungs):
            return None
        return rungs[lost - 1] if lost else {name: -(-case.size[name] * 3 // 4) for name in names}
