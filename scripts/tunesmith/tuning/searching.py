"""Spend one case's budget: propose, compile and measure in several lanes at once."""

import asyncio
import math
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from itertools import chain

from tunesmith.digests import canonical_json
from tunesmith.expressions import ExpressionError
from tunesmith.logs import logger
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Launching, Searched
from tunesmith.tuning.cases import Case
from tunesmith.tuning.choosing import as_twin_of
from tunesmith.tuning.compiling import Built
from tunesmith.tuning.device_workers import DeviceWorkers
from tunesmith.tuning.launch_keys import LaunchKeys
from tunesmith.tuning.programs import Candidate, Parameters
from tunesmith.tuning.proposing import Proposer
from tunesmith.tuning.running.services import Measurer

_GUIDED_SPARE_LANES = 4
_OBSERVED_PER_PENDING = 3  # a model that proposes far ahead of its results chooses badly
_FOR_GOOD = 1e300  # seconds that no budget reaches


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
        self._compilers = asyncio.Semaphore(self._pool.size + 1)
        self._proposing = asyncio.Lock()
        self._prepared = asyncio.Event()
        self._news = asyncio.Event()  # a result has come, or a lane has ended
        self._building: set[asyncio.Timeout] = set()
        self._launch_keys = LaunchKeys(case.problem, case.size)
        self._launched: dict[Hashable, tuple[str, Outcome]] = {}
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
            lane.add_done_callback(lambda _: self._news.set())
        try:
            baseline = await building
            await self._workers.prepare(case, baseline)
            self._last_trial_at = time.monotonic()
            self._end_at(self._last_trial_at + case.seconds_left)
            if self._baseline_is_new:
                async with self._workers.cpu_exclusion.measuring():
                    await self._measure(case.baseline, baseline)
            self._prepared.set()
            logger.info("%s: the baseline is measured", case)
            await asyncio.gather(*lanes)
        finally:
            for lane in lanes:
                lane.cancel()
        if last := self._proposer.closing():
            await self._close_with(last)
        if self._has_stalled:
            case.record(Searched(case.size_key, case.stall_key, _FOR_GOOD))
        elif case.evaluations_left > 0:
            complete = self._is_exhausted and time.monotonic() < self._end
            seconds = _FOR_GOOD if complete else case.settings.seconds
            case.record(Searched(case.size_key, case.search_key, seconds))

    async def _close_with(self, last: list[Parameters]) -> None:
        size = min(self._pool.most_copies(self._case.problem), -(-len(last) // self._pool.size))
        batches = (last[start : start + size] for start in range(0, len(last), size))
        builds = await asyncio.gather(*(self._pool.build(self._case, each) for each in batches))
        async with self._workers.cpu_exclusion.measuring():
            for parameters, built in zip(last, chain(*builds), strict=True):
                await self._measure(parameters, built)

    def _end_at(self, moment: float) -> None:
        self._end = moment
        for timeout in self._building:
            if not timeout.expired():
                timeout.reschedule(self._building_ends())

    def _building_ends(self) -> float | None:
        """A CPU device must wait for its builds anyway, so it might as well use them."""
        if self._on_cpu or math.isinf(self._end):
            return None
        return asyncio.get_running_loop().time() + self._end - time.monotonic()

    async def _lane(self) -> None:
        while True:
            await asyncio.sleep(
                0
            )  # twins wait for no worker, and would keep the loop to themselves
            async with self._compilers:  # so a batch is chosen as late as it can be
                start = time.monotonic()
                batch = await self._next_batch()
                built = await self._build_in_time(batch) if batch else None
            if not built:
                return
            await self._prepared.wait()
            async with self._workers.cpu_exclusion.measuring():
                for parameters, each in zip(batch, built, strict=True):
                    if time.monotonic() > self._end and (each is not built[0] or not self._on_cpu):
                        return
                    await self._measure(parameters, each)
            each_took = (time.monotonic() - start) / len(batch)
            self._seconds_each += (each_took - self._seconds_each) / 3

    async def _build_in_time(self, batch: list[Parameters]) -> list[Built] | None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._building_ends()) as timeout:
                self._building.add(timeout)
                try:
                    return await self._pool.build(self._case, batch)
                finally:
                    self._building.remove(timeout)
        self._end = min(self._end, time.monotonic())  # the loop's timer may be a little early
        return None

    async def _next_batch(self) -> list[Parameters]:
        async with self._proposing:
            while not self._is_ending():
                self._news.clear()
                if batch := await self._proposer.propose(self._batch_size()):
                    self._unclaimed -= len(batch)
                    self._proposed += len(batch)
                    self._pending += len(batch)
                    return batch
                if self._proposer.is_guided and (self._pending or self._news.is_set()):
                    await self._news.wait()
                else:
                    self._is_exhausted = True
            return []

    def _is_ending(self) -> bool:
        return self._is_exhausted or self._unclaimed <= 0 or time.monotonic() >= self._end

    def _batch_size(self) -> int:
        """Large batches build faster. Small ones learn sooner, and end together."""
        observed, compilers = len(self._case.history.trials), self._pool.size
        is_guided = self._proposer.is_guided
        sizes = [
            self._pool.most_copies(self._case.problem),
            observed / (_OBSERVED_PER_PENDING * self._lanes) if is_guided else math.inf,
            1 + self._proposed / compilers,  # a small space may end at any moment
            self._unclaimed / (compilers if self._on_cpu else 1.5 * compilers),
            (self._end - time.monotonic()) / (2 * self._seconds_each or 1e-9),
        ]
        return max(1, int(min(sizes)))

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
        if self._proposer.patience_spent >= 1 and now < self._end:
            self._has_stalled = True
            self._end_at(now)
        self._best_ms = min(self._best_ms, outcome.time_ms or math.inf)
        self._pending -= 1
        self._news.set()
        self._after_trial(self._best_ms, self._is_ending())

    async def _launch(self, key: str, candidate: Candidate) -> Outcome:
        """Only once for configurations that have the same code and the same launch."""
        case = self._case
        if case.history.kills_the_job(key) and key != case.baseline_key:
            return Outcome("crash", detail="the whole job died each time that it was launched")
        try:
            alike: Hashable = candidate.code, self._launch_keys.of(candidate.parameters)
        except ExpressionError as error:
            return Outcome("launch_error", detail=str(error))
        if alike in self._launched:
            return as_twin_of(*self._launched[alike])
        case.journal.append(Launching(case.size_key, key))
        outcome = await self._workers.measurer.run(Measurer.measure, candidate, self._best_ms)
        self._launched[alike] = key, outcome
        return outcome
