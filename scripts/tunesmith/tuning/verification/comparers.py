"""The workers that run checks on the device, and when they may."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from tunesmith.digests import canonical_json
from tunesmith.logs import logger
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Program
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.verification.comparing import Comparer
from tunesmith.tuning.verification.rules import Size
from tunesmith.workers.worker import Worker, WorkerLost

_MOST_WORKERS, _CORES_FOR_EACH, _MEMORY_FOR_EACH = 4, 4, 1 << 31
_TURNS_IN_A_LIFE = 500  # drivers leak with every program, and kept buffers can hide that


class Comparers:
    """A check is mostly the host's work, so several workers make the device's turn a short one."""

    def __init__(self, workers: DeviceWorkers) -> None:
        self._workers, limits = workers, workers.slot.device.limits
        room = limits.global_memory // _MEMORY_FOR_EACH if limits else 1
        count = max(min(_MOST_WORKERS, workers.cores // _CORES_FOR_EACH, room), 1)
        self._all = [Worker(workers.server, Comparer, workers.slot) for _ in range(count)]
        self._turn, self._turns, self._seconds = asyncio.Lock(), 0, 0.0
        self.corner_seconds: dict[tuple[str, str], float] = {}  # baselines', by version and size
        self.measuring_corners = asyncio.Lock()
        self._used: set[Worker[Comparer]] = set()

    async def free_buffers(self) -> None:
        """Idle workers wait in their server for the next job."""
        async with self._turn:
            for worker in self._used:
                with suppress(WorkerLost):
                    await worker.call(Comparer.free_buffers)
            self._used.clear()

    def close(self) -> None:
        logger.info("checks had the device for %.1f s", self._seconds)
        for worker in self._all:
            worker.release()
            worker.stop()

    def worker_for(self, size: Size) -> Worker[Comparer]:
        """Always the same, since it keeps the inputs and the baseline's answers."""
        return self._all[zlib.crc32(canonical_json(size).encode()) % len(self._all)]

    @asynccontextmanager
    async def borrow(
        self, problem: Problem, programs: Sequence[Program] = (), for_timing: bool = False
    ) -> AsyncIterator[Worker[Comparer]]:
        async with self.turn(problem, programs, self._all[:1], for_timing):
            yield self._all[0]

    @asynccontextmanager
    async def turn(
        self,
        problem: Problem,
        programs: Sequence[Program],
        workers: Sequence[Worker[Comparer]],
        for_timing: bool = False,
    ) -> AsyncIterator[None]:
        """They may run beside compilers, and never beside a timed launch."""
        exclusion = self._workers.cpu_exclusion
        seconds = self._workers.compile_pool.build_seconds(problem)

        async def load(worker: Worker[Comparer]) -> None:
            if worker.is_bloated() or self._turns % _TURNS_IN_A_LIFE == 0:
                worker.stop()
            with suppress(WorkerLost):  # its launch will show the same
                await worker.call(Comparer.load, programs, seconds)

        async with self._turn:
            self._used.update(workers)
            self._turns += 1
            async with exclusion.compiling():
                await asyncio.gather(*map(load, workers))
            is_shared = exclusion.alternate and not for_timing
            async with exclusion.compiling() if is_shared else exclusion.measuring():
                start = time.monotonic()
                yield
                self._seconds += time.monotonic() - start
