"""Launch a configuration's kernels on one set of arguments."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from tunesmith.devices.macros import device_options
from tunesmith.expressions import ExpressionError
from tunesmith.opencl.interface import BuiltKernel, BuiltProgram, DriverError, Grid, Queue
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Program
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import Array
from tunesmith.tuning.running.memory import Guards, Memory
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.running.timers import Timing
from tunesmith.workers.worker import deadline


@dataclass
class Enqueue:
    kernel: BuiltKernel
    global_size: Grid
    local_size: Grid | None
    offset: Grid | None


@dataclass
class BoundLaunches:
    """A configuration's launches, with their arguments set."""

    arguments: Arguments
    steps: list[Enqueue] = field(default_factory=list)
    scratch: dict[str, Memory] = field(default_factory=dict)
    local_memory: int = 0

    def run(self, seconds: float, compile_seconds: float = 0) -> Timing:
        """`compile_seconds` is for a driver that compiles between a launch and its start."""
        events, before = [], time.perf_counter_ns()
        with failing_as_launch_error():
            for step in self.steps:
                with deadline(seconds + compile_seconds):
                    event = step.kernel.launch(step.global_size, step.local_size, step.offset)
                    events.append(event)
                    if compile_seconds:
                        self.arguments.queue.flush()
                        while not event.has_started():
                            time.sleep(0.001)
                if compile_seconds or len(events) == len(self.steps):
                    with deadline(seconds):
                        event.wait()
            host = before, time.perf_counter_ns()
            return Timing(host, tuple(each.interval_ns() for each in events))

    def check_guards(self) -> None:
        memory = self.arguments.memory | self.scratch
        for name, place in [(name, each.overrun()) for name, each in memory.items()]:
            if place:
                raise Failure("out_of_bounds", f"wrote outside `{name}`, {place}")


@lru_cache(maxsize=16)
def load(queue: Queue, program: Program) -> BuiltProgram:
    options = f"{program.options} {device_options(program.source, queue.device)}".strip()
    try:
        return queue.build(program.source, options, program.binary)
    except DriverError as error:
        raise Failure("compile_error", str(error)) from None


def bind(arguments: Arguments, candidate: Candidate) -> BoundLaunches:
    values, bound = {**arguments.size, **candidate.parameters}, BoundLaunches(arguments)
    program = load(arguments.queue, candidate.program)
    with failing_as_launch_error():
        for launch, bindings in arguments.launches:
            kernel = program.kernel(launch.kernel + candidate.suffix)
            if not kernel:
                causes = (
                    "an `#if` leaves it out, or the driver has a built-in function of that name"
                )
                missing = f"the built program has no kernel `{launch.kernel}`"
                raise Failure("launch_error", f"{missing}: {causes}")
            for index, binding in enumerate(bindings):
                kernel.set_argument(index, arguments.argument(binding, values, bound.scratch))
            offset = arguments.offset(launch, values)
            bound.steps.append(Enqueue(kernel, *extents_of(launch, values), offset))
            bound.local_memory = max(bound.local_memory, kernel.local_memory())
    _check_limits(bound)
    return bound


def run_once(
    queue: Queue,
    problem: Problem,
    size: Mapping[str, int],
    candidate: Candidate,
    seconds: float,
    guards: Guards = "zones",
    compile_seconds: float = 0,
) -> dict[str, Array]:
    """What one run leaves in the writable buffers. Nothing but the guards is checked."""
    with refusing_bad_arguments():
        arguments = arguments_for(queue, problem, size, candidate.parameters, guards)
        arguments.fill()
    with failing_as_launch_error():
        bound = bind(arguments, candidate)
        bound.run(seconds, compile_seconds)
        bound.check_guards()
        outputs = {name: arguments.memory[name].read() for name in arguments.writable}
    written = {each.name for each in arguments.bindings if each.parameter.writable}
    return outputs | {k: outputs[name] for k, name in arguments.aliases.items() if k in written}


@contextmanager
def failing_as_launch_error() -> Iterator[None]:
    try:
        yield
    except (DriverError, ExpressionError) as error:
        raise Failure("launch_error", str(error)) from None
    except Unfit as unfit:
        raise Failure("launch_error", unfit.reason) from None


@contextmanager
def refusing_bad_arguments() -> Iterator[None]:
    try:
        yield
    except (DriverError, ExpressionError, MemoryError, OSError) as error:
        raise Unfit("bad_arguments", f"its arguments cannot be made: {error}") from None


def _check_limits(bound: BoundLaunches) -> None:
    limits = bound.arguments.queue.device.limits
    assert limits
    if bound.local_memory > limits.local_memory:
        needs = f"needs {bound.local_memory} bytes of local memory"
        raise Failure("launch_error", f"{needs}; the device has {limits.local_memory}")
    for step in bound.steps:
        if min(step.global_size + (step.local_size or ())) < 1:
            sizes = f"global {step.global_size}, local {step.local_size}"
            raise Failure("launch_error", f"an extent is not positive: {sizes}")
        if min(step.offset or (0,)) < 0:
            raise Failure("launch_error", f"the offset {step.offset} is negative")
