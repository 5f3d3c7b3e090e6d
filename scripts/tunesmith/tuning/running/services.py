"""What the two kinds of worker do."""

import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from tunesmith.devices.slots import Slot
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.opencl.interface import DriverError, Queue
from tunesmith.opencl.proving import build_trivial_kernel, launch_trivial_kernel
from tunesmith.outcomes import Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Program
from tunesmith.tuning.running.arrays import Array
from tunesmith.tuning.running.expectation import device_checks
from tunesmith.tuning.running.kernel_runner import KernelRunner, Patience
from tunesmith.tuning.running.launcher import bind, load, refusing_bad_arguments, run_once
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.running.timers import Timer
from tunesmith.workers.worker import deadline

_PROBE_SECONDS = 60
_REHEARSAL_SECONDS = 0.5
_POCL_SMALL_GRID = 1 << 16  # PoCL compiles another version for grids at least this wide
_CONTENDER = 1.25  # times the best so far
_MOST_RUNS = 5
_LONG_MS = 50.0  # a run so long is timed well enough by itself
_WARMING_RUNS, _WARMING_MS = 12, 8.0
_COLD_SLOWDOWN = 3


def _open_queue(slot: Slot) -> Queue:
    """Only a worker loads PyOpenCL. The coordinator imports this module for the names alone."""
    from tunesmith.opencl.platforms import open_queue

    return open_queue(slot)


class ProgramBuilder:
    def __init__(self, slot: Slot) -> None:
        if slot.device.type != "cpu":
            os.nice(5)  # the measuring process must never wait for a core
        self.queue = _open_queue(slot)
        self._by_binary = not compiles_at_launch(slot.device)

    def build(self, program: Program, seconds: float) -> Program:
        try:
            with deadline(seconds):
                built = load(self.queue, program)
                return replace(program, binary=built.binary()) if self._by_binary else program
        except Failure:
            with deadline(_PROBE_SECONDS):
                build_trivial_kernel(self.queue)  # a full disk is not the program's fault
            raise

    def rehearse(
        self,
        problem: Problem,
        size: Mapping[str, int],
        candidates: Sequence[Candidate],
        seconds: float,
    ) -> None:
        """Launch a corner of each grid on blank buffers, to leave the code in PoCL's cache."""
        with suppress(Unfit), refusing_bad_arguments():
            arguments = None
            for candidate in candidates:
                layout = arguments and arguments.layout_of(candidate.parameters)
                if not arguments or layout != arguments.layout_of(arguments.parameters):
                    arguments = arguments_for(self.queue, problem, size, candidate.parameters)
                with suppress(Failure):
                    with deadline(seconds):
                        launches = bind(arguments, candidate)
                    for step in launches.steps:
                        step.global_size = _corner(step.global_size, step.local_size)
                    launches.steps = [step for step in launches.steps if step.local_size]
                    if launches.steps:
                        launches.run(_REHEARSAL_SECONDS, seconds)


def _corner(grid: tuple[int, ...], group: tuple[int, ...] | None) -> tuple[int, ...]:
    return tuple(
        min(extent, -(-_POCL_SMALL_GRID // step) * step if extent >= _POCL_SMALL_GRID - 1 else step)
        for extent, step in zip(grid, group or grid, strict=True)
    )


class Measurer:
    runner: KernelRunner

    def __init__(self, slot: Slot, open_queue: Callable[[Slot], Queue] = _open_queue):
        self.queue = open_queue(slot)
        self._timer = Timer(uses_wall_clock=None)
        self._is_cpu = slot.device.type == "cpu"
        if not self._is_cpu:
            with suppress(DriverError):  # proving the device will say more
                device_checks(self.queue, "float")  # while the baseline is being built

    def prove_device(self) -> None:
        with deadline(_PROBE_SECONDS):
            launch_trivial_kernel(self.queue)

    def prepare(
        self,
        problem: Problem,
        size: Mapping[str, int],
        baseline: Candidate,
        patience: Patience,
        lenient: bool = False,
    ) -> None:
        self.free_buffers()
        self._launched: set[int] = set()
        self.runner = KernelRunner(
            self.queue, problem, size, baseline, patience, lenient, self._timer
        )

    def free_buffers(self) -> None:
        vars(self).pop("runner", None)

    def outputs(
        self, problem: Problem, size: Mapping[str, int], candidate: Candidate, seconds: float
    ) -> dict[str, Array]:
        return run_once(self.queue, problem, size, candidate, seconds)

    def measure(self, candidate: Candidate, best_ms: float) -> Outcome:
        """Clear losers get two runs, and contenders a few."""
        runner = self.runner
        try:
            plan = runner.plan(candidate)
            times = [runner.run_checked(plan)]
            self._has_run(candidate)
            while _worth_repeating(times, best_ms) or (self._is_cpu and _is_cold(times, best_ms)):
                times.append(runner.run_again(plan))
        except Failure as failure:
            return self._blame(failure)
        return self._timed(times[len(times) // 2 :], plan.launches.local_memory)

    def check_and_time(self, candidate: Candidate, seconds: float) -> Outcome:
        """One round of a final: a checked warm-up, timed runs, and another check."""
        runner = self.runner
        try:
            plan = runner.plan(candidate)
            first = runner.run_checked(plan, thoroughly=False)
            if self._has_run(candidate) and first > _LONG_MS:
                return self._timed([first], plan.launches.local_memory)
            end = time.perf_counter() + seconds
            times = [runner.run_again(plan)]
            while time.perf_counter() < end:
                times.append(runner.run_again(plan))
            runner.check(plan)
        except Failure as failure:
            return self._blame(failure)
        return self._timed([statistics.median(times)], plan.launches.local_memory)

    def _has_run(self, candidate: Candidate) -> bool:
        """Whether it had before now. Some drivers compile within a kernel's first launch."""
        key = hash((candidate.program, *candidate.parameters.items()))
        had_run = key in self._launched
        self._launched.add(key)
        return had_run

    def _timed(self, times: Sequence[float], local_memory: int) -> Outcome:
        detail = "timed by the wall clock" if self._timer.uses_wall_clock else ""
        return Outcome("ok", tuple(times), local_memory, detail)

    def _blame(self, failure: Failure) -> Outcome:
        """A failure stands only if the baseline still works in this process."""
        try:
            self.runner.run_baseline()
        except Failure:
            raise failure from None
        return failure.outcome


def _worth_repeating(times: Sequence[float], best_ms: float) -> bool:
    """A first run condemns nothing: it is cold, and some drivers compile in it."""
    needs_precision = min(times) <= min(_CONTENDER * best_ms, _LONG_MS)
    return len(times) < (_MOST_RUNS if needs_precision else 2)


def _is_cold(times: Sequence[float], best_ms: float) -> bool:
    """A quick kernel on a CPU needs several runs to wake the threads and to fill the caches."""
    is_early = len(times) < _WARMING_RUNS and sum(times) < _WARMING_MS
    return is_early and min(times) < _COLD_SLOWDOWN * best_ms
