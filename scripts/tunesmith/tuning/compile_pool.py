"""The compiling workers, which live for a whole job."""

import asyncio
import time
from collections import Counter
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache

from tunesmith.devices.slots import Slot
from tunesmith.digests import canonical_json
from tunesmith.logs import logger
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.outcomes import Failure, Outcome
from tunesmith.specs.problem import Problem
from tunesmith.tuning.cases import Case, Parameters
from tunesmith.tuning.cpu_exclusion import CpuExclusion
from tunesmith.tuning.programs import Candidate, Program, can_combine, combine
from tunesmith.tuning.running.services import Compiler
from tunesmith.workers.worker import Worker, WorkerLost

Built = Candidate | Outcome  # an outcome where the build failed
Result = TypeVar("Result")

_FIRST_BUILD_SECONDS = 180.0
_LEAST_BUILD_SECONDS = 10.0
_BUILD_SLOWDOWN_LIMIT = 15  # times the baseline's
_MOST_COPIES = 8
_OPENING_AT_ONCE = 6  # a GPU's driver takes turns among them, and all would be ready last
_CACHE_BYTES = 1 << 27


class Pool:
    def __init__(self, slot: Slot, scratch: Path, size: int, turns: CpuExclusion) -> None:
        self.size, self._turns = size, turns
        self.rehearses = compiles_at_launch(slot.device)
        self._workers = [Worker(Compiler, slot, scratch) for _ in range(size)]
        self._idle: asyncio.Queue[Worker[Compiler]] = asyncio.Queue()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._built: LRUCache[tuple[str, str], Built] = LRUCache(_CACHE_BYTES, _footprint)
        self._alone: LRUCache[tuple[str, ...], asyncio.Task[list[Built]]] = LRUCache(4 * size + 16)
        self._baseline_seconds: dict[str, float] = {}
        self._building_seconds = 0.0
        self._builds: Counter[str] = Counter()
        self._spoiled: Counter[str] = Counter()  # combined programs that had to be split
        openings = asyncio.Semaphore(_OPENING_AT_ONCE)
        for worker in self._workers:
            self._in_background(self._enlist(worker, openings))

    def stop(self) -> None:
        logger.info(
            "%d workers built %d configurations in %.1f s of their time; %d programs were split",
            *(self.size, self._builds.total(), self._building_seconds, self._spoiled.total()),
        )
        for task in self._tasks:
            task.cancel()
        for worker in self._workers:
            worker.stop()

    def build_seconds(self, problem: Problem) -> float:
        """The deadline for one configuration's build."""
        baseline = self._baseline_seconds.get(problem.version)
        if baseline is None:
            return _FIRST_BUILD_SECONDS
        return max(_LEAST_BUILD_SECONDS, _BUILD_SLOWDOWN_LIMIT * baseline)

    def most_copies(self, problem: Problem) -> int:
        """Fewer where builds fail often, since one failure spoils its whole program."""
        builds, spoiled = self._builds[problem.version], self._spoiled[problem.version]
        return min(_MOST_COPIES, max(1, builds // (1 + 8 * spoiled)))

    def build_alone(self, case: Case, parameters: Parameters) -> asyncio.Task[list[Built]]:
        """As it will ship. This may be asked ahead of need, and asking again costs nothing."""
        key = (case.problem.version, case.size_key, canonical_json(parameters))
        if key not in self._alone:
            self._alone[key] = self._in_background(self.build(case, [parameters], alone=True))
        return self._alone[key]

    async def build(
        self, case: Case, batch: Sequence[Parameters], alone: bool = False
    ) -> list[Built]:
        """If the caller gives up, a build that has begun still ends, and the worker survives."""
        known = [self._known(case.problem, parameters, alone) for parameters in batch]
        if all(known) and not self.rehearses:
            return list(filter(None, known))
        worker = await self._idle.get()
        return await asyncio.shield(self._in_background(self._work(worker, case, batch, alone)))

    def _in_background(self, work: Coroutine[None, None, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _enlist(self, worker: Worker[Compiler], openings: asyncio.Semaphore) -> None:
        try:
            async with openings:
                await worker.open()
        except Exception:
            worker.stop()  # its first build tries again, and reports the cause
        self._idle.put_nowait(worker)

    async def _work(
        self, worker: Worker[Compiler], case: Case, batch: Sequence[Parameters], alone: bool
    ) -> list[Built]:
        problem = case.problem
        try:
            async with self._turns.compiling():
                found = {}
                for parameters in batch:
                    if known := self._known(problem, parameters, alone):
                        found[problem.build_options(parameters)] = known
                fresh = {problem.build_options(each): each for each in batch}
                fresh = {options: each for options, each in fresh.items() if options not in found}
                together = not alone and len(fresh) > 1 and can_combine(problem)
                for copies in [fresh] if together else [{k: v} for k, v in fresh.items()]:
                    found |= await self._compile(worker, problem, copies)
                built = [_for(each, found[problem.build_options(each)]) for each in batch]
                if self.rehearses:
                    await self._rehearse(worker, case, built)
                return built
        finally:
            if worker.is_bloated():
                worker.stop()
            self._idle.put_nowait(worker)

    async def _compile(
        self, worker: Worker[Compiler], problem: Problem, copies: dict[str, Parameters]
    ) -> dict[str, Built]:
        program, suffixes = combine(problem, [*copies.values()])
        seconds = self.build_seconds(problem) * (1 + (len(copies) - 1) / 4)
        result = await self._attempt(worker, problem, program, seconds)
        found: dict[str, Built] = {}
        if isinstance(result, Outcome) and len(copies) > 1:
            self._spoiled[problem.version] += 1
            for options, parameters in copies.items():
                found |= await self._compile(worker, problem, {options: parameters})
            return found
        self._builds[problem.version] += len(copies)
        for (options, parameters), suffix in zip(copies.items(), suffixes, strict=True):
            found[options] = (
                result if isinstance(result, Outcome) else Candidate(parameters, result, suffix)
            )
            with suppress(ValueError):  # larger than the whole cache
                self._built[problem.version, options] = found[options]
        return found

    async def _attempt(
        self, worker: Worker[Compiler], problem: Problem, program: Program, seconds: float
    ) -> Program | Outcome:
        for last_chance in (False, True):
            await worker.open()
            start = time.monotonic()
            try:
                built = await worker.call(Compiler.build, program, seconds)
            except Failure as failure:
                return failure.outcome
            except WorkerLost as lost:
                if lost.killed_from_outside and not last_chance:
                    continue
                await worker.open()  # raises if the device is gone, which is not the build's fault
                return Outcome(lost.status, detail=f"the build: {lost}")
            self._baseline_seconds.setdefault(problem.version, time.monotonic() - start)
            self._building_seconds += time.monotonic() - start
            break
        return built

    async def _rehearse(self, worker: Worker[Compiler], case: Case, built: list[Built]) -> None:
        candidates = [each for each in built if isinstance(each, Candidate)]
        seconds = self.build_seconds(case.problem)
        with suppress(WorkerLost):  # the measuring worker finds out who did it
            await worker.call(Compiler.rehearse, case.problem, case.size, candidates, seconds)

    def _known(self, problem: Problem, parameters: Parameters, alone: bool) -> Built | None:
        found = self._built.get((problem.version, problem.build_options(parameters)))
        if not found or (alone and isinstance(found, Candidate) and found.suffix):
            return None
        return _for(parameters, found)


def _for(parameters: Parameters, built: Built) -> Built:
    """Configurations that differ only in how they are launched share one build."""
    return built if isinstance(built, Outcome) else replace(built, parameters=parameters)


def _footprint(built: Built) -> int:
    if isinstance(built, Outcome):
        return 1000 + len(built.detail)
    return 1000 + len(built.program.source) + len(built.program.binary or b"")
