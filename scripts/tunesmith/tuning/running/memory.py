"""Buffers between guards, images, and the contents that they are reset to."""

import ctypes
import mmap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tunesmith.opencl.interface import Buffer, DeviceMemory, DriverError, ImageLayout, Queue
from tunesmith.tuning.running.arrays import Array, clone
from tunesmith.tuning.running.image_formats import host_layout

# `zones`: known bytes on both sides, which show a stray write. `none`: for a simulator, which has
# its own. `page`: unmapped memory right after the last element, where a stray read crashes too.
Guards = Literal["zones", "none", "page"]

GUARD_BYTES = 1 << 16
_MOAT_BYTES = 1 << 28
_LIBC = ctypes.CDLL(None)
_LARGE_BYTES = 1 << 19  # below it, a transfer costs no more than any other command

# Signalling NaNs: a stray read spoils the result, and a stray `x[i] *= 2` changes the bits.
NAN_WORDS = {"float16": 0x7C40, "float32": 0x7FA5A500, "float64": 0x7FF5A5A5A5A5A500}


class Contents:
    """An array that is needed again and again. A device with memory of its own keeps a copy."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self._copy: Buffer | None = None

    def on_device(self, queue: Queue) -> Buffer:
        if not self._copy:
            self._copy = queue.buffer(self.array.nbytes)
            self._copy.write(self.array.view(np.uint8))
        return self._copy


class Snapshot(Contents):
    """What a buffer holds now. It stays on the device until the host asks for it."""

    def __init__(self, memory: "GuardedBuffer") -> None:
        self._dtype, self._nbytes = memory.dtype, memory.nbytes
        self._copy = memory.queue.buffer(memory.nbytes)
        self._copy.copy_from(memory.handle)

    @cached_property
    def array(self) -> Array:  # type: ignore[override]
        assert self._copy
        contents = np.empty(self._nbytes, np.uint8)
        self._copy.read(contents)
        return contents.view(self._dtype)


class Uniform:
    """One item over and over, which needs no array."""

    def __init__(self, item: Array) -> None:
        self.item = item


class Memory:
    """An argument on the device, and the contents that it has before each run."""

    start: Contents | Uniform

    def __init__(self, queue: Queue, handle: DeviceMemory, dtype: np.dtype[Any], items: int):
        self.queue, self.handle, self.dtype, self.items = queue, handle, dtype, items
        self.nbytes = items * dtype.itemsize
        self.is_on_host = queue.device.type == "cpu"
        self.is_large = self.nbytes >= _LARGE_BYTES

    def __del__(self) -> None:
        """On a CPU its memory is unmapped next, and a queued command on it would be a crash."""
        if getattr(self, "is_on_host", False):
            with suppress(DriverError):
                self.queue.finish()

    def restore(self) -> None:
        self.write(self.start)

    def write(self, contents: Array | Contents | Uniform) -> None:
        if not self.nbytes:
            return
        if isinstance(contents, Uniform):
            self._fill(contents.item.view(np.uint8))
        elif not isinstance(contents, Contents):
            self.handle.write(contents.view(np.uint8))
        elif self.is_on_host:
            self.handle.write(contents.array.view(np.uint8))
        else:
            self.handle.copy_from(contents.on_device(self.queue))

    def write_pieces(self, pieces: Iterable[Array]) -> None:
        whole = np.empty(self.nbytes, np.uint8)
        _join(pieces, whole)
        self.write(whole)

    def uniform(self, item: Array) -> Contents | Uniform:
        """The cheapest way to hold this item everywhere."""
        return Contents(np.tile(item.view(np.uint8), self.items).view(self.dtype))

    def read(self) -> Array:
        contents = np.empty(self.nbytes, np.uint8)
        if self.nbytes:
            self.handle.read(contents)
        return contents.view(self.dtype)

    def snapshot(self) -> Contents:
        return Contents(self.read())

    @contextmanager
    def viewed(self) -> Iterator[Array]:
        """Its contents, to be read within the block."""
        yield self.read()

    def overrun(self) -> str | None:
        """Where a kernel wrote outside, if it did. The damage is mended."""
        return None

    def _fill(self, pattern: Array) -> None:
        raise NotImplementedError


class Image(Memory):
    def __init__(self, queue: Queue, layout: ImageLayout, guards: Guards, in_buffer: bool = False):
        dtype, items = host_layout(layout)
        nbytes = items * dtype.itemsize
        self._place = queue.buffer(nbytes) if in_buffer else _island(queue, nbytes, guards)
        super().__init__(queue, queue.image(layout, self._place), dtype, items)


class GuardedBuffer(Memory):
    handle: Buffer

    def __init__(self, queue: Queue, dtype: np.dtype[Any], items: int, guards: Guards, tag: int):
        nbytes = items * dtype.itemsize
        self._margin = GUARD_BYTES if guards == "zones" else 0
        whole_bytes = max(nbytes, 1) + 2 * self._margin
        self._whole = queue.buffer(whole_bytes, _island(queue, whole_bytes, guards))
        handle = self._whole.region(self._margin, max(nbytes, 1)) if self._margin else self._whole
        super().__init__(queue, handle, dtype, items)
        # Each buffer has its own pattern, or copying one guard into another would not show.
        width = dtype.itemsize if dtype.name in NAN_WORDS else 1
        word = NAN_WORDS.get(dtype.name, 0xA5) + 1 + tag % 64
        self._guard = np.full(self._margin // width, word, f"u{width}").view(np.uint8)
        self._offsets = (0, self._margin + nbytes) if self._margin else ()
        self._write_guards()

    def part(self, offset: int, size: int) -> Buffer:
        if (offset, size) == (0, self.nbytes):
            return self.handle
        return self._whole.region(self._margin + offset, size)

    def write_pieces(self, pieces: Iterable[Array]) -> None:
        if not (self.is_on_host and self.is_large):
            super().write_pieces(pieces)
            return
        with self.handle.mapped(for_writing=True) as whole:
            _join(pieces, whole)

    def uniform(self, item: Array) -> Contents | Uniform:
        is_a_pattern = item.nbytes.bit_count() == 1 and item.nbytes <= 128
        return Uniform(clone(item)) if is_a_pattern else super().uniform(item)

    @contextmanager
    def viewed(self) -> Iterator[Array]:
        if self.is_on_host and self.is_large:
            with self.handle.mapped() as contents:
                yield contents.view(self.dtype)
        else:
            yield self.read()

    def snapshot(self) -> Contents:
        return Snapshot(self) if self.is_large and not self.is_on_host else super().snapshot()

    def overrun(self) -> str | None:
        seen = np.empty((2, self._margin), np.uint8)
        for zone, offset in zip(seen, self._offsets, strict=False):
            self._whole.read(zone, offset)
        if (seen.view(np.uint64) == self._guard.view(np.uint64)).all():
            return None
        damaged = seen != self._guard
        self._write_guards()
        if damaged[1].any():
            return f"at byte {self.nbytes + damaged[1].argmax()} of {self.nbytes}"
        return f"{GUARD_BYTES - damaged[0].argmax()} bytes before its start"

    def _write_guards(self) -> None:
        for offset in self._offsets:
            self._whole.write(self._guard, offset)

    def _fill(self, pattern: Array) -> None:
        self.handle.fill(pattern)


def _join(pieces: Iterable[Array], into: Array) -> None:
    for piece in pieces:
        into[: piece.nbytes] = piece.view(np.uint8)
        into = into[piece.nbytes :]


def _island(queue: Queue, nbytes: int, guards: Guards) -> Array | None:
    """On a CPU, a place inside unmapped memory: a write that jumps a guard zone is then a crash."""
    if guards == "none" or queue.device.type != "cpu":
        return None
    mapped = -(-nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    region = mmap.mmap(-1, mapped + 2 * _MOAT_BYTES, flags=mmap.MAP_PRIVATE)
    whole = np.frombuffer(region, np.uint8)
    for offset in (0, _MOAT_BYTES + mapped):
        address = ctypes.c_void_p(whole.ctypes.data + offset)
        _LIBC.mprotect(address, ctypes.c_size_t(_MOAT_BYTES), 0)
    # A size is a multiple of its elements' alignment, so the start keeps that alignment.
    start = _MOAT_BYTES + (mapped - nbytes if guards == "page" else 0)
    return whole[start : start + nbytes]
