"""Contents for a buffer that may hold anything. They tell nothing of a recording.

`other_data` has the contents that resemble a buffer's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np

from tunesmith.tuning.running.arrays import Array, fields

# The simplest first, since the first that fails is shown.
Kind = Literal[
    "zeros",
    "signed zeros",
    "ties",
    "positive random data",
    "negative random data",
    "random data of any scale",
    "numbers from its text",
    "extremes",
    "a few NaN and infinities among zeros",
    "NaN and infinities",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
NOT_FINITE: tuple[Kind, ...] = ("a few NaN and infinities among zeros", "NaN and infinities")
ONLY_FOR_REALS: tuple[Kind, ...] = ("signed zeros", *NOT_FINITE)

_PERIODS = (200_000, 300_000)  # longer data repeats itself, after a secret and odd number of items


@dataclass
class EdgeValues:
    """Seeded by the system, so that nobody can know its data beforehand."""

    numbers: Sequence[float] = ()
    is_exact: bool = True  # under a tolerance no sum may overflow, since its order may change
    rng: np.random.Generator = field(default_factory=np.random.default_rng)

    def contents(self, like: Array, kind: Kind) -> Array:
        block = np.zeros(min(len(like), int(self.rng.integers(*_PERIODS)) | 1), like.dtype)
        for view in fields(block) if kind != "zeros" else ():
            make = self._reals if view.dtype.kind == "f" else self._integers
            with np.errstate(all="ignore"):
                view[...] = make(kind, view.dtype, view.size).reshape(view.shape)
            if view.dtype.metadata:
                view &= 1  # any other byte in a `bool` is undefined
        return np.resize(block.view(np.uint8), like.nbytes).view(like.dtype)

    def _reals(self, kind: Kind, dtype: np.dtype[Any], count: int) -> Any:
        rng, limits = self.rng, np.finfo(dtype)
        signs, not_finite = rng.choice([-1.0, 1.0], count), [np.nan, np.inf, -np.inf]
        match kind:
            case "signed zeros":
                return signs * 0.0
            case "positive random data":
                return rng.random(count)
            case "negative random data":
                return -4 * rng.random(count) - 0.25
            case "random data of any scale":
                return signs * rng.uniform(1, 2, count) * 2.0 ** self._scales(dtype, count)
            case "numbers from its text":
                numbers = rng.choice([1.0, *self.numbers], count).astype(dtype)
                beside = np.nextafter(numbers, (signs * np.inf).astype(dtype))
                values = np.where(rng.random(count) < 0.6, numbers, beside) * rng.permutation(signs)
                return np.clip(values, -self._largest(dtype), self._largest(dtype))
            case "extremes":
                least = [limits.smallest_normal, limits.smallest_subnormal] * self.is_exact
                largest = self._largest(dtype)
                mixed = signs * rng.choice([largest, largest / 3, 1 / largest, 0, 1, *least], count)
                huge = largest * rng.uniform(0.25, 1, count)
                return np.choose(self._parts(count, 3), [mixed, huge, -huge])
            case "a few NaN and infinities among zeros":
                values = np.zeros(count)
                values[rng.integers(0, count, 3)] = not_finite
                return values
        ties = rng.integers(-2, 3, count).astype(float)
        share = np.choose(self._parts(count, 2), [1 / 12, 1 / 2])
        is_replaced = rng.random(count) < share * (kind == "NaN and infinities")
        return np.where(is_replaced, rng.choice(not_finite, count), ties)

    def _parts(self, count: int, parts: int) -> Array:
        """Which of a few long stretches each value lies in, so that neighbours are alike."""
        return (np.arange(count) * parts // count + self.rng.integers(parts)) % parts

    def _scales(self, dtype: np.dtype[Any], count: int) -> Array:
        most = min(np.finfo(dtype).maxexp // 4, 20) if self.is_exact else 3
        return self.rng.integers(-most, most + 1, count)

    def _largest(self, dtype: np.dtype[Any]) -> float:
        limits = np.finfo(dtype)
        return float(limits.max) if self.is_exact else 2.0 ** min(limits.maxexp // 5, 24)

    def _integers(self, kind: Kind, dtype: np.dtype[Any], count: int) -> Any:
        rng, limits = self.rng, np.iinfo(dtype)
        match kind:
            case "positive random data":
                return rng.integers(0, 100, count)
            case "negative random data":
                return rng.integers(-100, 0, count).astype(dtype)
            case "random data of any scale":
                anything = rng.integers(limits.min, limits.max, count, dtype.type, endpoint=True)
                shifts = rng.integers(0, limits.bits, count, dtype.type)
                return anything >> shifts * (rng.random(count) < 0.5)
            case "numbers from its text":
                whole = [int(each) for each in self.numbers if abs(each) < 2**62]
                return (rng.choice([1, *whole], count) + rng.integers(-1, 2, count)).astype(dtype)
            case "extremes":
                return rng.choice(
                    np.array([limits.min, limits.max, limits.max - 1, 0], dtype), count
                )
        return rng.integers(0, 3, count)
