"""Flat host arrays of numbers or structs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_PIECE = 1 << 16  # items; temporaries of this length stay in the processor's cache
BLOCK = 8  # values of a very large output that share one allowance


def fields(array: Array) -> list[Array]:
    """Views of plain numbers that together cover the array, but for padding."""
    return [array[name] for name in array.dtype.names] if array.dtype.names else [array]


def real_fields(array: Array) -> list[Array]:
    return [view for view in fields(array) if view.dtype.kind == "f"]


def pieces(*arrays: Array) -> Iterator[list[Array]]:
    """Matching slices of arrays of one length, so that no temporary is as large as a buffer."""
    for start in range(0, len(arrays[0]), _PIECE):
        yield [array[start : start + _PIECE] for array in arrays]


def pieces_in_blocks(coarse: Array, *arrays: Array) -> Iterator[tuple[int, Array, list[Array]]]:
    """As `pieces`, after the length of a block and a piece with one item for each block."""
    block = 1 if len(coarse) == len(arrays[0]) else BLOCK
    for index, piece in enumerate(pieces(*arrays)):
        yield block, coarse[index * _PIECE // block : (index + 1) * _PIECE // block], piece


def block_maxima(values: Array, block: int) -> Array:
    return values if block == 1 else np.fmax.reduceat(values, np.arange(0, len(values), block))


def field_pieces(*arrays: Array) -> Iterator[list[Array]]:
    for views in zip(*map(fields, arrays), strict=True):
        yield from pieces(*views)


def clone(array: Array) -> Array:
    """A copy that keeps the padding of structs, which NumPy's own leaves undefined."""
    return array.view(np.uint8).copy().view(array.dtype)


def bits(view: Array) -> Array:
    """Plain numbers as unsigned integers, among which a NaN equals itself and -0 is not 0."""
    return view.view(f"u{view.itemsize}")


def same_bits(first: Array, second: Array) -> bool:
    word = f"u{math.gcd(first.nbytes, 8)}"
    pairs = pieces(first.view(np.uint8).view(word), second.view(np.uint8).view(word))
    return first is second or all((a == b).all() for a, b in pairs)


def has_nan(array: Array) -> bool:
    return any(np.isnan(piece).any() for view in real_fields(array) for [piece] in pieces(view))


def count_unequal(first: Array, second: Array) -> int:
    """By their bits, but any NaN equals any other: OpenCL leaves its sign and payload open."""
    pairs = field_pieces(first, second)
    masks = ((bits(a) != bits(b)) & ((a == a) | (b == b)) for a, b in pairs)
    return int(sum(map(np.count_nonzero, masks)))
