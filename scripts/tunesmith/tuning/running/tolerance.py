"""How far a value may lie from the right one.

Each value may be off by a share of itself. Where terms cancel, rounding errors are larger than
that, so a value may also be off by as much as it moves when the inputs move by that share. That
second part never exceeds a few shares of a typical value, and tiny values keep tiny allowances.
"""

import numpy as np

from tunesmith.specs.spec import Tolerance
from tunesmith.tuning.running.inputs import Array

_RELATIVE = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-10}
_MARGIN = 4
_NUDGE_PERIOD = 65521  # prime, so that it lines up with no row length


def nudged(values: Array, tolerance: Tolerance, seed: int) -> Array:
    """Floating-point inputs, each moved up or down by about the relative tolerance."""
    noise = np.random.default_rng(seed).uniform(-2, 2, _NUDGE_PERIOD)
    factors = (1 + _relative(values, tolerance) * noise).astype(values.dtype)
    moved: Array = np.resize(factors, values.shape)
    moved *= values
    return moved


def bounds(want: Array, tolerance: Tolerance, movement: Array | None = None) -> tuple[Array, Array]:
    """The lowest and highest acceptable values; without `movement`, the widest there can be."""
    if want.dtype.kind != "f":
        limits = np.iinfo(want.dtype)
        slack = min(int(tolerance.absolute or 0), limits.max // 2)
        low, high = np.maximum(want, limits.min + slack), np.minimum(want, limits.max - slack)
        return low - slack, high + slack
    # In place where it can be: buffers are large, and the device waits for this.
    with np.errstate(all="ignore"):
        allowance = np.abs(want, dtype=np.promote_types(want.dtype, np.float32))
        special = np.nonzero(~np.isfinite(allowance))
        allowance[special] = 0
        relative = _relative(want, tolerance)
        extra = tolerance.absolute
        if extra is None:
            extra = _MARGIN * relative * _root_mean_square(allowance)
        allowance *= relative
        if movement is not None and tolerance.absolute is None:
            allowance += np.fmin(_MARGIN * movement, extra)
        else:
            allowance += extra
        if want.dtype == np.float32 and relative:
            allowance += np.finfo(np.float32).smallest_normal  # a device may flush below this
        largest = np.finfo(want.dtype).max
        low, high = want - allowance, np.add(want, allowance, out=allowance)
        for bound in (low, high):
            np.clip(bound, -largest, largest, out=bound)
            bound[special] = want[special]
        return low.astype(want.dtype, copy=False), high.astype(want.dtype, copy=False)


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
    shares = magnitude / (largest or 1)
    return largest and largest * float(np.sqrt(np.mean(np.square(shares, out=shares))))
