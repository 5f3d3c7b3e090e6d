"""How far a value may lie from the right one.

Each value may be off by a share of itself. Where terms cancel, rounding errors are larger than
that, so a value may also be off by as much as it moves when the inputs move by that share. That
second part never exceeds a few shares of a typical value, and tiny values keep tiny allowances.
"""

import numpy as np

from tunesmith.specs.spec import Tolerance
from tunesmith.tune.device.inputs import Array

_RELATIVE = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-10}
_MARGIN = 4
_NUDGE_PERIOD = 65521  # prime, so that it lines up with no row length


def nudged(values: Array, tolerance: Tolerance, seed: int) -> Array:
    """Floating-point inputs, each moved up or down by about the relative tolerance."""
    noise = np.random.default_rng(seed).uniform(-2, 2, _NUDGE_PERIOD)
    factors = (1 + _relative(values, tolerance) * noise).astype(values.dtype)
    moved: Array = values * np.resize(factors, values.shape)
    return moved


def bounds(want: Array, tolerance: Tolerance, movement: Array | None = None) -> tuple[Array, Array]:
    """The lowest and highest acceptable values; without `movement`, the widest there can be."""
    if want.dtype.kind != "f":
        limits = np.iinfo(want.dtype)
        slack = min(int(tolerance.absolute or 0), limits.max // 2)
        low, high = np.maximum(want, limits.min + slack), np.minimum(want, limits.max - slack)
        return low - slack, high + slack
    with np.errstate(all="ignore"):
        magnitude = np.abs(want, dtype=np.promote_types(want.dtype, np.float32))
        finite = np.isfinite(magnitude)
        magnitude[~finite] = 0
        relative = _relative(want, tolerance)
        extra: Array | float
        if tolerance.absolute is not None:
            extra = tolerance.absolute
        else:
            extra = _MARGIN * relative * _root_mean_square(magnitude)
            if movement is not None:
                extra = np.fmin(_MARGIN * movement, extra)
        allowance = magnitude * relative + extra
        if want.dtype == np.float32 and relative:
            allowance += np.finfo(np.float32).smallest_normal  # a device may flush below this
        largest = np.finfo(want.dtype).max
        low, high = (np.clip(want + side * allowance, -largest, largest) for side in (-1, 1))
        return (
            np.where(finite, low, want).astype(want.dtype, copy=False),
            np.where(finite, high, want).astype(want.dtype, copy=False),
        )


def outside(got: Array, low: Array, high: Array) -> Array:
    """A mask of the unacceptable values. NaN is acceptable only where NaN is wanted."""
    mask: Array = ~((got >= low) & (got <= high))
    if got.dtype.kind == "f" and mask.any():
        mask &= ~(np.isnan(got) & np.isnan(low))
    return mask


def _relative(values: Array, tolerance: Tolerance) -> float:
    return _RELATIVE[values.dtype.name] if tolerance.relative is None else tolerance.relative


def _root_mean_square(magnitude: Array) -> float:
    largest = float(magnitude.max(initial=0))
    return largest and largest * float(np.sqrt(np.mean(np.square(magnitude / largest))))
