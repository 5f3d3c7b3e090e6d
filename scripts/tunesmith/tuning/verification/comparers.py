"""The workers that run checks on the device, and when they may."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Program
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.verification.comparing import Comparer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost


class Comparers:
    def __init__(self, workers: DeviceWorkers) -> None:
        self._workers = workers
        # A single one, since it keeps the baseline's answers. Compilers are busy with the search.
        self._pool = WorkerPool(workers.server, 1, Comparer, workers.slot)

    def close(self) -> None:
        self._pool.release()

    @asynccontextmanager
    async def borrow(
        self, problem: Problem, programs: Sequence[Program] = (), for_timing: bool = False
    ) -> AsyncIterator[Worker[Comparer]]:
        """It may run beside compilers, and never beside a timed launch."""
        exclusion = self._workers.cpu_exclusion
        async with self._pool.borrow() as worker:
            async with exclusion.compiling():
                seconds = self._workers.compile_pool.build_seconds(problem)
                with suppress(WorkerLost):  # its launch will show the same
                    await worker.call(Comparer.load, programs, seconds)
            is_shared = exclusion.alternate and not for_timing
            async with exclusion.compiling() if is_shared else exclusion.measuring():
                yield worker
