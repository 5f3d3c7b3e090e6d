"""What a configuration costs on a device, against that device's own winner."""

import math
from collections.abc import Sequence
from statistics import geometric_mean

from tunesmith.report.trials import Tried

FAILED, UNMEASURED = "failed", "unmeasured"

Loss = float | str | None  # a factor from 1, a word from above, or no configuration to ask about


class Losses:
    def __init__(self, tried: Tried, best: str) -> None:
        self._tried = tried
        # The spec may have ruled out the stated winner since. The fastest then stands in.
        self.winner = best if best in tried.slowdowns else next(iter(tried.slowdowns))

    def of(self, configuration: str | None) -> Loss:
        slowdowns = self._tried.slowdowns
        if configuration is None:
            return None
        if configuration not in slowdowns:
            return FAILED if configuration in self._tried.failed else UNMEASURED
        # Whatever seemed to beat the winner that tuning confirmed was lucky.
        return math.exp(max(slowdowns[configuration] - slowdowns[self.winner], 0))


class Tally:
    """One cell of a table, over all cases."""

    def __init__(self) -> None:
        self._factors: list[float] = []
        self._others = {FAILED: 0, UNMEASURED: 0}
        self._worst: tuple[float, int] | None = None

    def add(self, loss: Loss, case: int) -> None:
        if isinstance(loss, str):
            self._others[loss] += 1
        elif loss is not None:
            self._factors.append(loss)
            self._worst = max(self._worst or (loss, case), (loss, case))

    def summary(self) -> Sequence[float | None]:
        """Geometric mean, worst and its case; then how many were measured, failed, or never run."""
        factors = self._factors
        mean = geometric_mean(factors) if factors else None
        return mean, *(self._worst or (None, None)), len(factors), *self._others.values()
