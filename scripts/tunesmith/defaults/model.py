"""Predict one device's slowdowns at configurations that it has not measured."""

import numpy as np

from tunesmith.defaults.parameter_tables import Floats, ParameterTable
from tunesmith.search.gaussian_process import GaussianProcess, Relevance

LENGTH_SCALE = 1.5
TREND = 0.01  # the variance of a slope over the whole space
ROUGHNESS = 0.2  # the variance that belongs to a configuration alone, and not to its neighbours
WORST_SLOWDOWN = 3.0  # as a logarithm; how bad the bad ones are says little about the good ones

_SWITCH = 0.7  # the distance between two values that have no order, or none between them
_POWER_OF_TWO = 0.5
_MOST_WORDS = 32


def embed(table: ParameterTable) -> tuple[Floats, Floats]:
    """A point for each configuration, and its bulk: the sum of its values, each scaled to 0..1."""
    columns, bulk = [np.zeros(table.length)], np.zeros(table.length)
    for values in table.columns.values():
        if values.dtype == object:
            codes = np.unique([*map(repr, values)], return_inverse=True)[1] % _MOST_WORDS
            columns += [(codes == code) * _SWITCH / 2**0.5 for code in range(codes.max() + 1)]
            continue
        numbers = values.astype(float)
        logs = np.log2(numbers - numbers.min() + max(numbers.min(), 1))
        if (spread := np.ptp(logs)) == 0:
            continue
        scaled = (logs - logs.min()) / spread
        bulk += scaled
        is_switch = np.isin(scaled, (0, 1)).all()
        columns.append(scaled * (_SWITCH if is_switch else 1))
        round_numbers = np.frexp(numbers)[0] <= 0.5  # hardware favours powers of two
        if not is_switch and not round_numbers.all():
            columns.append(round_numbers * _POWER_OF_TWO)
    return np.column_stack(columns), bulk


def predict(points: Floats, slowdowns: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the slowdown at each wanted point."""
    process = GaussianProcess([Relevance(points.shape[1], LENGTH_SCALE**-2, TREND)], ROUGHNESS)
    mean, deviation = process.predict(points, np.minimum(slowdowns, WORST_SLOWDOWN), wanted)
    return np.maximum(mean, 0, dtype=float), deviation.astype(float)
