"""How far a value may lie from the right one.

Each value may be off by a share of itself. Where terms cancel, rounding errors are larger than
that, so a value may also be off by as much as it moves when the inputs move by that share. That
second part never exceeds a few shares of a typical value, and tiny values keep tiny allowances.
A very short output does not show what is typical: all its values may happen to cancel.
"""

import math

import numpy as np

from tunesmith.specs import criteria
from tunesmith.specs.spec import Tolerance
from tunesmith.tuning.running.arrays import (
    BLOCK,
    Array,
    block_maxima,
    fields,
    pieces,
    pieces_in_blocks,
    real_fields,
)

_RELATIVE = {
    "float16": criteria.RELATIVE_FLOAT16,
    "float32": criteria.RELATIVE_FLOAT32,
    "float64": criteria.RELATIVE_FLOAT64,
}
_VERY_LARGE_BYTES = 1 << 27


def blank_allowances(want: Array) -> Array:
    """One for each value or, to save memory, for each block of a very large output."""
    has_blocks = want.nbytes >= _VERY_LARGE_BYTES and not want.dtype.names
    return np.zeros(-(-len(want) // BLOCK) if has_blocks else len(want), want.dtype)


def allowances(want: Array, tolerance: Tolerance, movement: Array | None = None) -> Array:
    """For each value. Without `movement`, the widest that a long output has. It is used up."""
    allowed = blank_allowances(want) if movement is None else movement
    for wanted, view in zip(fields(want), fields(allowed), strict=True):
        if wanted.dtype.kind != "f":
            view[...] = min(int(tolerance.absolute or 0), np.iinfo(view.dtype).max)
            continue
        relative, extra = relative_tolerance(wanted, tolerance), tolerance.absolute
        follows_movement = extra is None and movement is not None
        if extra is None:
            extra = criteria.MOVEMENT_MARGIN * relative * _root_mean_square(wanted)
            extra *= criteria.DEEPEST_CANCELLATION if follows_movement and is_short(want) else 1
        # A device may flush a `float` below this to zero.
        floor = np.finfo(np.float32).smallest_normal * (wanted.itemsize == 4 and relative > 0)
        with np.errstate(all="ignore"):
            for block, piece, [values] in pieces_in_blocks(view, wanted):
                allowance = block_maxima(_magnitudes(values), block) * relative + floor
                allowance += (
                    np.fmin(criteria.MOVEMENT_MARGIN * piece, extra) if follows_movement else extra
                )
                np.minimum(allowance, np.finfo(view.dtype).max, out=allowance)
                piece[...] = allowance
    return allowed


def is_short(output: Array) -> bool:
    return len(output) < criteria.FEW_VALUES and bool(real_fields(output))


def outside(got: Array, want: Array, allowance: Array | int) -> Array:
    """A mask of the unacceptable values. NaN is acceptable only where NaN is wanted."""
    mask: Array = got != want
    if got.dtype.kind != "f":
        distance = (np.maximum(got, want) - np.minimum(got, want)).view(f"u{got.itemsize}")
        mask &= distance > allowance
    elif mask.any():
        with np.errstate(all="ignore"):
            mask &= ~(np.abs(got - want) <= allowance)
        mask &= ~(np.isnan(got) & np.isnan(want))
    return mask


def relative_tolerance(values: Array, tolerance: Tolerance) -> float:
    return _RELATIVE[values.dtype.name] if tolerance.relative is None else tolerance.relative


def _magnitudes(values: Array) -> Array:
    """Zero for what is not finite."""
    magnitudes: Array = np.abs(values, dtype=np.promote_types(values.dtype, np.float32))
    if not np.isfinite(magnitudes.max(initial=0)):
        magnitudes[~np.isfinite(magnitudes)] = 0
    return magnitudes


def _root_mean_square(values: Array) -> float:
    norm = 0.0  # by `hypot` and by shares, since a square may overflow
    for [piece] in pieces(values):
        magnitudes = _magnitudes(piece)
        if largest := float(magnitudes.max()):
            magnitudes /= largest
            share = math.sqrt(np.square(magnitudes, out=magnitudes).sum() / values.size)
            norm = math.hypot(norm, largest * share)
    return norm
