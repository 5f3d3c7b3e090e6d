"""Build configurations in a pool of workers, and each distinct code only once."""

import asyncio
import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from cachetools import LRUCache

from tunesmith.digests import canonical_json
from tunesmith.logs import logger
from tunesmith.outcomes import Failure, Outcome
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.own_texts import OwnTexts
from tunesmith.tuning.building.programs import (
    BuildOrder,
    Candidate,
    Parameters,
    Program,
    can_combine,
    combine,
    order_for,
    with_static_helpers,
)
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.running.services import ProgramBuilder
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost

Built = Candidate | Outcome  # an outcome where the build failed
Result = TypeVar("Result")

_FIRST_BUILD_SECONDS = 180.0
_LEAST_BUILD_SECONDS = 10.0
_BUILD_SLOWDOWN_LIMIT = 15  # times the first build of that kernel
_MOST_COPIES = 8
_CACHE_BYTES = 1 << 27


@dataclass(eq=False)
class _Job:
    """Orders that one worker builds together."""

    orders: list[BuildOrder]
    is_hasty: bool  # even a single one need not be built as it will ship
    task: asyncio.Task[dict[str, Built]] = field(init=False)
    waiters: int = 0


class CompilePool:
    def __init__(
        self, workers: WorkerPool[ProgramBuilder], cpu_exclusion: CpuExclusion, rehearses: bool
    ) -> None:
        self.workers, self.size, self.rehearses = workers, len(workers), rehearses
        self._cpu_exclusion = cpu_exclusion
        self._tasks: set[asyncio.Task[Any]] = set()
        # Both by `code`, and by `exact` for what is built alone.
        self._built: LRUCache[str, Built] = LRUCache(_CACHE_BYTES, _footprint)
        self._jobs: dict[str, _Job] = {}
        self._alone: LRUCache[tuple[str, ...], asyncio.Task[Built]] = LRUCache(4 * self.size + 16)
        self._own_texts = OwnTexts()
        self._own: LRUCache[Program, asyncio.Task[Program | Outcome]] = LRUCache(4 * self.size + 16)
        self._first_seconds: dict[str, float] = {}
        self._combines: dict[str, bool] = {}
        self._plain: set[str] = set()  # the versions that do not build with static helpers
        self._building_seconds = 0.0
        self._builds: Counter[str] = Counter()
        self._spoiled: Counter[str] = Counter()  # combined programs that had to be split

    def close(self) -> None:
        logger.info(
            "%d workers built %d configurations in %.1f s of their time; %d programs were split",
            *(self.size, self._builds.total(), self._building_seconds, self._spoiled.total()),
        )
        for task in self._tasks:
            task.cancel()
        self.workers.release()

    def build_seconds(self, problem: Problem) -> float:
        """The deadline for one configuration's build."""
        first = self._first_seconds.get(problem.version)
        if first is None:
            return _FIRST_BUILD_SECONDS
        return max(_LEAST_BUILD_SECONDS, _BUILD_SLOWDOWN_LIMIT * first)

    def most_copies(self, problem: Problem) -> int:
        """Fewer where builds fail often, since one failure spoils its whole program."""
        builds, spoiled = self._builds[problem.version], self._spoiled[problem.version]
        return min(_MOST_COPIES, max(1, builds // (1 + 8 * spoiled)))

    def build_alone(
        self, case: Case, parameters: Parameters, size: Mapping[str, int] | None = None
    ) -> asyncio.Future[Built]:
        """As it will ship. This may be asked ahead of need, and asking again costs nothing."""
        at = case.size if size is None else size

        async def build() -> Built:
            return (await self._build(case.problem, at, [parameters], alone=True))[0]

        key = (case.problem.version, canonical_json(at), canonical_json(parameters))
        if key not in self._alone:
            self._alone[key] = self._in_background(build())
            if parameters == case.baseline and size is None:
                self.build_own_texts(case.problem)
        return asyncio.shield(self._alone[key])

    def build_own_texts(self, problem: Problem) -> list[asyncio.Future[Program | Outcome]]:
        """The whole programs that a recorded kernel came from, each once for all its kernels."""

        async def build(program: Program) -> Program | Outcome:
            async with self.workers.borrow() as worker, self._cpu_exclusion.compiling():
                return await self._attempt(worker, problem, program, _FIRST_BUILD_SECONDS)

        programs = self._own_texts.of(problem.spec.recorded) if problem.spec.recorded else []
        for program in (each for each in programs if each not in self._own):
            self._own[program] = self._in_background(build(program))
        return [asyncio.shield(self._own[each]) for each in programs]

    async def build(
        self, case: Case, batch: Sequence[Parameters], hasty: bool = False
    ) -> list[Built]:
        """If the caller gives up, a build that has begun still ends, and the worker survives.

        A `hasty` build is quicker, but must be repeated if it reaches the final.
        """
        return await self._build(case.problem, case.size, batch, hasty=hasty)

    async def _build(
        self,
        problem: Problem,
        size: Mapping[str, int],
        batch: Sequence[Parameters],
        alone: bool = False,
        hasty: bool = False,
    ) -> list[Built]:
        orders = [order_for(problem, parameters, size) for parameters in batch]
        keys = [order.exact if alone else order.code for order in orders]
        found = {key: self._built[key] for key in keys if key in self._built}
        pairs = zip(keys, orders, strict=True)
        fresh = {key: order for key, order in pairs if key not in found and key not in self._jobs}
        if fresh:
            self._start(_Job([*fresh.values()], hasty), problem, size)
        jobs = {self._jobs[key] for key in keys if key not in found}
        for job in jobs:
            job.waiters += 1
        try:
            for job in jobs:
                found = await asyncio.shield(job.task) | found
        finally:
            for job in jobs:
                job.waiters -= 1
        built = [_for(parameters, found[key]) for parameters, key in zip(batch, keys, strict=True)]
        rehearsed = [order.parameters for order in fresh.values()]
        others = [c for c in built if isinstance(c, Candidate) and c.parameters not in rehearsed]
        if self.rehearses and others:
            await asyncio.shield(self._in_background(self._rehearse_apart(problem, size, others)))
        return built

    def _start(self, job: _Job, problem: Problem, size: Mapping[str, int]) -> None:
        keys = [order.code for order in job.orders]
        if len(keys) == 1 and not job.is_hasty:
            keys.append(job.orders[0].exact)
        keys = [key for key in keys if self._jobs.setdefault(key, job) is job]

        async def work() -> dict[str, Built]:
            try:
                async with self.workers.borrow() as worker, self._cpu_exclusion.compiling():
                    return await self._work(worker, problem, size, job) if job.waiters else {}
            finally:
                for key in keys:
                    del self._jobs[key]

        job.task = self._in_background(work())

    def _in_background(self, work: Coroutine[None, None, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _work(
        self, worker: Worker[ProgramBuilder], problem: Problem, size: Mapping[str, int], job: _Job
    ) -> dict[str, Built]:
        if problem.version not in self._combines:
            self._combines[problem.version] = can_combine(problem)
        programs = defaultdict(list)
        for order in job.orders:
            shared = order.compilation.other_options
            programs[shared if self._combines[problem.version] else order.code].append(order)
        found: dict[str, Built] = {}
        for orders in programs.values():
            found |= await self._compile(worker, problem, orders, job.is_hasty or len(orders) > 1)
        for key, built in found.items():
            with suppress(ValueError):  # larger than the whole cache
                self._built.setdefault(key, built)
        if self.rehearses:
            await self._rehearse(worker, problem, size, [found[each.code] for each in job.orders])
        return found

    async def _compile(
        self,
        worker: Worker[ProgramBuilder],
        problem: Problem,
        orders: list[BuildOrder],
        hasty: bool,
    ) -> dict[str, Built]:
        """A failure counts only if the configuration fails alone, and as it will ship."""
        copies = plain = [order.compilation for order in orders]
        is_on_cpu = self._cpu_exclusion.alternate  # whose compilers gain nothing from `static`
        if hasty and not (is_on_cpu or problem.version in self._plain):
            copies = [with_static_helpers(problem, each) for each in plain]
        program, suffixes = combine(problem, copies)
        is_exact = len(orders) == 1 and copies == plain
        seconds = self.build_seconds(problem) * (1 + (len(orders) - 1) / 4)
        result = await self._attempt(worker, problem, program, seconds)
        found: dict[str, Built] = {}
        if isinstance(result, Outcome) and not is_exact:
            self._spoiled[problem.version] += len(orders) > 1
            for order in orders:
                found |= await self._compile(worker, problem, [order], hasty=False)
            if copies != plain and not any(isinstance(each, Outcome) for each in found.values()):
                self._plain.add(problem.version)
            return found
        self._builds[problem.version] += len(orders)
        for order, suffix in zip(orders, suffixes, strict=True):
            built: Built
            if isinstance(result, Outcome):
                built = result
            else:
                own_binary = None if suffix else result.binary
                code = hashlib.sha256(own_binary).hexdigest() if own_binary else order.code
                built = Candidate(order.parameters, result, suffix, code)
            found |= dict.fromkeys([order.code, order.exact] if is_exact else [order.code], built)
        return found

    async def _attempt(
        self, worker: Worker[ProgramBuilder], problem: Problem, program: Program, seconds: float
    ) -> Program | Outcome:
        for last_chance in (False, True):
            await worker.open()
            start = time.monotonic()
            try:
                built = await worker.call(ProgramBuilder.build, program, seconds)
            except Failure as failure:
                return failure.outcome
            except WorkerLost as lost:
                if lost.killed_from_outside and not last_chance:
                    continue
                await worker.open()  # raises if the device is gone, which is not the build's fault
                return Outcome(lost.status, detail=f"the build: {lost}")
            self._first_seconds.setdefault(problem.version, time.monotonic() - start)
            self._building_seconds += time.monotonic() - start
            break
        return replace(built, source="") if built.binary else built  # it is sent at every launch

    async def _rehearse_apart(
        self, problem: Problem, size: Mapping[str, int], built: Sequence[Built]
    ) -> None:
        async with self.workers.borrow() as worker, self._cpu_exclusion.compiling():
            await self._rehearse(worker, problem, size, built)

    async def _rehearse(
        self,
        worker: Worker[ProgramBuilder],
        problem: Problem,
        size: Mapping[str, int],
        built: Sequence[Built],
    ) -> None:
        candidates = [each for each in built if isinstance(each, Candidate)]
        seconds = self.build_seconds(problem)
        with suppress(WorkerLost):  # the measuring worker finds out who did it
            await worker.call(ProgramBuilder.rehearse, problem, size, candidates, seconds)


def _for(parameters: Parameters, built: Built) -> Built:
    """Several configurations may share one build."""
    return built if isinstance(built, Outcome) else replace(built, parameters=parameters)


def _footprint(built: Built) -> int:
    if isinstance(built, Outcome):
        return 1000 + len(built.detail)
    return 1000 + len(built.program.source) + len(built.program.binary or b"")
