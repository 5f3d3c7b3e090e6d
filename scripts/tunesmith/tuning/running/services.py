"""What the two kinds of worker do."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from tunesmith.devices.slots import Slot
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.opencl.interface import DriverError, Queue
from tunesmith.opencl.proving import build_trivial_kernel, launch_trivial_kernel
from tunesmith.outcomes import CacheState, Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Program
from tunesmith.tuning.running.arrays import Array
from tunesmith.tuning.running.expectation import device_checks
from tunesmith.tuning.running.kernel_runner import KernelRunner, Patience, ReadyToRun
from tunesmith.tuning.running.launcher import bind, load, refusing_bad_arguments, run_once
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.running.replacement_runner import ReplacementRunner
from tunesmith.tuning.running.timers import Timer
from tunesmith.tuning.timing.caches import Caches, RecordedTime
from tunesmith.tuning.timing.contention import Contention
from tunesmith.tuning.timing.energy import Meter, open_meter, power_of
from tunesmith.tuning.timing.stopwatch import Stopwatch
from tunesmith.workers.worker import deadline

_PROBE_SECONDS = 60
_REHEARSAL_SECONDS = 0.5
_POCL_SMALL_GRID = 1 << 16  # PoCL compiles another version for grids at least this wide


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
        self._slot = slot
        self._meter: Meter | None = None
        is_cpu = slot.device.type == "cpu"
        self._timer = Timer(uses_wall_clock=None, contention=Contention() if is_cpu else None)
        if not is_cpu:
            with suppress(DriverError):  # proving the device will say more
                device_checks(self.queue, "float")  # while the baseline is being built

    @cached_property
    def _caches(self) -> Caches:
        return Caches(self.queue)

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
        caches: CacheState | RecordedTime = "warm",
    ) -> CacheState:
        """Given a recorded time, it finds the state in which the baseline takes that long."""
        self.free_buffers()
        runner = ReplacementRunner if problem.spec.replacements else KernelRunner
        self.runner = runner(self.queue, problem, size, baseline, patience, lenient, self._timer)
        self._stopwatch = Stopwatch(self.runner, self._timer, self._caches)
        if isinstance(caches, str):
            self._stopwatch.state = caches
        else:
            try:
                self._stopwatch.reproduce(self.runner.plan(baseline), caches)
            except Failure as failure:
                raise failure.outcome.as_baseline_fault() from None
        return self._stopwatch.state

    def free_buffers(self) -> None:
        vars(self).pop("runner", None)
        vars(self).pop("_stopwatch", None)

    def outputs(
        self, problem: Problem, size: Mapping[str, int], candidate: Candidate, seconds: float
    ) -> dict[str, Array]:
        return run_once(self.queue, problem, size, candidate, seconds)

    def measure(self, candidate: Candidate, best_ms: float) -> Outcome:
        return self._outcome(candidate, lambda plan: self._stopwatch.trial(plan, best_ms))

    def check_and_time(self, candidate: Candidate, seconds: float) -> Outcome:
        """One round of a final."""
        return self._outcome(candidate, lambda plan: self._stopwatch.turn(plan, seconds))

    def open_meter(self) -> None:
        """Raises NoMeterError."""
        self._meter = self._meter or open_meter(self._slot)

    def measure_power(self, candidate: Candidate, time_ms: float) -> Outcome:
        self.open_meter()
        assert self._meter
        return self._outcome(candidate, partial(power_of, meter=self._meter, time_ms=time_ms))

    def _outcome(self, candidate: Candidate, measure: Callable[[ReadyToRun], Outcome]) -> Outcome:
        try:
            return measure(self.runner.plan(candidate))
        except Failure as failure:
            return self._blame(failure)

    def _blame(self, failure: Failure) -> Outcome:
        """A failure stands only if the baseline still works in this process."""
        try:
            self.runner.run_baseline()
        except Failure:
            raise failure from None
        return failure.outcome
