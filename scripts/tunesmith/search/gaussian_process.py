"""A Gaussian process that learns which features matter, a few gradient steps at a time.

The covariance is a Matérn 5/2 term, a linear trend, a constant and noise. Library versions take
seconds to import and fit from scratch; a search needs both in a millisecond or two.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.floating[Any]]  # one a row; single precision where there are many
Vector = NDArray[np.floating[Any]]

_NOISE = 0.01
_LEAST_NOISE = 1e-3  # keeps single precision good enough for predictions
_PRIOR_SPREAD = 1.0  # of the logarithm of each hyperparameter
_STEP = 0.25


class Relevance(NamedTuple):
    """The prior weights that the next few columns share."""

    columns: int
    local: float
    trend: float


class GaussianProcess:
    def __init__(self, relevances: Sequence[Relevance], noise: float = _NOISE) -> None:
        columns, local, trend = zip(*relevances, strict=True)
        self._groups = np.repeat(np.arange(len(columns)), columns)
        self._prior = np.log([*local, *trend, 1.0, noise])
        self._adopt(self._prior)

    def _adopt(self, logarithms: Vector) -> None:
        self._logarithms = logarithms
        weights = np.exp(logarithms)
        self._local, self._trend = weights[:-2].reshape(2, -1)[:, self._groups]
        self._amplitude = float(weights[-2])
        self.noise = float(weights[-1]) + _LEAST_NOISE

    def learn(self, points: Points, targets: Vector, steps: int) -> None:
        """Climbs the posterior density of the hyperparameters from where the last call ended."""
        for _ in range(steps):
            slope = self._likelihood_slope(points.astype(np.float64), targets)
            slope -= (self._logarithms - self._prior) / _PRIOR_SPREAD**2
            self._adopt(self._logarithms + _STEP * slope / np.sqrt(1 + slope**2 / 4))

    def predict(self, points: Points, targets: Vector, wanted: Points) -> tuple[Vector, Vector]:
        """The mean and standard deviation of a new measurement at each wanted point.

        The targets may have any level and any scale, which are estimated from them.
        """
        inverse = np.linalg.inv(self.noisy_covariance(points))
        level = inverse.sum(axis=0) @ targets / inverse.sum()
        weights = inverse @ (targets - level)
        # One made-up observation keeps a few equal targets from seeming certain.
        scale = ((targets - level) @ weights + 1) / (len(points) + 1)
        across = self.covariance(wanted, points)
        unexplained = self.variance(wanted) - np.einsum("ij,ij->i", across @ inverse, across)
        return level + across @ weights, np.sqrt(scale * (unexplained + self.noise))

    def covariance(self, a: Points, b: Points) -> Points:
        result = self._amplitude * _matern(self._distances(a, b))
        result += (a * self._trend.astype(a.dtype)) @ b.T
        result += 1
        return result

    def noisy_covariance(self, points: Points) -> Points:
        precise = points.astype(np.float64)
        return self.covariance(precise, precise) + self.noise * np.eye(len(points))

    def variance(self, points: Points) -> Vector:
        trend: Vector = points**2 @ self._trend.astype(points.dtype)
        return self._amplitude + 1 + trend

    def _distances(self, a: Points, b: Points) -> Points:
        scale = np.sqrt(5 * self._local).astype(a.dtype)
        a, b = a * scale, b * scale
        squares: Points = a @ (-2 * b.T)
        squares += (a * a).sum(axis=1)[:, None]
        squares += (b * b).sum(axis=1)
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def _likelihood_slope(self, points: Points, targets: Vector) -> Vector:
        inverse = np.linalg.inv(self.noisy_covariance(points))
        weights = inverse @ targets
        by_covariance = (np.outer(weights, weights) - inverse) / 2
        distances = self._distances(points, points)
        by_square = by_covariance * (1 + distances) * np.exp(-distances) * self._amplitude * -5 / 6
        local = 2 * (by_square.sum(axis=1) @ points**2 - (by_square @ points * points).sum(axis=0))
        trend = (by_covariance @ points * points).sum(axis=0)
        return np.hstack(
            [
                np.bincount(self._groups, local * self._local),
                np.bincount(self._groups, trend * self._trend),
                self._amplitude * (by_covariance * _matern(distances)).sum(),
                (self.noise - _LEAST_NOISE) * np.trace(by_covariance),
            ]
        )


def _matern(distances: Points) -> Points:
    result = distances / 3
    result += 1
    result *= distances
    result += 1
    result *= np.exp(-distances)
    return result
