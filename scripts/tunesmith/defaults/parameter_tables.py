"""Configurations as columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]

_EXACT = 2**53


class ParameterTable(NamedTuple):
    length: int
    # Integers or floats where all rows have one. Otherwise any JSON value, and None for none.
    columns: dict[str, NDArray[Any]]

    def where(self, mask: NDArray[np.bool_]) -> "ParameterTable":
        columns = {
            name: _column(values[mask].tolist()) if values.dtype == object else values[mask]
            for name, values in self.columns.items()
        }
        return ParameterTable(int(mask.sum()), columns)


def parameter_table(configurations: Sequence[str]) -> ParameterTable:
    """A row for each configuration, and a column for each parameter."""
    rows = from_json(f"[{','.join(configurations)}]")
    names = sorted(set().union(*rows))
    return ParameterTable(len(rows), {n: _column([row.get(n) for row in rows]) for n in names})


def _column(cells: list[Any]) -> NDArray[Any]:
    types = set(map(type, cells))
    if cells and types <= {int, float} and -_EXACT < min(cells) <= max(cells) < _EXACT:
        return np.array(cells, float if float in types else np.int64)
    return np.fromiter(cells, object, len(cells))
