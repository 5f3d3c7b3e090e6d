"""Make inputs on which a kernel fails as simple as possible, and spell them."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from tunesmith.tuning.running.arrays import Array, clone

_SECONDS, _MOST_TRIES = 1.0, 300
_MOST_SPELT = 8


def shrunk(
    inputs: Mapping[str, Array], fails: Callable[[Mapping[str, Array]], bool]
) -> dict[str, Array]:
    """With as many values set to zero as `fails` allows, and as there is time for.

    Each buffer loses ever smaller parts of what is left of it, as in delta debugging.
    """
    smallest, end = dict(inputs), time.monotonic() + _SECONDS
    parts = dict.fromkeys(inputs, 1)
    tries = 0
    while parts:
        for name in [*parts]:
            left = _nonzero(smallest[name])
            for part in np.array_split(left, min(parts[name], len(left))) if len(left) else ():
                if (tries := tries + 1) > _MOST_TRIES or time.monotonic() > end:
                    return smallest
                simpler = clone(smallest[name])
                simpler[part] = 0
                if fails(smallest | {name: simpler}):
                    smallest[name], parts[name] = simpler, max(parts[name] - 1, 2)
                    break
            else:
                parts[name] *= 2
                if parts[name] >= 2 * len(left):
                    del parts[name]
    return smallest


def spelt_inputs(inputs: Mapping[str, Array]) -> str:
    """Empty if too many of their values are not zero."""
    places = {name: _nonzero(array) for name, array in inputs.items()}
    if not inputs or sum(map(len, places.values())) > _MOST_SPELT:
        return ""
    values = [f"{name}[{n}] = {inputs[name][n]!s}" for name, own in places.items() for n in own]
    return f"{', '.join(inputs)} all 0" + f" but {', '.join(values)}" * bool(values)


def _nonzero(array: Array) -> Array:
    """By their bits, so that -0 counts."""
    if array.dtype.names:
        return np.flatnonzero(array.view(np.uint8).reshape(len(array), -1).any(axis=1))
    return np.flatnonzero(array.view(f"u{array.itemsize}"))
