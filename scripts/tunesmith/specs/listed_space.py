"""A space given as a list of its configurations, such as one that was measured in full."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tunesmith.specs.enumeration import Mask, Rows
from tunesmith.specs.space import Configuration, EmptySpaceError, Space


class ListedSpace(Space):
    def __init__(self, names: Sequence[str], configurations: Iterable[Configuration]) -> None:
        self._members = set(configurations)
        if not self._members:
            raise EmptySpaceError("the list of configurations is empty")
        self._rows = np.array(sorted(self._members), dtype=np.int64)
        columns = zip(names, self._rows.T, strict=True)
        super().__init__({name: np.unique(column).tolist() for name, column in columns})

    def __contains__(self, configuration: Configuration) -> bool:
        return configuration in self._members

    def first(self) -> Configuration:
        return tuple(self._rows[0].tolist())

    def allows(self, rows: Rows) -> Mask:
        return np.array([tuple(row) in self._members for row in rows.tolist()], dtype=bool)

    def batches(self, shuffle: np.random.Generator | None = None) -> Iterator[Rows]:
        yield self._rows if shuffle is None else self._rows[shuffle.permutation(len(self._rows))]
