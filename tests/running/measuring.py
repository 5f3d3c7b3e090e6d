"""A real measuring worker on the CPU device, without the workflow around it."""

import asyncio
import math
import os
import resource
from functools import partial
from pathlib import Path

from projects import cpu_device

from tunesmith.extract.single import extract_kernel
from tunesmith.opencl.discovery import listed_slots
from tunesmith.opencl.platforms import open_queue
from tunesmith.specs.loading import spec_from
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, program_alone
from tunesmith.tuning.running import checker, tolerance
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.launcher import run_once
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.verification.given_inputs import GivenInputs, Setting, shared_buffers
from tunesmith.workers.worker import Worker

PATIENCE = Patience(baseline_seconds=60, compile_seconds=60)


def problem_of(code, folder=Path(), modes=0, **spec):
    """The kernel is `k`, over `n` items. Each MODE reaches it as `mode`, and costs no build."""
    if modes:
        spec["parameters"] = {"MODE": range(modes)} | spec.get("parameters", {})
        spec["arguments"] = {"mode": "MODE"} | spec.get("arguments", {})
    usual = {"kernel": "k", "sizes": [{"n": 64}], "global": "n", "local": 4}
    spec = spec_from(usual | spec, folder / "k.tune.yaml")
    return Problem(**dict(extract_kernel(code, spec)))


def candidate_of(problem, **changes):
    parameters, size = problem.spec.baseline | changes, problem.spec.sizes[0]
    return Candidate(parameters, program_alone(problem, parameters, size))


def cpu_slot():
    return next(slot for slot in listed_slots() if slot.device == cpu_device())


class Device:
    def __init__(self, server, service=Measurer):
        self.worker = Worker(server, service, cpu_slot())

    def call(self, function, *arguments):
        return asyncio.run(self.worker.call(function, *arguments))

    def prepare(self, problem, lenient=False):
        size, baseline = problem.spec.sizes[0], candidate_of(problem)
        self.call(Measurer.prepare, problem, size, baseline, PATIENCE, lenient)

    def measure(self, problem, **changes):
        return self.call(Measurer.measure, candidate_of(problem, **changes), math.inf)

    def outcomes(self, problem, parameter="MODE"):
        self.prepare(problem)
        values = problem.spec.parameters[parameter]
        return [self.measure(problem, **{parameter: value}) for value in values]

    def statuses(self, problem, parameter="MODE"):
        return [outcome.status for outcome in self.outcomes(problem, parameter)]

    def outputs(self, problem, **changes):
        size, candidate = problem.spec.sizes[0], candidate_of(problem, **changes)
        return self.call(Measurer.outputs, problem, size, candidate, 60)


def like_a_gpu(slot):
    """The CPU device, treated as one that has memory of its own."""
    queue = open_queue(slot)
    queue.device = queue.device.model_copy(update={"type": "gpu"})
    return Measurer(slot, lambda _: queue)


def page_faults(_measurer):
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


def differences_by_mode(measurer, problem, runs):
    setting = Setting(problem, problem.spec.sizes[0], candidate_of(problem), PATIENCE)
    given = GivenInputs(measurer.queue, setting, shared_buffers(measurer.queue.device))
    forms = [candidate_of(problem, MODE=mode) for mode in problem.spec.parameters["MODE"]]
    return [[bool(given.difference(form, run)) for run in runs] for form in forms]


def with_every_output_huge(slot):
    """Even a small output then gets what saves memory."""
    checker._HUGE_BYTES = tolerance._VERY_LARGE_BYTES = 0
    return like_a_gpu(slot)


def run_before_a_page(measurer, problem, candidate):
    return run_once(measurer.queue, problem, problem.spec.sizes[0], candidate, 60, guards="page")


def restored_for_a_timed_run(measurer):
    checker, restored = measurer.runner.checker, []
    for name, memory in checker.arguments.memory.items():
        memory.restore = partial(restored.append, name)
    checker.run_again(checker.baseline, lambda: None)
    return restored


def cores_of_threads(measurer):
    measurer.prove_device()  # each thread pins itself as it starts
    return [os.sched_getaffinity(int(each.name)) for each in Path("/proc/self/task").iterdir()]
