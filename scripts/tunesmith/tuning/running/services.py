"""What the two kinds of worker do."""

import os
import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import pyopencl as cl

from tunesmith.devices.slots import Slot
from tunesmith.expressions import ExpressionError
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.opencl.platforms import build_trivial_kernel, launch_trivial_kernel, open_queue
from tunesmith.outcomes import Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.programs import Candidate, Program
from tunesmith.tuning.running.kernel_runner import KernelRunner, Patience
from tunesmith.tuning.running.launcher import Launcher, load
from tunesmith.workers.worker import deadline

_PROBE_SECONDS = 60
_REHEARSAL_SECONDS = 0.5
_POCL_SMALL_GRID = 1 << 16  # PoCL compiles another version for grids at least this wide
_CONTENDER = 1.25  # times the best so far
_CHEAP_MS = 1.0
_MOST_RUNS = 5
_WARMING_RUNS, _WARMING_MS = 12, 8.0
_COLD_SLOWDOWN = 3


class Compiler:
    def __init__(self, slot: Slot) -> None:
        if slot.device.type != "cpu":
            os.nice(5)  # the measuring process must never wait for a core
        self._queue = open_queue(slot)
        self._by_binary = not compiles_at_launch(slot.device)

    def build(self, program: Program, seconds: float) -> Program:
        try:
            with deadline(seconds):
                built = load(self._queue, program)
                return replace(program, binary=built.binaries[0]) if self._by_binary else program
        except Failure:
            with deadline(_PROBE_SECONDS):
                build_trivial_kernel(self._queue)  # a full disk is not the program's fault
            raise

    def rehearse(
        self,
        problem: Problem,
        size: Mapping[str, int],
        candidates: Sequence[Candidate],
        seconds: float,
    ) -> None:
        """Launch a corner of each grid on blank buffers, to leave the code in PoCL's cache."""
        with suppress(Unfit, ExpressionError, cl.Error):
            launcher = Launcher(self._queue, problem, size)
            for candidate in candidates:
                with suppress(Failure):
                    with deadline(seconds):
                        plan = launcher.plan(candidate)
                    for step in plan.steps:
                        step.global_size = _corner(step.global_size, step.local_size)
                    plan.steps = [step for step in plan.steps if step.local_size]
                    if plan.steps:
                        launcher.run(plan, _REHEARSAL_SECONDS, seconds)


def _corner(grid: tuple[int, ...], group: tuple[int, ...] | None) -> tuple[int, ...]:
    return tuple(
        min(extent, -(-_POCL_SMALL_GRID // step) * step if extent >= _POCL_SMALL_GRID - 1 else step)
        for extent, step in zip(grid, group or grid, strict=True)
    )


class Measurer:
    _bench: KernelRunner

    def __init__(self, slot: Slot) -> None:
        self._queue = open_queue(slot)
        self._is_cpu = slot.device.type == "cpu"

    def prove_device(self) -> None:
        with deadline(_PROBE_SECONDS):
            launch_trivial_kernel(self._queue)

    def prepare(
        self, problem: Problem, size: Mapping[str, int], baseline: Candidate, patience: Patience
    ) -> None:
        vars(self).pop("_bench", None)  # frees its buffers before the next are allocated
        try:
            self._bench = KernelRunner(self._queue, problem, size, baseline, patience)
        except Failure as failure:
            raise failure.outcome.as_baseline_fault() from None
        except (cl.Error, ExpressionError, MemoryError, OSError) as error:
            raise Unfit("bad_arguments", f"its arguments cannot be made: {error}") from None

    def measure(self, candidate: Candidate, best_ms: float) -> Outcome:
        """Clear losers get one run, and cheap ones and contenders a few."""
        bench = self._bench
        try:
            plan = bench.launcher.plan(candidate)
            times = [bench.run_checked(plan)]
            while _worth_repeating(times, best_ms) or (self._is_cpu and _is_cold(times, best_ms)):
                times.append(bench.run_again(plan))
        except (Failure, cl.Error) as error:
            return self._blame(error)
        return Outcome("ok", tuple(times[len(times) // 2 :]), plan.local_memory)

    def check_and_time(self, candidate: Candidate, seconds: float) -> Outcome:
        """One turn in a final: a checked warm-up, timed runs, and another check."""
        bench = self._bench
        try:
            plan = bench.launcher.plan(candidate)
            bench.run_checked(plan)
            end = time.perf_counter() + seconds
            times = [bench.run_again(plan)]
            while time.perf_counter() < end:
                times.append(bench.run_again(plan))
            bench.check(plan)
        except (Failure, cl.Error) as error:
            return self._blame(error)
        return Outcome("ok", (statistics.median(times),), plan.local_memory)

    def _blame(self, error: Exception) -> Outcome:
        """A failure stands only if the baseline still works in this process."""
        failure = error if isinstance(error, Failure) else Failure("launch_error", str(error))
        try:
            self._bench.run_baseline()
        except (Failure, cl.Error):
            raise failure from None
        return failure.outcome


def _worth_repeating(times: Sequence[float], best_ms: float) -> bool:
    if min(times) <= _CONTENDER * best_ms:
        return len(times) < _MOST_RUNS
    # The first run is cold, so it alone condemns only a slow kernel that is far behind.
    return len(times) == 1 and (times[0] < _CHEAP_MS or times[0] < 2 * best_ms)


def _is_cold(times: Sequence[float], best_ms: float) -> bool:
    """A quick kernel on a CPU needs several runs to wake the threads and to fill the caches."""
    is_early = len(times) < _WARMING_RUNS and sum(times) < _WARMING_MS
    return is_early and (len(times) == 1 or min(times) < _COLD_SLOWDOWN * best_ms)
