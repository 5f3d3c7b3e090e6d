"""Candidates ranked by expected improvement, to be handed out one by one."""

import math

import numpy as np

from tunesmith.search.features import Encoded
from tunesmith.search.gaussian_process import GaussianProcess, Vector
from tunesmith.specs.enumeration import Rows
from tunesmith.specs.space import Configuration

CAPACITY = 32  # picks from one shortlist

_OPTIMISM = 1.3  # widens the model's uncertainty: times have spikes that it cannot foresee
_DISAPPOINTMENT = 0.5  # standard deviations by which a pending result is assumed to fall short

# The expected improvement of a standard normal with mean z, in logarithms so as not to vanish.
_Z = np.append(np.linspace(-30, 6, 361), [10, 30, 100, 1000])
_LOG_IMPROVEMENT = np.log(
    [z * math.erfc(-z / 2**0.5) / 2 + math.exp(-z * z / 2) / math.tau**0.5 for z in _Z]
)


class Shortlist:
    def __init__(
        self,
        process: GaussianProcess,
        known: Encoded,
        scores: Vector,
        rows: Rows,
        candidates: Encoded,
    ) -> None:
        """`known` holds the points that have these scores, followed by the pending ones."""
        self._process, self._rows, self._points = process, rows, candidates.points
        measured, self._used = len(scores), len(known.points)
        level, targets = centred(scores - known.expected[:measured])
        whitening = np.linalg.inv(np.linalg.cholesky(process.noisy_covariance(known.points)))
        surprises = np.full(self._used, -_DISAPPOINTMENT, dtype=np.float32)
        surprises[:measured] = whitening[:measured, :measured] @ targets
        explained = whitening.astype(np.float32) @ process.covariance(known.points, self._points)
        self._mean = surprises @ explained + level + candidates.expected
        self._variance = process.variance(self._points) - (explained**2).sum(axis=0)
        self._explained = np.vstack([explained, np.empty((CAPACITY, len(rows)), np.float32)])
        self._best = scores.max() if measured else self._mean.max()
        self._picked: list[int] = []

    def pick(self) -> Configuration | None:
        """The most promising one, allowing for those picked before. None once used up."""
        if len(self._picked) == min(CAPACITY, len(self._rows)):
            return None
        index = int(self._promise().argmax())
        self._picked.append(index)
        self._assume_pending(index)
        return tuple(self._rows[index].tolist())

    def leaders(self, count: int) -> Rows:
        return self._rows[np.argsort(-self._promise())[:count]]

    def _promise(self) -> Vector:
        spread = _OPTIMISM * np.sqrt(np.maximum(self._variance, 1e-6))
        lead = (self._mean - self._best) / spread
        promise: Vector = np.log(spread) + np.interp(lead, _Z, _LOG_IMPROVEMENT)
        promise[self._picked] = -np.inf
        return promise

    def _assume_pending(self, index: int) -> None:
        explained = self._explained[: self._used]
        shared = self._process.covariance(self._points[index, None], self._points)[0]
        shared -= explained[:, index] @ explained
        shared /= math.sqrt(max(self._variance[index], 0) + self._process.noise)
        self._explained[self._used] = shared
        self._used += 1
        self._variance -= shared**2
        self._mean -= _DISAPPOINTMENT * shared


def centred(values: Vector) -> tuple[float, Vector]:
    level = float(values.mean()) if len(values) else 0.0
    return level, values - level
