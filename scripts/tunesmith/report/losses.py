"""What a configuration costs on a device, against that device's own winner."""

import math
from collections.abc import Sequence

import numpy as np

from tunesmith.defaults.cases import Case
from tunesmith.devices.identity import Identity

FAILED, UNMEASURED = "failed", "unmeasured"

Loss = float | str | None  # a factor from 1, a word from above, or no configuration to ask about


class Losses:
    """Of one device in one case."""

    def __init__(self, case: Case, numbers: dict[str, int], device: Identity, best: str) -> None:
        """`numbers` inverts `case.configurations`, and `best` is the device's row of `best`."""
        self._numbers, self._failed = numbers, case.failed_here.get(device, set())
        self._slowdowns: dict[int, float] = {}
        self.winner: str | None = None
        if timings := case.timings.get(device):
            # The spec may have ruled out the stated winner since. The fastest then stands in.
            place = int(np.argmax(timings.configurations == numbers.get(best, -1)))
            self.winner = case.configurations[timings.configurations[place]]
            # Whatever seemed to beat the winner that tuning confirmed was lucky.
            behind = np.maximum(timings.slowdowns - timings.slowdowns[place], 0)
            self._slowdowns = dict(
                zip(timings.configurations.tolist(), behind.tolist(), strict=True)
            )

    def of(self, configuration: str | None) -> Loss:
        if configuration is None:
            return None
        if configuration in self._failed:
            return FAILED
        slowdown = self._slowdowns.get(self._numbers.get(configuration, -1))
        return UNMEASURED if slowdown is None else math.exp(slowdown)


class Tally:
    """One cell of a table, over all cases."""

    def __init__(self) -> None:
        self._factors: list[float] = []
        self._others = {FAILED: 0, UNMEASURED: 0}

    def add(self, loss: Loss) -> None:
        if isinstance(loss, str):
            self._others[loss] += 1
        elif loss is not None:
            self._factors.append(loss)

    def summary(self) -> Sequence[float | None]:
        """Geometric mean and worst of what was measured; then measured, failed, never measured."""
        factors = self._factors
        mean = float(np.exp(np.log(factors).mean())) if factors else None
        return mean, max(factors, default=None), len(factors), *self._others.values()
