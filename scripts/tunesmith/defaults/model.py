"""A small Gaussian process over configurations, fitted to one device's slowdowns."""

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.parameter_tables import Floats, ParameterTable

LENGTH_SCALE = 3.0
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
    observed = np.minimum(slowdowns, WORST_SLOWDOWN)
    inverse = np.linalg.inv(_likeness(points, points) + ROUGHNESS * np.eye(len(points)))
    level = inverse.sum(axis=0) @ observed / inverse.sum()
    weights = inverse @ (observed - level)
    # One made-up observation keeps a device with few, equal times from seeming certain.
    variance = ((observed - level) @ weights + 1) / (len(points) + 1)
    across = _likeness(wanted, points)
    explained = np.einsum("ij,ij->i", across @ inverse, across)
    return np.maximum(level + across @ weights, 0), np.sqrt(variance * (1 + ROUGHNESS - explained))


def _likeness(these: Floats, those: Floats) -> NDArray[np.float64]:
    # In place, since this is much of the cost of ranking for many devices.
    values: Floats = (-2 * these) @ those.T
    values += np.einsum("ij,ij->i", these, these)[:, None]
    values += np.einsum("ij,ij->i", those, those)
    np.sqrt(np.abs(values, out=values), out=values)
    values *= -1 / LENGTH_SCALE
    return np.exp(values, out=values)
