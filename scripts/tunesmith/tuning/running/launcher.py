"""Launch a configuration's kernels on one set of arguments."""

import linecache
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyopencl as cl

from tunesmith.expressions import ExpressionError
from tunesmith.opencl.platforms import build_log
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.bindings import Binding, bindings_of, extents_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.programs import Candidate, Program
from tunesmith.tuning.running.inputs import fields, filled, scalar_value
from tunesmith.tuning.running.memory import Memory, allocate, byte_count
from tunesmith.workers.worker import deadline


@lru_cache(maxsize=16)
def load(queue: cl.CommandQueue, program: Program) -> cl.Program:
    if program.binary:
        loaded = cl.Program(queue.context, [queue.device], [program.binary])
    else:
        loaded = cl.Program(queue.context, program.source)
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded.build([program.options])
    except cl.Error as error:
        raise Failure("compile_error", build_log(error)) from None
    return loaded


def _kernel(program: cl.Program, name: str, suffix: str) -> cl.Kernel:
    try:
        return cl.Kernel(program, name + suffix)
    except cl.Error as error:
        if error.code != cl.status_code.INVALID_KERNEL_NAME:
            raise
    causes = "an `#if` leaves it out, or the driver has a built-in function of that name"
    raise Failure("launch_error", f"the built program has no kernel `{name}`: {causes}")


@dataclass
class Step:
    kernel: cl.Kernel
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None


@dataclass
class Plan:
    """A configuration's launches, with their arguments set."""

    steps: list[Step] = field(default_factory=list)
    scratch: dict[str, Memory] = field(default_factory=dict)
    local_memory: int = 0


class Launcher:
    def __init__(self, queue: cl.CommandQueue, problem: Problem, size: Mapping[str, int]) -> None:
        self.queue, self.problem, self.size = queue, problem, size
        self._launches = [(launch, bindings_of(problem, launch)) for launch in problem.launches]
        self.bindings = [binding for _, bindings in self._launches for binding in bindings]
        self.shared: dict[str, Binding] = {}
        for binding in self.bindings:
            if binding.is_memory and not binding.argument.scratch:
                self.shared.setdefault(binding.name, binding)
        self.memory = {
            name: allocate(queue, binding, size, tag)
            for tag, (name, binding) in enumerate(self.shared.items())
        }
        self._sampler: cl.Sampler | None = None

    def plan(self, candidate: Candidate) -> Plan:
        values, plan = {**self.size, **candidate.parameters}, Plan()
        program, device = load(self.queue, candidate.program), self.queue.device
        # PyOpenCL files generated code for each kernel object here, and searches it all each time.
        linecache.clearcache()
        try:
            for launch, bindings in self._launches:
                kernel = _kernel(program, launch.kernel, candidate.suffix)
                for index, binding in enumerate(bindings):
                    kernel.set_arg(index, self._argument(binding, values, plan))
                plan.steps.append(Step(kernel, *extents_of(launch, values)))
                used = kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, device)
                plan.local_memory = max(plan.local_memory, used)
        except (cl.Error, ExpressionError) as error:
            raise Failure("launch_error", str(error)) from None
        except Unfit as unfit:
            raise Failure("launch_error", unfit.reason) from None
        if plan.local_memory > device.local_mem_size:
            needs = f"needs {plan.local_memory} bytes of local memory"
            raise Failure("launch_error", f"{needs}; the device has {device.local_mem_size}")
        for step in plan.steps:
            if min(step.global_size + (step.local_size or ())) < 1:
                sizes = f"global {step.global_size}, local {step.local_size}"
                raise Failure("launch_error", f"an extent is not positive: {sizes}")
        return plan

    def run(self, plan: Plan, seconds: float, compile_seconds: float = 0) -> float:
        """The launches' milliseconds, without the gaps between them, which are this process's."""
        events = []
        try:
            for step in plan.steps:
                with deadline(seconds + compile_seconds):
                    event = cl.enqueue_nd_range_kernel(
                        self.queue, step.kernel, step.global_size, step.local_size
                    )
                    events.append(event)
                    if compile_seconds:
                        self.queue.flush()
                        while event.command_execution_status > cl.command_execution_status.RUNNING:
                            time.sleep(0.001)
                if compile_seconds or len(events) == len(plan.steps):
                    with deadline(seconds):
                        event.wait()
            return max(sum(each.profile.end - each.profile.start for each in events), 1) / 1e6
        except cl.Error as error:
            raise Failure("launch_error", str(error)) from None

    def _argument(self, binding: Binding, values: Mapping[str, int], plan: Plan) -> Any:
        if binding.name in self.memory and binding.is_memory:
            return self.memory[binding.name].handle
        if binding.is_memory:
            if binding.name not in plan.scratch:
                tag = len(self.memory) + len(plan.scratch)
                plan.scratch[binding.name] = self._scratch(binding, values, tag)
            return plan.scratch[binding.name].handle
        if binding.parameter.kind == "local":
            return cl.LocalMemory(max(byte_count(binding, values), 1))
        if binding.parameter.kind == "sampler":
            nearest = (False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
            self._sampler = self._sampler or cl.Sampler(self.queue.context, *nearest)
            return self._sampler
        return scalar_value(binding, values).view(np.uint8)

    def _scratch(self, binding: Binding, values: Mapping[str, int], tag: int) -> Memory:
        memory = allocate(self.queue, binding, values, tag)
        contents = filled(binding, memory.dtype, memory.items, values)
        if binding.argument.fill == "random":  # nothing may be read that was not written
            for view in fields(contents):
                if view.dtype.kind == "f":
                    view[...] = np.nan
        memory.start_from(contents)
        return memory
