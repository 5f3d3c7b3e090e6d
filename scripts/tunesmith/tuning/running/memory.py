"""Buffers between guard zones, and images."""

import ctypes
import mmap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyopencl as cl

from tunesmith.outcomes import Unfit
from tunesmith.specs.bindings import Binding
from tunesmith.tuning.running.inputs import Array, element_layout

GUARD_BYTES = 1 << 16
_MOAT_BYTES = 1 << 28

# Signalling NaNs: a stray read spoils the result, and a stray `x[i] *= 2` changes the bits.
_GUARD_WORDS = {"float16": 0x7C40, "float32": 0x7FA5A500, "float64": 0x7FF5A5A5A5A5A500}
_CHANNELS = {"R": 1, "A": 1, "INTENSITY": 1, "LUMINANCE": 1, "DEPTH": 1, "RG": 2, "RA": 2}
_CHANNEL_TYPES = {
    "FLOAT": "float32",
    "HALF_FLOAT": "float16",
    **{f"{kind}_INT{bits}": f"int{bits}" for kind in ("SIGNED", "SNORM") for bits in (8, 16, 32)},
    **{f"{kind}_INT{n}": f"uint{n}" for kind in ("UNSIGNED", "UNORM") for n in (8, 16, 32)},
}


class Memory(ABC):
    """An argument on the device, and the contents that it has before each run."""

    handle: Any  # a cl.Buffer or a cl.Image

    def __init__(self, queue: cl.CommandQueue, dtype: np.dtype[Any], items: int) -> None:
        self.queue, self.dtype, self.items = queue, dtype, items
        self.nbytes = items * dtype.itemsize
        self._start: cl.Buffer | None = None

    def __del__(self) -> None:
        """On a CPU its memory is unmapped next, and a queued copy into it would be a crash."""
        if self.queue.device.type & cl.device_type.CPU:
            with suppress(cl.Error):
                self.queue.finish()

    def start_from(self, contents: Array) -> None:
        self._start = upload(self.queue, contents)
        self.restore()

    def restore(self) -> None:
        if self._start:
            self._copy_from(self._start)

    def write(self, contents: Array) -> None:
        self._copy_from(upload(self.queue, contents))

    def read(self) -> Array:
        contents = np.empty(self.nbytes, np.uint8)
        self._copy_to(contents)
        return contents.view(self.dtype)

    def overrun(self) -> str | None:
        """Where a kernel wrote outside, if it did. The damage is mended."""
        return None

    @abstractmethod
    def poison(self) -> None:
        """Fill it with what no kernel means to leave there."""

    @abstractmethod
    def _copy_from(self, source: cl.Buffer) -> None: ...

    @abstractmethod
    def _copy_to(self, contents: Array) -> None: ...


class GuardedBuffer(Memory):
    def __init__(self, queue: cl.CommandQueue, dtype: np.dtype[Any], items: int, tag: int) -> None:
        super().__init__(queue, dtype, items)
        flags, island = _placement(queue, self.nbytes + 2 * GUARD_BYTES)
        self._whole = cl.Buffer(queue.context, flags, self.nbytes + 2 * GUARD_BYTES, island)
        self.handle = self._whole.get_sub_region(GUARD_BYTES, max(self.nbytes, 1))
        # Each buffer has its own pattern, or copying one guard into another would not show.
        width = dtype.itemsize if dtype.name in _GUARD_WORDS else 1
        word = _GUARD_WORDS.get(dtype.name, 0xA5) + 1 + tag % 64
        self._guard = np.full(GUARD_BYTES // width, word, f"u{width}").view(np.uint8)
        self._poison = self._guard[:width]
        self._offsets = (0, GUARD_BYTES + self.nbytes)
        self._seen = np.empty((2, GUARD_BYTES), np.uint8)
        self._write_guards()

    def poison(self) -> None:
        if self.nbytes:
            cl.enqueue_fill_buffer(self.queue, self.handle, self._poison, 0, self.nbytes)

    def overrun(self) -> str | None:
        for seen, offset in zip(self._seen, self._offsets, strict=True):
            cl.enqueue_copy(self.queue, seen, self._whole, src_offset=offset)
        damaged = self._seen != self._guard
        if not damaged.any():
            return None
        self._write_guards()
        if damaged[1].any():
            return f"at byte {self.nbytes + damaged[1].argmax()} of {self.nbytes}"
        return f"{GUARD_BYTES - damaged[0].argmax()} bytes before its start"

    def _write_guards(self) -> None:
        for offset in self._offsets:
            cl.enqueue_copy(self.queue, self._whole, self._guard, dst_offset=offset)

    def _copy_from(self, source: cl.Buffer) -> None:
        if self.nbytes:
            cl.enqueue_copy(self.queue, self.handle, source, byte_count=self.nbytes)

    def _copy_to(self, contents: Array) -> None:
        if self.nbytes:
            cl.enqueue_copy(self.queue, contents, self.handle)


class Image(Memory):
    def __init__(
        self, queue: cl.CommandQueue, shape: tuple[int, ...], image_format: str, is_array: bool
    ) -> None:
        order, _, channel = image_format.upper().replace("CL_", "").partition("/")
        if channel not in _CHANNEL_TYPES or not hasattr(cl.channel_order, order):
            raise Unfit("bad_arguments", f"`{image_format}` is no format such as RGBA/FLOAT")
        items = int(np.prod(shape)) * _CHANNELS.get(order, 4)
        super().__init__(queue, np.dtype(_CHANNEL_TYPES[channel]), items)
        layout = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
        flags, island = _placement(queue, self.nbytes)
        self.handle = cl.create_image(queue.context, flags, layout, shape, None, island, is_array)
        self._all: dict[str, Any] = {"origin": (0,) * len(shape), "region": shape}
        self._poison: cl.Buffer | None = None

    def poison(self) -> None:
        if not self._poison:
            value = np.array(np.nan if self.dtype.kind == "f" else 0xA5).astype(self.dtype)
            self._poison = upload(self.queue, np.full(self.items, value))
        self._copy_from(self._poison)

    def _copy_from(self, source: cl.Buffer) -> None:
        place: dict[str, Any] = self._all | {"offset": 0}
        cl.enqueue_copy(self.queue, self.handle, source, **place)

    def _copy_to(self, contents: Array) -> None:
        cl.enqueue_copy(self.queue, contents, self.handle, **self._all)


def allocate(
    queue: cl.CommandQueue, binding: Binding, values: Mapping[str, int], tag: int
) -> Memory:
    argument = binding.argument
    if argument.shape:
        shape = tuple(extent.value(values) for extent in argument.shape)
        is_array = "array" in binding.parameter.type.spelling
        return Image(queue, shape, argument.format or "RGBA/FLOAT", is_array)
    dtype, _ = element_layout(binding)
    nbytes = byte_count(binding, values)
    if not 0 <= nbytes <= queue.device.max_mem_alloc_size - 2 * GUARD_BYTES:
        raise Unfit("too_large", f"the device cannot allocate {nbytes} bytes for `{binding.name}`")
    return GuardedBuffer(queue, dtype, nbytes // dtype.itemsize, tag)


def byte_count(binding: Binding, values: Mapping[str, int]) -> int:
    assert binding.argument.count
    dtype, lanes = element_layout(binding)
    return binding.argument.count.value(values) * lanes * dtype.itemsize


def upload(queue: cl.CommandQueue, contents: Array) -> cl.Buffer:
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, max(contents.nbytes, 1))
    if contents.nbytes:
        cl.enqueue_copy(queue, buffer, contents.view(np.uint8))
    return buffer


def _placement(queue: cl.CommandQueue, nbytes: int) -> tuple[Any, Any]:
    """On a CPU, inside unmapped memory: a write that jumps the guard zone is then a crash."""
    if not queue.device.type & cl.device_type.CPU:
        return cl.mem_flags.READ_WRITE, None
    region = mmap.mmap(-1, nbytes + 2 * _MOAT_BYTES, flags=mmap.MAP_PRIVATE)
    island = np.frombuffer(region, np.uint8, nbytes, _MOAT_BYTES)
    end = -(-nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    for offset in (-_MOAT_BYTES, end):
        address = ctypes.c_void_p(island.ctypes.data + offset)
        ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(_MOAT_BYTES - end + nbytes), 0)
    return cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, island
