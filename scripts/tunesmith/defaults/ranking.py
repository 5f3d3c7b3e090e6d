"""Shortlists for the devices that nobody has measured.

A configuration's worth on a device is its share of that device's best speed, so neither a fast
device nor a small size dominates.
"""

import numpy as np

from tunesmith.defaults.estimates import Estimates
from tunesmith.defaults.groups import DeviceGroup
from tunesmith.defaults.parameter_tables import Floats

LEADERS = 4

CAUTION = 1.0  # a prediction counts as this many standard deviations slower
NEAR_TIE = 0.04  # within this of the highest worth, the sturdiest configuration comes first
TREND_WEIGHT = 0.3
BULK_PENALTY = 0.025  # for each parameter at its largest value rather than its smallest

SIMULATED_DEVICES = 256
QUIRK_SIZE = 0.4  # the standard deviation of a simulated device's departure, as a logarithm
QUIRK_WIDTH = 0.4  # the distance over which that departure changes
_WAVES = 256
_DECIMALS = 6  # ties stay ties, whatever the processor's rounding


class Ranking:
    def __init__(self, estimates: Estimates) -> None:
        self._configurations = estimates.configurations
        self._worth = np.exp(-estimates.slowdown - CAUTION * estimates.doubt)
        # A lone peak and a large tile are what an unknown device is least likely to share.
        trend = np.exp(-estimates.trend) * (self._worth > 0)
        blend = self._worth + TREND_WEIGHT * (trend - self._worth) * (estimates.doubt == 0)
        self._sturdiness = blend * np.exp(-BULK_PENALTY * estimates.bulk)
        self._quirks = _quirks(estimates.points)

    def shortlist(self, group: DeviceGroup) -> list[str]:
        if not group.eligible.any():
            return []
        chosen = [self._first(group)]
        worth, open_ = self._simulated(group), group.eligible.copy()
        scratch = np.empty_like(worth)  # a fresh one each time would cost more than the sums
        while len(chosen) < min(LEADERS, group.eligible.sum()):
            open_[chosen] = False
            covered = worth[:, chosen].max(axis=1, keepdims=True)
            together = np.maximum(worth, covered, out=scratch).mean(axis=0)
            chosen.append(int(np.where(open_, together.round(_DECIMALS), -1).argmax()))
        return [self._configurations[column] for column in chosen]

    def by_worth(self, group: DeviceGroup) -> list[str]:
        """All that the group may use, the best first."""
        order = np.argsort(-(group.weights @ self._worth).round(_DECIMALS), kind="stable")
        return [self._configurations[column] for column in order if group.eligible[column]]

    def _first(self, group: DeviceGroup) -> int:
        worth = np.where(group.eligible, group.weights @ self._worth, -1)
        near = np.flatnonzero(worth >= worth.max() * (1 - NEAR_TIE))
        order = np.argsort(
            -(group.weights @ self._sturdiness[:, near]).round(_DECIMALS), kind="stable"
        )
        rivals = self._worth[:, near]
        return next(int(near[i]) for i in order if not _is_dominated(rivals[:, [i]], rivals))

    def _simulated(self, group: DeviceGroup) -> Floats:
        """Worths on devices that are each like a measured one, with quirks of their own."""
        quantiles = (np.arange(SIMULATED_DEVICES) + 0.5) / SIMULATED_DEVICES
        speeds = self._sturdiness[np.searchsorted(group.weights.cumsum(), quantiles)] * self._quirks
        worth: Floats = speeds / np.maximum(speeds.max(axis=1, keepdims=True), 1e-9)
        return worth


def _is_dominated(worth: Floats, rivals: Floats) -> bool:
    """Whether some rival is faster on one device and slower on none."""
    return bool(((rivals >= worth).all(axis=0) & (rivals > worth).any(axis=0)).any())


def _quirks(points: Floats) -> Floats:
    """Smooth random factors, so that similar configurations gain and lose together."""
    random = np.random.default_rng(0)
    frequencies = random.standard_normal((points.shape[1], _WAVES)) / QUIRK_WIDTH
    waves = np.cos(points @ frequencies + random.uniform(0, 2 * np.pi, _WAVES))
    amplitudes = random.standard_normal((SIMULATED_DEVICES, _WAVES)) * (2 / _WAVES) ** 0.5
    factors: Floats = np.exp(QUIRK_SIZE * amplitudes @ waves.T)
    return factors
