"""Draw configurations that have not been tried, without listing the space."""

from collections.abc import Container, Iterator
from itertools import islice

import numpy as np

from tunesmith.specs.enumeration import PATIENCE, Rows
from tunesmith.specs.space import Configuration, Space

_EFFORT = 64  # batches after which a short sample will do


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed % 2**64)  # NumPy refuses negative seeds


def configurations(rows: Rows) -> Iterator[Configuration]:
    for start in range(0, len(rows), 1024):
        yield from map(tuple, rows[start : start + 1024].tolist())


def sample(
    space: Space, count: int, taken: Container[Configuration], rng: np.random.Generator
) -> list[Configuration]:
    """Fewer than `count` where valid ones are rare, and none only when none can be found."""
    found: list[Configuration] = []
    for spent, rows in enumerate(islice(space.batches(rng), PATIENCE)):
        found += islice((c for c in configurations(rows) if c not in taken), count - len(found))
        if len(found) == count or (found and spent >= _EFFORT):
            break
    return [found[index] for index in rng.permutation(len(found))]
