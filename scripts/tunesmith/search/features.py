"""Configurations as points for a model, and what is believed of them before any measurement."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunesmith.search.gaussian_process import Points, Relevance, Vector
from tunesmith.specs.enumeration import Rows
from tunesmith.specs.space import Space

_MOST_CATEGORIES = 32  # with more values, a parameter is taken for a quantity alone
_SIZE_LIKE = 16  # a parameter that reaches this is likely to count work-items or elements
_LEAST_CODE, _LEAST_REAL_CODE = 1 << 40, 1 << 52  # see `expressions.code_of`
_POWER_OF_TWO_BONUS = 0.5  # standard deviations
_USUAL_PARAMETERS = 6  # the relevances below suit this many, and are shared out among more

_Aspect = tuple[Points, float, float]  # columns, local relevance, and relevance as a trend


class Encoded(NamedTuple):
    points: Points
    expected: Vector  # the prior mean, in standard deviations of speed


class Encoder:
    def __init__(self, space: Space) -> None:
        self.values = [np.unique(np.array(values, dtype=np.int64)) for values in space.values]
        share = _USUAL_PARAMETERS / sum(len(values) > 1 for values in self.values)
        aspects = [_aspects(values) for values in self.values]
        self.relevances = [
            Relevance(table.shape[1], local * share, trend * share)
            for of_parameter in aspects
            for table, local, trend in of_parameter
        ]
        tables = (np.hstack([table for table, _, _ in of_parameter]) for of_parameter in aspects)
        self._tables = [(table - table.mean(axis=0)).astype(np.float32) for table in tables]
        self._bonuses = [_bonus(values) for values in self.values]

    def ranks(self, rows: Rows) -> list[NDArray[np.intp]]:
        """Each parameter's positions among its sorted values. Unlisted ones count as the next."""
        return [
            np.searchsorted(values[:-1], column)
            for values, column in zip(self.values, rows.T, strict=True)
        ]

    def encode(self, rows: Rows) -> Encoded:
        ranks = self.ranks(rows)
        return Encoded(
            np.hstack([table[rank] for table, rank in zip(self._tables, ranks, strict=True)]),
            np.sum([bonus[rank] for bonus, rank in zip(self._bonuses, ranks, strict=True)], axis=0),
        )


def _aspects(values: Rows) -> list[_Aspect]:
    """The ways in which a value may matter: its rank, itself, as a power of two, its alignment."""
    count = len(values)
    if _are_codes(values):  # of reals, which keep their order, or of text, which has none
        if np.abs(values).max() < _LEAST_REAL_CODE and count <= _MOST_CATEGORIES:
            return [(np.eye(count) * 0.5**0.5, 0.5, 0.1)]
        return [(np.linspace(0, 1, count)[:, None], 1.0, 0.1)]
    aspects: list[_Aspect] = [(np.linspace(0, 1, count)[:, None], 1.0 if count > 2 else 0.5, 0.1)]
    if 2 < count <= _MOST_CATEGORIES:
        aspects.append((np.eye(count) * 0.5**0.5, 0.08, 0.02))
    powers = _is_power_of_two(values)
    if count > 2 and powers.any() and not powers.all():
        aspects.append((powers[:, None] * 1.0, 0.3, 0.1))
    alignment = np.log2(np.maximum(values & -values, 1))
    if count > 2 and not powers.all() and np.ptp(alignment):
        aspects.append((alignment[:, None] / np.ptp(alignment), 0.2, 0.05))
    return aspects


def _are_codes(values: Rows) -> bool:
    return bool(np.abs(values).max() >= _LEAST_CODE)


def _bonus(values: Rows) -> Vector:
    is_size_like = values[-1] >= _SIZE_LIKE and not _are_codes(values)
    return _is_power_of_two(values) * (_POWER_OF_TWO_BONUS if is_size_like else 0.0)


def _is_power_of_two(values: Rows) -> NDArray[np.bool_]:
    powers: NDArray[np.bool_] = values & (values - 1) == 0
    return powers
