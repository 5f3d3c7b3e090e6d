"""Spend one case's budget. Several lanes propose and compile, and one loop measures."""

import asyncio
import heapq
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from tunesmith.digests import canonical_json
from tunesmith.expressions import ExpressionError
from tunesmith.logs import logger
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Launching, Searched
from tunesmith.tuning.building.compiling import Built
from tunesmith.tuning.building.programs import Candidate, Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.proposing import Proposer
from tunesmith.tuning.deciding.twins import Twins
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.services import Measurer

_GUIDED_SPARE_LANES = 4
# A model that proposes far ahead of its results chooses badly. On a GPU, a short search had also
# better build each trial alone: its final would have to wait for the leaders to be built again.
_OBSERVED_PER_PENDING_ON_CPU, _OBSERVED_PER_PENDING = 3, 5
_CPU_OVERTIME = 0.25  # of the budget. A CPU device must wait for its builds, so it uses them
_STRAGGLER_SECONDS, _STRAGGLER_SLOWDOWN = 2.0, 5  # the least wait, and times a usual trial's
_TRIALS_PER_STRAGGLER = 10
_EXPLORING_TRIALS, _LARGE_SPACE = 48, 10_000
_FOR_GOOD = 1e300  # seconds that no budget reaches


class _Ready(NamedTuple):
    """A configuration that is built. The earliest proposal is measured first."""

    number: int
    parameters: Parameters
    built: Built
    measured: asyncio.Event


class Searching:
    def __init__(
        self,
        case: Case,
        workers: DeviceWorkers,
        proposer: Proposer,
        after_trial: Callable[[float, bool], None],
    ) -> None:
        """`after_trial` is told the best time so far, and whether the end is near."""
        self._case, self._workers, self._proposer = case, workers, proposer
        self._pool, self._on_cpu = workers.compile_pool, workers.cpu_exclusion.alternate
        self._after_trial = after_trial
        # Spare lanes keep every compiler busy while other lanes wait for the device.
        spare = _GUIDED_SPARE_LANES if proposer.is_guided else 3 * self._pool.size
        self._lanes = self._pool.size + (0 if self._on_cpu else spare)
        self._fewest = max(proposer.fewest_trials, self._on_cpu)  # whatever the clock says
        self._compilers = asyncio.Semaphore(self._pool.size + 1)
        self._proposing = asyncio.Lock()
        self._ready: list[_Ready] = []  # a heap
        self._build_arrived, self._result_arrived = asyncio.Event(), asyncio.Event()
        self._twins = Twins(case.problem, case.size)
        self._best_ms = min(filter(None, (t.time_ms for t in case.trials())), default=math.inf)
        self._baseline_is_new = case.baseline_key not in case.history.trials
        self._unclaimed = case.evaluations_left - self._baseline_is_new
        self._proposed, self._pending, self._seconds_each = 0, int(self._baseline_is_new), 0.0
        self._end = self._last_trial_at = math.inf
        self._has_stalled = self._is_exhausted = False

    async def run(self) -> None:
        """Compiling starts at once. The clock starts when the baseline is known to be good."""
        case = self._case
        building = self._pool.build_alone(case, case.baseline)
        if self._on_cpu and isinstance(failed := await building, Outcome):
            raise failed.as_baseline_fault()
        lanes = [asyncio.create_task(self._lane()) for _ in range(self._lanes)]
        for lane in lanes:
            lane.add_done_callback(lambda _: self._build_arrived.set())
        try:
            await self._measure_baseline(await building)
            await self._measure_builds(lanes)
        finally:
            for lane in lanes:
                lane.cancel()
        if last := self._proposer.closing():
            await self._close_with(last)
        await self._try_replacements()
        if self._has_stalled:
            case.record(Searched(case.size_key, case.stall_key, _FOR_GOOD))
        elif case.evaluations_left > 0:
            is_complete = self._is_exhausted and not self._pending
            seconds = _FOR_GOOD if is_complete else case.settings.seconds
            case.record(Searched(case.size_key, case.search_key, seconds))

    async def _lane(self) -> None:
        while True:
            async with self._compilers:  # so a batch is chosen as late as it can be
                start = time.monotonic()
                if not (batch := await self._next_batch()):
                    return
                first = self._proposed - len(batch)
                builds = await self._pool.build(self._case, batch, self._is_exploring())
            for number, pair in enumerate(zip(batch, builds, strict=True), first):
                heapq.heappush(self._ready, last := _Ready(number, *pair, asyncio.Event()))
            self._build_arrived.set()
            await last.measured.wait()
            each_took = (time.monotonic() - start) / len(batch)
            self._seconds_each += (each_took - self._seconds_each) / 3

    async def _next_batch(self) -> list[Parameters]:
        async with self._proposing:
            while not self._is_ending():
                self._result_arrived.clear()
                if batch := await self._proposer.propose(self._batch_size()):
                    self._unclaimed -= len(batch)
                    self._proposed += len(batch)
                    self._pending += len(batch)
                    return batch
                if self._proposer.is_guided and (self._pending or self._result_arrived.is_set()):
                    await self._result_arrived.wait()
                else:
                    self._is_exhausted = True
            return []

    def _is_exploring(self) -> bool:
        """A model's first trials in a large space seldom reach the final."""
        is_early = (
            len(self._case.history.trials) + self._pending <= _EXPLORING_TRIALS < self._unclaimed
        )
        is_large = math.prod(map(len, self._case.space.values)) >= _LARGE_SPACE
        return self._proposer.uses_model and is_early and is_large

    def _is_ending(self) -> bool:
        """Then nothing more is proposed."""
        has_enough = len(self._case.history.trials) + self._pending > self._fewest
        is_late = time.monotonic() >= self._end and has_enough
        return is_late or self._has_stalled or self._is_exhausted or self._unclaimed <= 0

    def _seconds_to_measure(self) -> float:
        if self._has_stalled:
            return 0
        if len(self._case.history.trials) <= self._fewest:
            return math.inf
        overtime = _CPU_OVERTIME * self._case.settings.seconds * self._on_cpu
        return min(self._end + overtime, self._end_for_stragglers()) - time.monotonic()

    def _end_for_stragglers(self) -> float:
        """With compilers idle and nothing to propose, a few very slow builds are left untried."""
        few = min(len(self._case.history.trials) // _TRIALS_PER_STRAGGLER, self._pool.size - 1)
        if (
            self._on_cpu
            or self._ready
            or not (self._proposer.uses_model and 0 < self._pending <= few)
        ):
            return math.inf
        patience = max(_STRAGGLER_SECONDS, _STRAGGLER_SLOWDOWN * self._seconds_each)
        return self._last_trial_at + patience

    def _batch_size(self) -> int:
        """Large batches build faster. Small ones learn sooner, and end together."""
        observed, compilers = len(self._case.history.trials), self._pool.size
        ratio = _OBSERVED_PER_PENDING_ON_CPU if self._on_cpu else _OBSERVED_PER_PENDING
        sizes = [
            self._pool.most_copies(self._case.problem),
            observed / (ratio * self._lanes) if self._proposer.is_guided else math.inf,
            1 + self._proposed / compilers,  # a small space may end at any moment
            self._unclaimed / (compilers if self._on_cpu else 1.5 * compilers),
            (self._end - time.monotonic()) / (2 * self._seconds_each or 1e-9),
        ]
        return max(1, int(min(sizes)))

    async def _measure_baseline(self, baseline: Built) -> None:
        case = self._case
        await self._workers.prepare(case, baseline)
        self._last_trial_at = time.monotonic()
        self._end = self._last_trial_at + case.seconds_left
        if self._baseline_is_new:
            async with self._workers.cpu_exclusion.measuring():
                await self._measure(case.baseline, baseline)
        logger.info("%s: the baseline is measured", case)

    async def _measure_builds(self, lanes: Sequence[asyncio.Task[None]]) -> None:
        while (seconds := self._seconds_to_measure()) > 0:
            self._build_arrived.clear()
            ended = [lane.result() for lane in lanes if lane.done()]  # raises a lane's error
            if len(ended) == len(lanes):
                return
            if not self._ready:
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if math.isinf(seconds) else seconds):
                        await self._build_arrived.wait()
                continue
            async with self._workers.cpu_exclusion.measuring():
                # A GPU's lock is free between trials, for checks that are waiting for it.
                for _ in range(len(self._ready) if self._on_cpu else 1):
                    ready = heapq.heappop(self._ready)
                    await self._measure(ready.parameters, ready.built)
                    ready.measured.set()
                    if self._seconds_to_measure() <= 0:
                        return

    async def _close_with(self, last: list[Parameters]) -> None:
        size = min(self._pool.most_copies(self._case.problem), -(-len(last) // self._pool.size))
        batches = (last[start : start + size] for start in range(0, len(last), size))
        builds = await asyncio.gather(*(self._pool.build(self._case, each) for each in batches))
        self._pending += len(last)
        async with self._workers.cpu_exclusion.measuring():
            for parameters, built in zip(last, chain(*builds), strict=True):
                await self._measure(parameters, built)

    async def _try_replacements(self) -> None:
        """Each is built alone, since it has names of its own that a shared program would mix up."""
        untried = self._case.untried_replacements()
        builds = await asyncio.gather(*(self._pool.build_alone(self._case, it) for it in untried))
        self._pending += len(untried)
        for parameters, built in zip(untried, builds, strict=True):
            async with self._workers.cpu_exclusion.measuring():
                await self._measure(parameters, built)

    async def _measure(self, parameters: Parameters, built: Built) -> None:
        case, key = self._case, canonical_json(parameters)
        outcome = built if isinstance(built, Outcome) else await self._launch(key, built)
        if key == case.baseline_key and outcome.status != "ok":
            raise outcome.as_baseline_fault()
        now = time.monotonic()
        trial = case.trial(parameters, outcome, now - self._last_trial_at)
        case.record(trial)
        self._last_trial_at = now
        self._proposer.observe(trial)
        self._has_stalled |= self._proposer.patience_spent >= 1
        self._best_ms = min(self._best_ms, outcome.time_ms or math.inf)
        self._pending -= 1
        self._result_arrived.set()
        self._after_trial(self._best_ms, self._is_ending())

    async def _launch(self, key: str, candidate: Candidate) -> Outcome:
        case = self._case
        if case.history.kills_the_job(key) and key != case.baseline_key:
            return Outcome("crash", detail="the whole job died each time that it was launched")
        try:
            if known := self._twins.outcome_of(candidate):
                return known
        except ExpressionError as error:
            return Outcome("launch_error", detail=str(error))
        case.journal.append(Launching(case.size_key, key))
        outcome = await self._workers.measurer.run(Measurer.measure, candidate, self._best_ms)
        self._twins.add(candidate, outcome)
        return outcome
