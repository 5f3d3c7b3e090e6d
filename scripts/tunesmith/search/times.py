"""Measured times as a model's targets."""

import math

import numpy as np
from numpy.typing import NDArray

from tunesmith.search.gaussian_process import Vector


def usable(time_ms: float | None) -> float:
    """Infinite for a failure, and for a reading that cannot be a time."""
    return time_ms if time_ms is not None and time_ms > 0 else math.inf


def speeds(times: Vector) -> Vector:
    """Fractions of the best speed, which spread the fast apart. A failure ranks with the worst."""
    finite = times[np.isfinite(times)]
    if not len(finite):
        return np.zeros(len(times))
    fractions: Vector = finite.min() / np.minimum(times, finite.max())
    return np.where(np.isfinite(times), fractions, min(fractions.min(), 0.5))


def representatives(times: Vector, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """At most `count` positions: the fastest third in order, then a sample of the others."""
    order = np.argsort(times, kind="stable")
    rng.shuffle(order[count // 3 :])
    return order[:count]
