"""Start each output from contents that show a skipped write."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from tunesmith.tuning.running.arrays import Array, bits, clone, field_pieces, fields, has_nan
from tunesmith.tuning.running.memory import NAN_WORDS, Contents, Memory

_INTEGER_BYTE = 0xA5


def poison(
    memory: Memory, want: Array, gives_same_results: Callable[[], bool]
) -> Literal["all", "part"] | None:
    """Changes `memory.start` as far as the baseline's results do not depend on it.

    Returns how much of it the baseline was found to overwrite.
    """
    original = memory.start
    assert isinstance(original, Contents)
    memory.start = other = Contents(_harmless(original.array))  # and only then real poison
    if gives_same_results():
        memory.start = memory.uniform(_poisonous_item(want))
        if not gives_same_results():
            memory.start = other
        return "all"
    # It may overwrite a part. That matters where the right value is there from the start.
    hides_a_write = False
    with memory.viewed() as left:
        for start, before, after, right in field_pieces(other.array, original.array, left, want):
            hidden = (bits(after) == bits(right)) & (bits(before) == bits(right))
            hides_a_write = hides_a_write or bool(hidden.any())
            np.copyto(start, before, where=~hidden)
    memory.start = Contents(other.array)
    if hides_a_write and gives_same_results():
        return "part"
    memory.start = original
    return None


def _harmless(contents: Array) -> Array:
    """Differs everywhere, and does no harm as an index, a bound or a step."""
    other = clone(contents)
    for [piece] in field_pieces(other):
        piece[...] = (piece == 1).view(np.uint8) + 1
    return other


def _poisonous_item(want: Array) -> Array:
    """NaN spoils whatever reads it. Where the kernel means to write NaN, it is a huge number."""
    item, writes_nan = clone(want[:1]), has_nan(want)
    for view in fields(item):
        if view.dtype.kind != "f":
            bits(view)[...] = int.from_bytes([_INTEGER_BYTE] * view.itemsize)
        elif writes_nan:
            view[...] = -0.7 * np.finfo(view.dtype).max
        else:
            bits(view)[...] = NAN_WORDS[view.dtype.name] + 65
    return item
