"""Other contents for a kernel's buffers than the recorded or given ones, that it can still run on.

A buffer *steers* if its values may become an index or a loop's bound. Such a buffer gets only
values that it held before, and is left as it is if their order may matter.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

import numpy as np

from tunesmith.tuning.running.arrays import Array, bits, fields

# `large` and `small` are `random` at another scale. `ties` has three distinct values.
DataKind = Literal["random", "large", "small", "signed", "zeros", "ties", "extremes", "nan"]
DATA_KINDS: tuple[DataKind, ...] = get_args(DataKind)

_SCALES = {"large": 64.0, "small": 1 / 64}
_PLAIN_REALS, _PLAIN_INTEGERS = (0.5, 1.5), (0, 100)  # where the contents suggest no range
_SPECIAL_SHARE = 1 / 16  # of the values are extreme or NaN
_PERIOD = 131071  # values repeat after so many, which is quick. A prime, so no row lines up with it
_SAMPLE = 1 << 12
_DEGENERATE_SHARE = 0.9
_SHORT_TABLE = 256  # a steering buffer with fewer values may list sizes and offsets


class OtherData(NamedTuple):
    kind: DataKind
    seed: int = 0
    # Whether steering integers, such as a histogram's pixels, are drawn anew from their own values.
    resamples_indices: bool = False

    def __str__(self) -> str:
        return {"nan": "data with NaN", "zeros": "zeros", "ties": "data with ties"}.get(
            self.kind, f"{self.kind.replace('extremes', 'extreme')} data"
        )


def steers(names: Collection[str], steering: Collection[str] | None, dtype: np.dtype) -> bool:
    """Of a buffer that is passed under `names`. If `steering` is unknown, any integer may."""
    if steering is None:
        return any(view.dtype.kind != "f" for view in fields(np.empty(0, dtype)))
    return not {*names}.isdisjoint(steering)


def replace_contents(contents: Array, data: OtherData, is_steering: bool, tag: int) -> None:
    """In place. `tag` tells a launch's buffers apart, so that each gets other values."""
    generator = np.random.default_rng([data.seed, tag, DATA_KINDS.index(data.kind)])
    for view in fields(contents):
        if not view.size or view.dtype.metadata:  # a `bool` is most likely a switch
            continue
        own = _sample(view)
        if is_steering and not _may_be_resampled(view, own, data):
            continue
        draw = _own_values if is_steering else _reals if view.dtype.kind == "f" else _integers
        first = view[:_PERIOD]
        with np.errstate(over="ignore"):
            first[...] = draw(own, data.kind, first.shape, generator)
        for start in range(_PERIOD, len(view), _PERIOD):
            view[start : start + _PERIOD] = first[: len(view) - start]


def is_degenerate(contents: Array) -> bool:
    """Whether nearly all of it is one value, as before a warm-up."""
    samples = (_sample(view) for view in fields(contents) if view.size)
    return len(contents) > 1 and all(map(_is_mostly_one_value, samples))


def _sample(view: Array) -> Array:
    rows = np.random.default_rng(0).integers(len(view), size=_SAMPLE)
    return (view if len(view) <= _SAMPLE else view[np.sort(rows)]).reshape(-1)


def _is_mostly_one_value(sample: Array) -> bool:
    counts = np.unique(bits(np.ascontiguousarray(sample)), return_counts=True)[1]
    return bool(counts.max() > _DEGENERATE_SHARE * len(sample))


def _may_be_resampled(view: Array, own: Array, data: OtherData) -> bool:
    """Not offsets, which ascend, a permutation, whose values are distinct, or a struct's member."""
    if view.dtype.kind != "f" and not data.resamples_indices:
        return False
    is_ordered = bool((own[1:] >= own[:-1]).all())
    is_distinct = view.dtype.kind != "f" and 2 * len(np.unique(own)) > len(own)
    is_table = len(view) < _SHORT_TABLE or not view.flags.contiguous
    return not (is_ordered or is_distinct or is_table)


def _own_values(
    own: Array, kind: DataKind, shape: tuple[int, ...], generator: np.random.Generator
) -> Array:
    ordered = np.sort(own)
    chosen = {"zeros": [0], "ties": [0, len(own) // 2, -1], "extremes": [0, -1]}.get(kind)
    values: Array = generator.choice(ordered[chosen] if chosen else ordered, shape)
    return values


def _reals(
    own: Array, kind: DataKind, shape: tuple[int, ...], generator: np.random.Generator
) -> Array:
    finite = own[np.isfinite(own)]
    has_range = len(finite) > 1 and not _is_mostly_one_value(finite)
    low, high = (float(finite.min()), float(finite.max())) if has_range else _PLAIN_REALS
    if kind == "zeros":
        return np.zeros(shape)
    if kind == "ties":
        return generator.choice([low, low / 2 + high / 2, high], shape)
    if kind == "signed":
        low, high = -max(-low, high), max(-low, high)
    share = generator.random(shape)
    values: Array = (low * (1 - share) + high * share) * _SCALES.get(kind, 1)
    if kind in ("extremes", "nan"):
        limits = np.finfo(own.dtype)
        extremes = [0, limits.smallest_subnormal, limits.smallest_normal, limits.max, np.inf]
        special = [np.nan] if kind == "nan" else [*extremes, *(-float(each) for each in extremes)]
        chosen = generator.random(shape) < _SPECIAL_SHARE
        values[chosen] = generator.choice(special, int(chosen.sum()))
    return values


def _integers(
    own: Array, kind: DataKind, shape: tuple[int, ...], generator: np.random.Generator
) -> Array:
    limits = np.iinfo(own.dtype)
    low, high = _PLAIN_INTEGERS if _is_mostly_one_value(own) else (int(own.min()), int(own.max()))
    if kind == "zeros":
        return np.zeros(shape, own.dtype)
    if kind == "ties":
        return generator.choice(np.array([low, (low + high) // 2, high], own.dtype), shape)
    if kind == "signed":
        low = max(-max(-low, high), limits.min)
    values: Array = generator.integers(low, high, shape, own.dtype.type, endpoint=True)
    if kind == "extremes":
        chosen = generator.random(shape) < _SPECIAL_SHARE
        ends = np.array([limits.min, limits.max], own.dtype)
        values[chosen] = generator.choice(ends, int(chosen.sum()))
    return values
