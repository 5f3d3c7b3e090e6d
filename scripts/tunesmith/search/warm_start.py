"""Turn the times of related data sets into first guesses, and into features for the model."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tunesmith.search.features import Encoded, Encoder
from tunesmith.search.gaussian_process import GaussianProcess, Relevance, Vector
from tunesmith.search.interface import Hints
from tunesmith.search.sampling import configurations
from tunesmith.search.times import representatives, speeds, usable
from tunesmith.specs.enumeration import Rows
from tunesmith.specs.space import Configuration, Space

_MOST_MODELS = 8
_MOST_POINTS = 256
_LEARNING_POINTS = 96
_LEARNING_STEPS = 12
_WINNERS = 10
_OPENERS = 3
_IMAGINED_SPEEDS = (0.2, 0.6)  # temper a hint of a few points, which lists only good ones


class _Measured(NamedTuple):
    rows: Rows  # fastest first
    speeds: Vector


class _HintModel:
    """Predicts one related data set everywhere, in its own standard deviations."""

    def __init__(self, hint: _Measured, encoder: Encoder, rng: np.random.Generator) -> None:
        tempered = np.append(hint.speeds, _IMAGINED_SPEEDS)
        self.mean, self.deviation = tempered.mean(), tempered.std()
        self._points, expected = encoder.encode(hint.rows)
        self._offset = -expected.mean()
        targets = (hint.speeds - self.mean) / self.deviation - expected - self._offset
        self._process = GaussianProcess(encoder.relevances)
        some = representatives(-hint.speeds, _LEARNING_POINTS, rng)
        self._process.learn(self._points[some], targets[some], _LEARNING_STEPS)
        weights = np.linalg.solve(self._process.noisy_covariance(self._points), targets)
        self._weights = weights.astype(np.float32)

    def predict(self, encoded: Encoded) -> Vector:
        learnt = self._process.covariance(encoded.points, self._points) @ self._weights
        predicted: Vector = learnt + encoded.expected + self._offset
        return predicted


class WarmStart:
    """An encoder that adds each hint's prediction. Without hints it adds nothing."""

    def __init__(
        self, space: Space, encoder: Encoder, hints: Hints, rng: np.random.Generator
    ) -> None:
        measured = [some for hint in hints if (some := _measured(hint, len(space.names), rng))]
        if len(measured) > _MOST_MODELS:
            measured.sort(key=lambda hint: -len(hint.rows))
            measured[_MOST_MODELS - 1 :] = [_merged(measured[_MOST_MODELS - 1 :], rng)]
        self._encoder = encoder
        self._models = [_HintModel(hint, encoder, rng) for hint in measured]
        self.relevances = encoder.relevances + [
            Relevance(1, 0.5 / len(measured), 0.3 / len(measured)) for _ in measured
        ]
        winners = [c for hint in measured for c in _winners(hint, space)]
        self.winners = np.array(winners, dtype=np.int64).reshape(-1, len(space.names))

    def encode(self, rows: Rows) -> Encoded:
        encoded = self._encoder.encode(rows)
        if not self._models:
            return encoded
        predicted = np.column_stack([model.predict(encoded) for model in self._models])
        return Encoded(np.hstack([encoded.points, predicted], dtype=np.float32), predicted.mean(1))

    def openers(self) -> list[Configuration]:
        """A few winners, chosen so that one of them is fast for each of the hints."""
        if not len(self.winners):
            return []
        encoded = self._encoder.encode(self.winners)
        fractions = np.column_stack(
            [m.predict(encoded) * m.deviation + m.mean for m in self._models]
        )
        merits = np.clip(fractions, 0, 1) ** 4  # only a near miss is worth much
        covered = np.zeros(len(self._models))
        chosen = []
        for _ in range(_OPENERS):
            gains = np.maximum(merits - covered, 0).sum(axis=1)
            if gains.max() < 0.02:
                break
            chosen.append(gains.argmax())
            covered = np.maximum(covered, merits[chosen[-1]])
        return list(configurations(self.winners[chosen]))


def _measured(
    hint: Mapping[Configuration, float | None], width: int, rng: np.random.Generator
) -> _Measured | None:
    fitting = [configuration for configuration in hint if len(configuration) == width]
    times = np.array([usable(hint[configuration]) for configuration in fitting])
    if not np.isfinite(times).any():
        return None
    kept = representatives(times, _MOST_POINTS, rng)
    return _Measured(np.array([fitting[i] for i in kept], dtype=np.int64), speeds(times[kept]))


def _merged(hints: Sequence[_Measured], rng: np.random.Generator) -> _Measured:
    """One data set of mean speeds, where what more hints vouch for counts for more."""
    found = defaultdict(list)
    for hint in hints:
        for configuration, speed in zip(configurations(hint.rows), hint.speeds, strict=True):
            found[configuration].append(speed)
    means = np.array([fmean(some) * (1 - 0.5 / math.sqrt(len(some))) for some in found.values()])
    kept = representatives(-means, _MOST_POINTS, rng)
    return _Measured(np.array(list(found), dtype=np.int64)[kept], means[kept] / means.max())


def _winners(hint: _Measured, space: Space) -> list[Configuration]:
    leading = configurations(hint.rows[: 4 * _WINNERS])
    return [configuration for configuration in leading if configuration in space][:_WINNERS]
