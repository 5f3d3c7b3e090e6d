"""Other contents for a buffer of integers that steer, which leave a kernel within its buffers."""

from collections.abc import Collection

import numpy as np

from tunesmith.tuning.running.arrays import Array, clone

_MOST_SHUFFLED = 1 << 18


def other_indices(
    contents: Array,
    lanes: int,
    ends_loops: bool,
    lengths: Collection[int],
    generator: np.random.Generator,
) -> Array | None:
    """None where no change is known to be safe. `lengths` are those of all buffers."""
    if contents.dtype.names or len(contents) % lanes or len(contents) < 2 * lanes:
        return None
    changed = clone(contents)
    rows = changed.reshape(-1, lanes)
    if ends_loops:  # links could form a cycle, but where rows start may move
        if lanes > 1 or (contents[1:] < contents[:-1]).any():
            return None
        moved = 1 + np.flatnonzero(generator.random(len(contents) - 2) < 0.25)
        changed[moved] = contents[moved - 1]
    elif contents.dtype == np.uint8 and 256 in lengths:  # a table with a place for every byte
        changed[...] = generator.integers(0, 256, len(changed), np.uint8)
    elif contents.min() >= 0 and contents.max() < max(256, *lengths):
        for start in (0, max(len(rows) - _MOST_SHUFFLED, 0)):
            part = rows[start : start + _MOST_SHUFFLED]
            part[...] = generator.permutation(part)
    else:  # offsets from a work-item's own place, or a table whose unused end holds anything
        rows[[0, 1]] = rows[[1, 0]]
    return changed
