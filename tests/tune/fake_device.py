"""A device whose times a test dictates, and a search and a final on it, in this process."""

import asyncio
import time
from collections import Counter
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from tunesmith.devices.identity import Device, Limits
from tunesmith.devices.slots import Slot
from tunesmith.opencl.interface import DriverError
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.specs.signature import Parameter, Signature, ValueType
from tunesmith.specs.spec import Spec
from tunesmith.tuning.building.compiling import CompilePool
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.deciding.finals import hold_final
from tunesmith.tuning.deciding.proposing import Proposer
from tunesmith.tuning.deciding.searching import Searching
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.processes.measuring import MeasuringWorker
from tunesmith.tuning.running.services import Measurer, ProgramBuilder
from tunesmith.workers.pool import WorkerPool

LIMITS = Limits(
    work_group_size=256,
    work_item_sizes=(256, 256, 256),
    local_memory=1 << 15,
    allocation=1 << 28,
    global_memory=1 << 30,
    compute_units=1,
    images=False,
    extensions=(),
)
DEVICE = Device(type="cpu", vendor="Fake", architecture="", name="fake", limits=LIMITS)
SLOT = Slot(device=DEVICE, position=0, hardware="fake")
INT = ValueType(spelling="int", size=4, scalar="int")
SIGNATURE = Signature(
    parameters=(
        Parameter(name="out", kind="global", type=INT, writable=True),
        Parameter(name="mode", kind="value", type=INT),
    )
)


class FakeBuffer:
    def __init__(self, contents):
        self.contents = contents

    def write(self, contents, offset=0):
        self.contents[offset : offset + contents.size] = contents

    def read(self, into, offset=0):
        into[:] = self.contents[offset : offset + into.size]

    def copy_from(self, source):
        self.write(source.contents)

    def fill(self, pattern):
        self.contents.reshape(-1, pattern.size)[:] = pattern

    def region(self, offset, size):
        return FakeBuffer(self.contents[offset : offset + size])

    def mapped(self):
        return nullcontext(self.contents)


class FakeEvent:
    def __init__(self, nanoseconds):
        self.start = time.perf_counter_ns()
        self.end = self.start + nanoseconds

    def has_started(self):
        return True

    def wait(self):
        while time.perf_counter_ns() < self.end:
            pass

    def interval_ns(self):
        return self.start, self.end


class FakeKernel:
    def __init__(self, queue):
        self.queue, self.arguments = queue, {}

    def set_argument(self, index, argument):
        self.arguments[index] = argument

    def local_memory(self):
        return 0

    def launch(self, grid, group=None, offset=None):
        if group and grid[0] % group[0]:
            raise DriverError("INVALID_WORK_GROUP_SIZE")
        if len(self.arguments) == 1:  # the one-line kernel that proves a device
            self.arguments[0].contents.view(np.int32)[:] = range(grid[0])
            return FakeEvent(0)
        mode = int(self.arguments[1].view(np.int32)[0])
        self.queue.launches[mode] += 1
        microseconds = self.queue.script(mode, self.queue.rounds[mode])
        self.arguments[0].contents.view(np.int32)[:] = 1000 + (microseconds is None)
        return FakeEvent(round(1000 * (microseconds or 1)))


class FakeQueue:
    """`script(mode, round)` gives a launch's microseconds, or None for a wrong result.

    The round is 0 in the search, and counts each mode's turns in finals.
    """

    device = DEVICE

    def __init__(self, script):
        self.script, self.builds = script, []
        self.launches, self.rounds = Counter(), Counter()

    def build(self, source, options="", binary=None):
        self.builds += [] if binary else [options]
        self.built = binary or (source + options).encode()
        return self

    def binary(self):
        return self.built

    def kernel(self, name):
        return FakeKernel(self)

    def buffer(self, size, placed_in=None):
        return FakeBuffer(np.zeros(size, np.uint8) if placed_in is None else placed_in)

    def flush(self):
        pass

    finish = flush


class LocalWorker:
    def __init__(self, service):
        self.service = service

    async def call(self, function, *arguments):
        if function is Measurer.check_and_time:
            self.service.queue.rounds[arguments[0].parameters["MODE"]] += 1
        return function(self.service, *arguments)

    async def open(self):
        pass

    def note_size(self):
        pass

    def is_bloated(self):
        return False

    release = stop = note_size


def case_of(journals, modes, code="", tune=None, **spec):
    parameters = {"MODE": range(modes)} | spec.pop("parameters", {})
    usual = {"kernel": "k", "parameters": parameters, "sizes": [{"n": 10}], "global": "n"}
    usual |= {"baseline": {name: values[0] for name, values in parameters.items()}}
    usual |= {"arguments": {"out": {"count": "n"}, "mode": {"value": "MODE"}}}
    kernel = {"id": "k", "name": "k", "origin": "", "code": code, "signatures": {"k": SIGNATURE}}
    problem = Problem(**kernel, spec=Spec.model_validate(usual | spec))
    settings = TuneSettings(seconds=1e5, **(tune or {"strategy": "exhaustive"}))
    return cases_of(problem, settings, DEVICE, journals)[0]


def tune(case, script, contention=None):
    """Returns the device, which has counted what it did."""
    queue = FakeQueue(script)

    async def search_and_settle():
        exclusion, builders = CpuExclusion(alternate=True), WorkerPool(None, 0, None)
        with patch("tunesmith.tuning.running.services._open_queue", lambda _: queue):
            builders.workers.append(LocalWorker(ProgramBuilder(SLOT)))
        with patch("tunesmith.tuning.running.services.Contention", lambda: contention):
            measurer = MeasuringWorker(LocalWorker(Measurer(SLOT, lambda _: queue)))
        pool = CompilePool(builders, exclusion, rehearses=False)
        workers = DeviceWorkers(None, SLOT, 1, pool, measurer, exclusion)
        if case.needs_search:
            await Searching(case, workers, Proposer(case, []), lambda *_: None).run()
        else:
            await workers.prepare(case, await pool.build_alone(case, case.baseline))
        while not case.final():
            await hold_final(case, workers)

    try:
        asyncio.run(search_and_settle())
    finally:
        case.journal.close()
    return queue
