"""The valid configurations one or two changes away from given ones."""

import numpy as np

from tunesmith.search.features import Encoder
from tunesmith.specs.enumeration import Rows
from tunesmith.specs.space import Space

_MOST_STEPS = 32  # for one parameter
_DOUBLE_CHANGES = 256  # constraints often let two parameters move only together


class Neighbourhood:
    def __init__(self, space: Space, encoder: Encoder) -> None:
        self._space, self._encoder = space, encoder
        self._counts = np.array([len(values) for values in encoder.values])
        units = np.eye(len(self._counts), dtype=np.int64)
        self._moves = np.vstack(
            [np.outer(_steps(count), unit) for count, unit in zip(self._counts, units, strict=True)]
        )

    def around(self, centres: Rows, rng: np.random.Generator) -> Rows:
        if not len(centres):
            return centres
        origins = np.column_stack(self._encoder.ranks(centres))
        single = (origins[:, None] + self._moves).reshape(-1, len(self._counts))
        double = rng.choice(single, _DOUBLE_CHANGES) + rng.choice(self._moves, _DOUBLE_CHANGES)
        ranks = np.vstack([single, double]) % self._counts
        columns = zip(self._encoder.values, ranks.T, strict=True)
        rows = np.column_stack([values[rank] for values, rank in columns])
        return rows[self._space.allows(rows)]


def _steps(count: int) -> Rows:
    """To every other value, or among many values in strides that grow."""
    if count <= _MOST_STEPS:
        return np.arange(1, count)
    strides = np.unique(np.geomspace(1, count // 2, _MOST_STEPS // 2).astype(np.int64))
    return np.concatenate([strides, -strides])
