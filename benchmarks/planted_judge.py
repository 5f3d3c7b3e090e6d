"""Tell whether a launch is wrong, by other means than the checks that are being measured."""

import os
import random
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tunesmith.devices.slots import Slot
from tunesmith.opencl.drivers import simulator_environment
from tunesmith.outcomes import Failure
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Parameters, Program
from tunesmith.tuning.running.launcher import run_once
from tunesmith.tuning.running.memory import Guards
from tunesmith.workers.worker import Worker, WorkerLost

Size = Mapping[str, int]
Outputs = dict[str, Any]

LAUNCHES = 8
_LARGEST = {1: 6000, 2: 150, 3: 70}  # by the number of sizes
_MOST_VOLUME = {1: 6000, 2: 4000, 3: 30000}
_SECONDS = 60
_FINDING = re.compile("Invalid (read|write)|data race|divergence|exceeds static array size")


def random_sizes(problem: Problem, seed: int) -> list[Size]:
    """Spread evenly over the logarithm. A third of the extents are rounded up to 4 or 16."""
    chance, names = random.Random(f"{seed} {problem.name}"), problem.spec.size_names
    sizes: list[Size] = []
    while len(sizes) < LAUNCHES:
        steps = (chance.choice([1, 1, 1, 1, 4, 16]) for _ in names)
        extents = [-(-int(_LARGEST[len(names)] ** chance.random()) // s) * s for s in steps]
        if np.prod(extents) <= _MOST_VOLUME[len(names)]:
            sizes.append(dict(zip(names, extents, strict=True)))
    return sizes


def faulty(problem: Problem) -> Parameters:
    return problem.spec.baseline | {"FAULT": 1, "DELAY": 0}


class Launches:
    """In a worker: on the device, or without one in Oclgrind, which runs the whole grid."""

    def __init__(self, slot: Slot | None) -> None:
        from tunesmith.opencl.platforms import open_queue, open_simulator

        if not slot:
            settings = {"DATA_RACES": "1", "NUM_THREADS": "1", "MAX_ERRORS": "1"}
            os.environ.update({f"OCLGRIND_{name}": value for name, value in settings.items()})
            os.environ.update(simulator_environment() or {})
        self._queue = open_queue(slot) if slot else open_simulator()

    def outputs(
        self, problem: Problem, parameters: Parameters, size: Size, option: str = ""
    ) -> Outputs:
        assert self._queue
        program = Program(problem.code, f"{problem.build_options(parameters)} {option}")
        guards: Guards = "none" if self._queue.device.platform == "Oclgrind" else "zones"
        return run_once(
            self._queue, problem, size, Candidate(parameters, program), _SECONDS, guards
        )


async def is_wrong_in_simulator(worker: Worker[Launches], problem: Problem, size: Size) -> bool:
    """The faulty configuration, unoptimised, has a finding or another output than the original."""
    want = await worker.call(Launches.outputs, problem, problem.spec.baseline, size)
    if _FINDING.search(worker.stderr()):
        raise SystemExit(f"{problem.name} is not sound at {size}:\n{worker.stderr()}")
    got = await worker.call(Launches.outputs, problem, faulty(problem), size, "-cl-opt-disable")
    if log := worker.stderr():
        worker.stop()  # it has fallen silent
    return bool(_FINDING.search(log)) or not _agree(got, want)


async def is_wrong_on_device(
    worker: Worker[Launches], problem: Problem, parameters: Parameters, size: Size
) -> bool:
    try:
        got = await worker.call(Launches.outputs, problem, parameters, size)
    except (Failure, WorkerLost):
        return True
    return not _agree(
        got, await worker.call(Launches.outputs, problem, problem.spec.baseline, size)
    )


def _agree(got: Outputs, want: Outputs) -> bool:
    return all(np.allclose(got[name], want[name], rtol=1e-4, atol=1e-4) for name in want)
