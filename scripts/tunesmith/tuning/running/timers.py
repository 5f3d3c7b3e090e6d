"""Time launches by the device's timer, or by the wall clock where that timer lies."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from tunesmith.opencl.interface import Queue
from tunesmith.tuning.timing.contention import Contention

_LEAST_GAP_NS = 2_000_000
_RATE_ERROR = 0.2
_UNEXPLAINED_NS = 5_000_000  # of waiting beyond a kernel's own time, which no launch needs
_PATIENCE = 10  # runs; on a busy machine a few may be late


@dataclass(frozen=True)
class Timing:
    """One run, in nanoseconds."""

    host: tuple[int, int]  # before the first launch, and after the last has ended
    device: tuple[tuple[int, int], ...]  # each launch's start and end
    processor_ns: int = 0  # that this process used meanwhile, on a CPU device

    @property
    def wall_ns(self) -> int:
        return self.host[1] - self.host[0]

    @property
    def device_ns(self) -> int:
        """Without the gaps between launches, which are this process's."""
        return sum(end - start for start, end in self.device)

    @property
    def plausible_ns(self) -> int:
        """For a rough figure without a `Timer`. On some drivers every event lasts 1 ns."""
        return self.device_ns if self.device_ns > len(self.device) else self.wall_ns


class Timer:
    def __init__(
        self, uses_wall_clock: bool | None = False, contention: Contention | None = None
    ) -> None:
        self.uses_wall_clock = uses_wall_clock  # None until `check` has decided
        self.contention = contention

    def time(self, queue: Queue, run: Callable[[], Timing]) -> Timing:
        if self.contention or self.uses_wall_clock is not False:
            queue.finish()  # the host's clocks would also count the commands before a launch
        if not self.contention:
            return run()
        before = self.contention.processor_ns()
        timing = run()
        return replace(timing, processor_ns=self.contention.processor_ns() - before)

    def milliseconds(self, timing: Timing) -> float:
        return max(timing.wall_ns if self.uses_wall_clock else timing.device_ns, 1) / 1e6

    def check(self, first: Timing, last: Timing, run: Callable[[], Timing]) -> None:
        """Decide by two runs of one kernel, and by more of them only if those leave a doubt."""
        if last.host[0] - first.host[1] < _LEAST_GAP_NS:
            time.sleep(_LEAST_GAP_NS / 1e9)
            last = run()
        self.uses_wall_clock = not (_keeps_pace(first, last) and _covers_the_work(last, run))


def _keeps_pace(first: Timing, last: Timing) -> bool:
    """The host's readings enclose the device's, however busy the machine is."""
    passed = last.device[-1][1] - first.device[-1][1]
    least, most = last.host[0] - first.host[1], last.host[1] - first.host[0]
    return (1 - _RATE_ERROR) * least <= passed <= (1 + _RATE_ERROR) * most


def _covers_the_work(timing: Timing, run: Callable[[], Timing]) -> bool:
    """A clock can keep pace, and yet be read around something other than the kernel."""
    for _ in range(_PATIENCE):
        is_possible = 1 < timing.device_ns <= (1 + _RATE_ERROR) * timing.wall_ns
        if is_possible and timing.wall_ns < 10 * timing.device_ns + _UNEXPLAINED_NS:
            return True
        timing = run()
    return False
