"""Searches that take no notice of times."""

from collections.abc import Iterator
from itertools import islice

from tunesmith.search.sampling import configurations, generator, sample
from tunesmith.specs.space import Configuration, Space


class _BlindSearch:
    def __init__(self) -> None:
        self._taken: set[Configuration] = set()
        self._untaken = (c for c in self._sequence() if c not in self._taken)

    def propose(self, count: int) -> list[Configuration]:
        proposals = []
        for configuration in islice(self._untaken, count):
            self._taken.add(configuration)
            proposals.append(configuration)
        return proposals

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        self._taken.add(configuration)

    def _sequence(self) -> Iterator[Configuration]:
        raise NotImplementedError


class ExhaustiveSearch(_BlindSearch):
    def __init__(self, space: Space) -> None:
        super().__init__()
        self._space = space

    def _sequence(self) -> Iterator[Configuration]:
        for rows in self._space.batches():
            yield from configurations(rows)


class RandomSearch(_BlindSearch):
    def __init__(self, space: Space, seed: int) -> None:
        super().__init__()
        self._space, self._rng = space, generator(seed)

    def _sequence(self) -> Iterator[Configuration]:
        while drawn := sample(self._space, 256, self._taken, self._rng):
            yield from drawn
