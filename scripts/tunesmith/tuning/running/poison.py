"""Start each output from contents that show a skipped write."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from tunesmith.tuning.running.arrays import (
    Array,
    bits,
    clone,
    field_pieces,
    fields,
    has_nan,
    pieces,
)
from tunesmith.tuning.running.memory import NAN_WORDS, Contents, Memory, Uniform

_INTEGER_BYTE = 0xA5


def poison(
    memory: Memory, want: Array, harmless: int, gives_same_results: Callable[[], bool]
) -> Literal["unread", "all", "part"] | None:
    """Changes `memory.start` as far as the baseline's results do not depend on it.

    A value that is `harmless` as an index, a bound or a step is tried before any real poison.
    Returns how much of it the baseline was found to overwrite. Reals that it overwrites whether
    they are as given, ones or NaN count as `unread`. Integers may be flags of work that is done.
    """
    original = memory.start
    assert isinstance(original, Contents)
    plain = np.zeros(1, want.dtype)
    for view in fields(plain):
        view[...] = harmless
    memory.start = memory.uniform(plain)
    if gives_same_results():
        memory.start = memory.uniform(_poisonous_item(want))
        if gives_same_results():
            return "unread" if want.dtype.kind == "f" else "all"
        memory.start = memory.uniform(plain)
        return "all"
    if (start := _with_hidden_writes_shown(memory, original.array, want, harmless)) is not None:
        memory.start = Contents(start)
        if gives_same_results():
            return "part"
    memory.start = original
    return None


def poison_left(memory: Memory, got: Array, want: Array) -> str:
    """A remark on the values that are still poison."""
    if not isinstance(memory.start, Uniform) or got.dtype.names:
        return ""
    word = bits(memory.start.item)
    pairs = pieces(bits(got), bits(want))
    count = sum(np.count_nonzero((values == word) & (wanted != word)) for values, wanted in pairs)
    return f" ({count} not written)" if count else ""


def _with_hidden_writes_shown(
    memory: Memory, original: Array, want: Array, harmless: int
) -> Array | None:
    """After a run from `harmless`: that, wherever the run wrote what the original holds."""

    def hidden(before: Array, after: Array, right: Array) -> Array:
        is_as_wanted = (bits(before) == bits(right)) & (bits(after) == bits(right))
        mask: Array = is_as_wanted & (right != harmless)
        return mask

    with memory.viewed() as left:
        if not any(hidden(*each).any() for each in field_pieces(original, left, want)):
            return None
        start = clone(original)
        for before, after, right in field_pieces(start, left, want):
            before[hidden(before, after, right)] = harmless
    return start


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
