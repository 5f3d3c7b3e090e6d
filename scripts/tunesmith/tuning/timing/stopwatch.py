"""Time a configuration: a few runs in a search, and a turn of runs in a final."""

import math
import statistics
import time
from collections.abc import Sequence
from functools import partial

from tunesmith.outcomes import CacheState, Outcome
from tunesmith.tuning.running.kernel_runner import KernelRunner, ReadyToRun
from tunesmith.tuning.running.launcher import Enqueue
from tunesmith.tuning.running.timers import Timer, Timing
from tunesmith.tuning.timing.caches import Caches, RecordedTime, state_that_reproduces
from tunesmith.tuning.timing.contention import occupied_cores

_CONTENDER = 1.25  # times the best so far
_MOST_RUNS = 5
_LONG_MS = 50.0  # a run so long is timed well enough by itself
_WARMING_RUNS, _WARMING_MS = 12, 8.0
_WARMING_SLOWDOWN = 3
_FALLING, _FALLING_RUNS, _FALLING_MS, _FALLING_SLOWDOWN = 0.97, 20, 25.0, 8
_INTERRUPTED_SLOWDOWN, _INTERRUPTED_RUNS = 2, 16
_PROBING_RUNS = 5
_ESTIMATED, _BY_WALL_CLOCK = "estimated, since the machine was busy", "timed by the wall clock"


class Stopwatch:
    """Its methods raise Failure where a run goes wrong."""

    def __init__(self, runner: KernelRunner, timer: Timer, caches: Caches) -> None:
        self._runner, self._timer, self._caches = runner, timer, caches
        self._device = runner.checker.arguments.queue.device
        self.state: CacheState = "warm"
        self._launched: set[int] = set()
        self._host_ns = math.inf  # the least that a launch costs beside its kernels

    def reproduce(self, plan: ReadyToRun, recorded: RecordedTime) -> None:
        """Adopt the state of the caches in which this configuration takes the recorded time."""

        def milliseconds(state: CacheState) -> float:
            self._begin(plan)
            self.state = state
            runs = self._warmed(plan, self._run(plan))
            while len(runs) < _PROBING_RUNS and sum(self._read(runs)) < _LONG_MS:
                runs.append(self._run(plan))
            return self._outcome(plan, runs).time_ms or 0

        states = self._caches.states_for(plan.checker)
        timers = {state: partial(milliseconds, state) for state in states}
        self.state = state_that_reproduces(recorded, timers)

    def trial(self, plan: ReadyToRun, best_ms: float) -> Outcome:
        """Clear losers get two runs, and contenders a few."""
        self._begin(plan)
        runs = [self._runner.run_checked(plan), self._run(plan)]
        is_busy = self._is_busy()
        while True:
            times = self._times(plan, runs, is_busy)
            is_early = self._needs_warming and _is_early(times, best_ms)
            if not (is_early or _is_contender(times, best_ms) or self._was_interrupted(times)):
                return self._outcome(plan, runs[len(runs) // 2 :])
            runs.append(self._run(plan))

    def turn(self, plan: ReadyToRun, seconds: float) -> Outcome:
        """A checked warm-up, timed runs, and another check. They count as one time."""
        has_run = self._begin(plan)
        runs = [self._runner.run_checked(plan, thoroughly=False)]
        if not (has_run and self.state != "fresh" and self._read(runs)[0] > _LONG_MS):
            runs = self._warmed(plan, *runs, self._run(plan))
            end = time.perf_counter() + seconds
            while time.perf_counter() < end:
                runs.append(self._run(plan))
            self._runner.check(plan)
        return self._outcome(plan, runs).as_one_time()

    @property
    def _needs_warming(self) -> bool:
        return self._device.type == "cpu" and self.state == "warm"

    def _was_interrupted(self, times: Sequence[float]) -> bool:
        """Other work only adds time, so the runs that count should be near the quickest."""
        quickest = min(times if self.state == "warm" else times[1:])  # the first one is never cold
        is_behind = statistics.median(times[len(times) // 2 :]) > _INTERRUPTED_SLOWDOWN * quickest
        return is_behind and len(times) < _INTERRUPTED_RUNS and quickest < _LONG_MS

    def _warmed(self, plan: ReadyToRun, *first: Timing) -> list[Timing]:
        """The last run alone, once the times have stopped falling."""
        runs = [*first]
        while self._needs_warming and is_falling(self._read(runs)):
            runs.append(self._run(plan))
        return runs[-1:]

    def _begin(self, plan: ReadyToRun) -> bool:
        """Whether it has run before. Some drivers compile within a kernel's first launch."""
        if self._timer.contention:
            self._timer.contention.begin()
        key = hash((plan.candidate.program, *plan.candidate.parameters.items()))
        has_run = key in self._launched
        self._launched.add(key)
        return has_run

    def _run(self, plan: ReadyToRun) -> Timing:
        return self._runner.run_again(plan, partial(self._caches.set_up, self.state, plan.checker))

    def _is_busy(self) -> bool:
        return bool(self._timer.contention and self._timer.contention.is_busy())

    def _read(self, runs: Sequence[Timing]) -> list[float]:
        return [*map(self._timer.milliseconds, runs)]

    def _times(self, plan: ReadyToRun, runs: Sequence[Timing], is_busy: bool) -> list[float]:
        """On a busy machine, what each run would have taken with all the cores that it can use."""
        read = self._read(runs)
        if not self._timer.uses_wall_clock:
            self._host_ns = min(self._host_ns, *(max(0, r.wall_ns - r.device_ns) for r in runs))
        if not is_busy:
            return read
        assert self._device.limits
        units, host_ns = self._device.limits.compute_units, self._host_ns
        cores = statistics.harmonic_mean(
            [occupied_cores(_work_groups(step), units) for step in plan.launches.steps]
        )
        work = (run.processor_ns - (host_ns if math.isfinite(host_ns) else 0) for run in runs)
        alone = (ns / cores / 1e6 if ns > 0 else math.inf for ns in work)
        return [*map(min, read, alone)]

    def _outcome(self, plan: ReadyToRun, runs: Sequence[Timing]) -> Outcome:
        is_busy = self._is_busy()
        remarks = [_BY_WALL_CLOCK] * bool(self._timer.uses_wall_clock) + [_ESTIMATED] * is_busy
        times, fastest = tuple(self._times(plan, runs, is_busy)), min(self._read(runs))
        local_memory = plan.launches.local_memory
        return Outcome("ok", times, local_memory, "; ".join(remarks), fastest, is_busy)


def _work_groups(step: Enqueue) -> float:
    """A driver that chooses the work-group size is taken to use every core."""
    if not step.local_size:
        return math.inf
    pairs = zip(step.global_size, step.local_size, strict=True)
    return math.prod(-(-extent // group) for extent, group in pairs)


def _is_contender(times: Sequence[float], best_ms: float) -> bool:
    """A first run condemns nothing: it is cold, and some drivers compile in it."""
    return len(times) < _MOST_RUNS and min(times) <= min(_CONTENDER * best_ms, _LONG_MS)


def _is_early(times: Sequence[float], best_ms: float) -> bool:
    """A quick kernel on a CPU needs several runs to wake the threads and to fill the caches."""
    is_early = len(times) < _WARMING_RUNS and sum(times) < _WARMING_MS
    if is_early and min(times) < _WARMING_SLOWDOWN * best_ms:
        return True
    return is_falling(times) and min(times) < _FALLING_SLOWDOWN * best_ms


def is_falling(times: Sequence[float]) -> bool:
    """A CPU's last cache may take a dozen runs to hold data of several megabytes."""
    if len(times) >= _FALLING_RUNS or sum(times) >= _FALLING_MS:
        return False
    return min(times[-2:]) < _FALLING * min(times[:-2], default=math.inf)
