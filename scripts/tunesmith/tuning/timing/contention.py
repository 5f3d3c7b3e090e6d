"""Notice when other processes take the cores of a CPU device, and allow for them.

A launch that loses one of its two cores takes twice as long, and uses the same processor time. So
processor time tells what it would have taken alone.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tunesmith.cores import usable_cores

_THREADS = Path("/proc/self/task")
_WAKING_NS = 30_000  # a thread waits up to this long for a core even on an idle machine
_BUSY = 0.25  # of the time that threads ran, spent waiting
_MEMORY_NS = 100_000_000  # of running, after which a wait is mostly forgotten
_PAUSE_SECONDS = 0.05  # in a longer one, the waits may have been for our own compilers


class Contention:
    """For the threads of this process, in which a CPU driver runs its kernels."""

    def __init__(self) -> None:
        self._threads: list[int] = []
        self._totals: dict[int, tuple[int, int]] = {}
        self._ran_ns = self._waited_ns = 0.0
        self._looked_at = -math.inf

    def begin(self) -> None:
        """Call it before each series of launches."""
        self._threads = [int(path.name) for path in _THREADS.iterdir()]
        if time.monotonic() - self._looked_at > _PAUSE_SECONDS:
            self._totals = dict(self._scheduler_totals())

    def is_busy(self) -> bool:
        """Whether threads have lately waited for a core. A wait shows only once it has ended."""
        before, self._totals = self._totals, dict(self._scheduler_totals())
        self._looked_at = time.monotonic()
        ran = waited = 0
        for thread in before.keys() & self._totals.keys():
            ran += self._totals[thread][0] - before[thread][0]
            waited += max(0, self._totals[thread][1] - before[thread][1])
        kept = math.exp(-ran / _MEMORY_NS)
        self._ran_ns, self._waited_ns = kept * self._ran_ns + ran, kept * self._waited_ns + waited
        return self._waited_ns > _BUSY * self._ran_ns

    def processor_ns(self) -> int:
        """The process's own clock lags by up to a tick for threads that are still running."""
        total = 0
        for thread in self._threads:
            try:
                total += time.clock_gettime_ns(~thread << 3 | 6)  # as in pthread_getcpuclockid
            except OSError:  # it has ended
                continue
        return total

    def _scheduler_totals(self) -> Iterator[tuple[int, tuple[int, int]]]:
        for thread in self._threads:
            with suppress(OSError):  # it has ended, or Linux was built without these statistics
                statistics = (_THREADS / f"{thread}/schedstat").read_bytes()
                ran, waited, turns = map(int, statistics.split())
                yield thread, (ran, waited - turns * _WAKING_NS)


def occupied_cores(groups: float, compute_units: int) -> float:
    """By a launch of so many work-groups, on average."""
    cores = min(compute_units, usable_cores())
    return cores if math.isinf(groups) else groups / math.ceil(groups / cores)
