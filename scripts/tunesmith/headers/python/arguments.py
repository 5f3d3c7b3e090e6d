"""Check and convert what a caller passes to a kernel. Only the generated module runs this."""

import struct
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from tunesmith.headers.entries import LaunchAssumption, PlannedArgument

_Extent = tuple[int, int, int]  # the outermost memory object, and a range of its bytes
_MEMORY = (cl.MemoryObjectHolder, cl.SVMPointer)


class LaunchError(ValueError):
    """A kernel cannot be launched as it was asked for."""


def is_plain_data(argument: PlannedArgument) -> bool:
    """Whether it is a scalar, a vector or a struct. These are converted to bytes."""
    return argument.role in ("given", "computed") and argument.element_bytes > 0


def converter(argument: PlannedArgument, amount: Any) -> Callable[[Any], Any]:
    """From a caller's value to what the kernel gets. It raises ValueError with the reason."""
    if argument.role == "memory":
        return _memory_converter(argument, (amount or 0) * argument.element_bytes)
    if not is_plain_data(argument):
        return lambda value: value
    if argument.scalar == "other":
        return partial(_bytes_of, argument.element_bytes)
    pack = struct.Struct(np.dtype(argument.scalar).char).pack

    def convert(value: Any) -> bytes:
        try:
            return pack(value)
        except (struct.error, OverflowError):
            raise ValueError(f"does not fit its type in the kernel, {argument.scalar}") from None

    return convert


def _bytes_of(size: int, value: Any) -> bytes:
    given = value if isinstance(value, bytes) else np.asarray(value).tobytes()
    if len(given) != size:
        raise ValueError(f"has {len(given)} bytes, but its type in the kernel has {size}")
    return given


def _memory_converter(argument: PlannedArgument, least_bytes: int) -> Callable[[Any], Any]:
    expected = None if argument.scalar == "other" else np.dtype(argument.scalar)

    def convert(value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, _MEMORY):
            memory, size = value, least_bytes and value.size
        elif not hasattr(value, "base_data"):
            raise ValueError("must be a pyopencl Buffer, Image or Array")
        elif value.offset or not value.flags.forc:
            raise ValueError("must be contiguous, and start where its buffer does")
        elif value.dtype is not expected and _is_other_type(value.dtype, expected):
            raise ValueError(f"holds {value.dtype}, but the kernel takes {expected}")
        else:
            memory, size = value.base_data, value.nbytes
        if size is not None and size < least_bytes:
            raise ValueError("is smaller than its count in the spec")
        return memory

    return convert


def _is_other_type(given: np.dtype[Any], expected: np.dtype[Any] | None) -> bool:
    """Vectors, complex numbers and raw bytes may stand for any type."""
    if expected is None or given.kind not in "iuf" or given.itemsize == 1:
        return False
    return (given.kind == "f", given.itemsize) != (expected.kind == "f", expected.itemsize)


def meets(assumptions: Sequence[LaunchAssumption], values: Sequence[Any]) -> bool:
    """Whether a launch with these arguments is as a rewritten kernel needs it."""
    extents: dict[int, _Extent | None] = {}
    for kind, index, other, wanted in assumptions:
        if kind == "offset" or (kind == "scalar" and values[index] != wanted):
            return False
        if kind in ("scalar", "no_offset"):  # a caller cannot give an offset
            continue
        for each in (index, other) if kind == "disjoint" else (index,):
            if each not in extents:
                extents[each] = _extent_of(values[each])
        if not _lies_well(kind, extents, index, other):
            return False
    return True


def _lies_well(kind: str, extents: Mapping[int, _Extent | None], index: int, other: int) -> bool:
    first = extents[index]
    if kind == "aligned":
        return first is not None and first[1] % other == 0
    second = extents[other]
    if first is None or second is None:
        return False
    return first[0] != second[0] or first[2] <= second[1] or second[2] <= first[1]


def _extent_of(memory: Any) -> _Extent | None:
    """None for host and shared memory, whose addresses PyOpenCL does not tell."""
    if memory is None:
        return 0, 0, 0
    if not isinstance(memory, cl.MemoryObjectHolder):
        return None
    is_image = isinstance(memory, cl.Image)
    parent = memory.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    if parent is None and isinstance(memory, cl.Image):
        parent = memory.get_image_info(cl.image_info.BUFFER)
    if parent is None:
        is_on_host = memory.get_info(cl.mem_info.FLAGS) & cl.mem_flags.USE_HOST_PTR
        return None if is_on_host else (memory.int_ptr, 0, 1 << 64)
    whole = _extent_of(parent)
    if whole is None or is_image:  # an image counts as all of its buffer
        return whole
    start = whole[1] + memory.get_info(cl.mem_info.OFFSET)
    return whole[0], start, start + memory.size
