"""Put the caches into the state in which a program meets a launch."""

import ctypes
import math
import mmap
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tunesmith.opencl.interface import BuiltKernel, Queue
from tunesmith.outcomes import CacheState
from tunesmith.tuning.running.checker import Checker
from tunesmith.tuning.running.memory import GuardedBuffer

_CPU_CACHES = Path("/sys/devices/system/cpu/cpu0/cache")
# Drivers report an inner cache's size, or none. This is twice the last level of the largest GPUs.
_MOST_BYTES = 1 << 28
_SHARE_OF_MEMORY = 32
_BYTES_PER_ITEM = 32
_NEAR_ENOUGH = 1.2  # a recorded time within this factor is reproduced
_SAME_TIME = 1.1
_TOO_QUICK_MS = 0.015  # what such a launch lacks of its recorded time is not the caches' doing
_LIBC = ctypes.CDLL(None)


class RecordedTime(NamedTuple):
    milliseconds: float
    is_repeated: bool


class Caches:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._blank: WeakKeyDictionary[Checker, list[GuardedBuffer]] = WeakKeyDictionary()

    def states_for(self, checker: Checker) -> list[CacheState]:
        """Those that differ for these arguments, the cheapest to set up first."""
        return ["warm", "cold", "fresh"] if self._blank_outputs(checker) else ["warm", "cold"]

    def set_up(self, state: CacheState, checker: Checker) -> None:
        if state == "fresh":
            for buffer in self._blank_outputs(checker):
                _give_back_pages(buffer)
        if state != "warm":
            kernel, items = self._eviction
            kernel.launch((items,))

    def _blank_outputs(self, checker: Checker) -> list[GuardedBuffer]:
        """Those that hold only zeros, as does memory that a program has not yet touched."""
        if checker not in self._blank:
            arguments = checker.arguments
            self._blank[checker] = [
                memory
                for name in checker.results
                if isinstance(memory := arguments.memory[name], GuardedBuffer)
                and memory.is_on_host
                and not arguments.initial(name).array.view(np.uint8).any()
            ]
        return self._blank[checker]

    @cached_property
    def _eviction(self) -> tuple[BuiltKernel, int]:
        device = self._queue.device
        assert device.limits
        listed = _CPU_CACHES.glob("index*/size") if device.type == "cpu" else ()
        doubled = (2048 * int(path.read_text().strip().removesuffix("K")) for path in listed)
        room = min(device.limits.allocation, device.limits.global_memory // _SHARE_OF_MEMORY)
        size = min(max(doubled, default=_MOST_BYTES), _MOST_BYTES, room) >> 16 << 16
        zeros = self._queue.buffer(size)
        zeros.fill(np.zeros(4, np.uint8))
        source = files(__package__).joinpath("caches.cl").read_text()
        kernel = self._queue.build(source).kernel("evict")
        assert kernel
        kernel.set_argument(0, zeros)
        return kernel, size // _BYTES_PER_ITEM


def state_that_reproduces(
    recorded: RecordedTime, timers: Mapping[CacheState, Callable[[], float]]
) -> CacheState:
    """The timers run the baseline, each in a colder state than the one before.

    A slow baseline may take as long in any state, though its rivals do not. A launch is then taken
    to be warm if the program repeats it, and cold if not.
    """
    best: tuple[float, CacheState] = math.inf, "warm"
    margin = math.log(_NEAR_ENOUGH) if recorded.is_repeated else -math.log(_SAME_TIME)
    for state, timer in timers.items():
        milliseconds = timer()
        gap = math.log(recorded.milliseconds / milliseconds)
        if abs(gap) < best[0] - margin:
            best = abs(gap), state
        if gap < margin or milliseconds < _TOO_QUICK_MS:
            break
    return best[1]


def _give_back_pages(buffer: GuardedBuffer) -> None:
    """They read as zeros again, and the next launch pays for touching each first."""
    with buffer.handle.mapped() as contents:
        skipped = -contents.ctypes.data % mmap.PAGESIZE
        length = max(0, contents.nbytes - skipped) // mmap.PAGESIZE * mmap.PAGESIZE
        address = ctypes.c_void_p(contents.ctypes.data + skipped)
        _LIBC.madvise(address, ctypes.c_size_t(length), mmap.MADV_DONTNEED)
