"""Which parameters matter, from an additive model of one device's slowdowns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tunesmith.defaults.parameter_tables import ParameterTable

FEWEST_TRIALS = 6
MOST_TRIALS = 2000
MOST_VALUES = 400  # of all parameters together
_SHRINKAGE = 0.5  # as if each value had been seen half a time more, with no effect


class Effects(NamedTuple):
    factors: list[float | None]  # the slowest value against the fastest; None if it never varied
    fit: float | None  # the share of variance predicted for trials left out; None if exact


class VariedParameters:
    """A case's parameters that take more than one value."""

    def __init__(self, configurations: Sequence[str], values: ParameterTable) -> None:
        self._rows = {each: row for row, each in enumerate(configurations)}
        self.names: list[str] = []
        self._codes = []
        for name, column in values.columns.items():
            # A foreign file may hold any JSON value, or none.
            plain = column if column.dtype.kind == "i" else np.array([*map(repr, column)])
            if (plain != plain[:1]).any():
                self.names.append(name)
                self._codes.append(plain)

    def effects(self, passed: Mapping[str, float]) -> Effects | None:
        """A search changes many parameters at once, so their effects are fitted together."""
        sample = list(passed)[:: -(-len(passed) // MOST_TRIALS)]
        rows, slowdowns = [self._rows[c] for c in sample], np.array([passed[c] for c in sample])
        columns = [codes[rows] for codes in self._codes]
        levels = [np.unique(column) for column in columns]
        varied = [len(each) > 1 for each in levels]
        if sum(varied) == 1:
            return Effects([float(np.exp(np.ptp(slowdowns))) if v else None for v in varied], None)
        widths = [len(each) for each in levels]
        if len(rows) < FEWEST_TRIALS or sum(widths) > MOST_VALUES or not np.ptp(slowdowns):
            return None
        design = np.hstack([c[:, None] == each for c, each in zip(columns, levels, strict=True)])
        centred, observed = design - design.mean(axis=0), slowdowns - slowdowns.mean()
        solver = np.linalg.solve(centred.T @ centred + _SHRINKAGE * np.eye(sum(widths)), centred.T)
        weights = solver @ observed
        leverage = 1 / len(rows) + np.einsum("ij,ji->i", centred, solver)
        misses = (observed - centred @ weights) / (1 - leverage)
        starts = np.cumsum([0, *widths[:-1]])
        ranges = np.maximum.reduceat(weights, starts) - np.minimum.reduceat(weights, starts)
        return Effects(
            [float(each) if v else None for each, v in zip(np.exp(ranges), varied, strict=True)],
            max(0, float(1 - misses @ misses / (observed @ observed))),
        )
