"""One array that is passed for several arguments is one buffer, as it would be in OpenCL."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from tunesmith.api.arguments import is_on_device
from tunesmith.errors import ArgumentError
from tunesmith.specs.bindings import Binding


def aliases_among(arrays: Mapping[str, Any], bindings: Mapping[str, Binding]) -> dict[str, str]:
    """For each further name of a buffer that the kernel writes, the first name that writes it."""
    names = [name for name in arrays if name in bindings and bindings[name].is_memory]
    names.sort(key=lambda name: not bindings[name].parameter.writable)
    aliases: dict[str, str] = {}
    for first, second in combinations(names, 2):
        one, other = bindings[first].parameter, bindings[second].parameter
        if not (one.writable and _overlap(arrays[first], arrays[second])):
            continue
        where = f"arguments.{second}: shares memory with `{first}`"
        if _place(arrays[first]) != _place(arrays[second]):
            raise ArgumentError(f"{where} in part; pass the same array for both, or a copy")
        if one.type != other.type or "image" in (one.kind, other.kind):
            raise ArgumentError(f"{where}, which only buffers of one type can; pass a copy")
        aliases.setdefault(second, first)
    return aliases


def _overlap(first: Any, second: Any) -> bool:
    if is_on_device(first) and is_on_device(second):
        start = max(first.offset, second.offset)
        end = min(first.offset + first.nbytes, second.offset + second.nbytes)
        return bool(first.base_data == second.base_data and start < end)
    are_on_host = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    return first is second or (are_on_host and np.shares_memory(first, second))


def _place(array: Any) -> tuple[object, ...]:
    """Equal for arrays that list the same values in the same order."""
    if is_on_device(array):
        return array.offset, array.nbytes, array.dtype
    if not isinstance(array, np.ndarray):
        return (id(array),)
    layout = None if array.flags.forc else (array.shape, array.strides)
    return array.ctypes.data, array.nbytes, array.dtype, layout
