"""Spend one case's budget: propose, build and measure in several lanes at once."""

import asyncio
import json
import math
import time
from collections.abc import Callable
from itertools import islice

from tunesmith.digests import canonical_json
from tunesmith.outcomes import Outcome
from tunesmith.search import Hints, Search, create_search
from tunesmith.specs.space import Configuration
from tunesmith.storage.journal import Launching, Searched
from tunesmith.tuning.cases import Case, Parameters
from tunesmith.tuning.compile_pool import Built
from tunesmith.tuning.device_workers import DeviceWorkers
from tunesmith.tuning.progress import Progress
from tunesmith.tuning.running.services import Measurer

_GUIDED_SPARE_LANES = 4
_OBSERVED_PER_PENDING = 3  # a model that proposes far ahead of its results chooses badly


class Searching:
    def __init__(
        self, case: Case, rig: DeviceWorkers, hints: Callable[[], Hints], progress: Progress
    ) -> None:
        self._case, self._rig, self._hints, self._progress = case, rig, hints, progress
        self._guided = case.settings.strategy == "auto" and case.offered is None
        # Spare lanes keep every compiler busy while other lanes wait for the device.
        spare = _GUIDED_SPARE_LANES if self._guided else 3 * rig.pool.size
        self._lanes = rig.pool.size + (0 if rig.turns.alternate else spare)
        self._lanes_left = self._lanes
        self._compilers = asyncio.Semaphore(rig.pool.size + 1)
        self._offers = iter(case.untried_offers())
        self._search: Search | None = None
        self._proposing = asyncio.Lock()
        self._prepared = asyncio.Event()
        self._unobserved: list[tuple[Configuration, float | None]] = [
            (case.configuration(json.loads(key)), trial.time_ms)
            for key, trial in case.history.trials.items()
        ]
        self._best_ms = min(filter(None, (t.time_ms for t in case.trials())), default=math.inf)
        self._baseline_is_new = case.baseline_key not in case.history.trials
        self._unclaimed = case.evaluations_left - self._baseline_is_new
        self._proposed, self._seconds_each = 0, 0.0
        self._end = self._last_trial_at = math.inf
        self._exhausted = False

    async def run(self, baseline: Built) -> None:
        """Compiling starts at once. The clock starts when the baseline is known to be good."""
        case = self._case
        lanes = [asyncio.create_task(self._lane()) for _ in range(self._lanes)]
        try:
            await self._rig.prepare(case, baseline)
            self._last_trial_at = time.monotonic()
            self._end = self._last_trial_at + case.seconds_left
            if self._baseline_is_new:
                async with self._rig.turns.measuring():
                    await self._measure(case.baseline, baseline)
            self._prepared.set()
            await asyncio.gather(*lanes)
        finally:
            for lane in lanes:
                lane.cancel()
        if case.evaluations_left > 0:
            complete = self._exhausted and time.monotonic() < self._end
            seconds = 1e300 if complete else case.settings.seconds
            case.record(Searched(case.size_key, case.search_key, seconds))

    async def _lane(self) -> None:
        await self._search_in_batches()
        self._lanes_left -= 1
        idle_compilers = self._lanes_left < self._rig.pool.size and not self._rig.turns.alternate
        if idle_compilers and self._prepared.is_set():  # they start on the likely finalists
            for key in self._case.finalists():
                self._rig.pool.build_alone(self._case, json.loads(key))

    async def _search_in_batches(self) -> None:
        while True:
            async with self._compilers:  # so a batch is chosen as late as it can be
                start = time.monotonic()
                batch = await self._next_batch()
                built = await self._build_in_time(batch) if batch else None
            if not built:
                return
            await self._prepared.wait()
            async with self._rig.turns.measuring():
                for parameters, each in zip(batch, built, strict=True):
                    await self._measure(parameters, each)
                    if time.monotonic() > self._end:
                        return
            each_took = (time.monotonic() - start) / len(batch)
            self._seconds_each += (each_took - self._seconds_each) / 3

    async def _build_in_time(self, batch: list[Parameters]) -> list[Built] | None:
        # A CPU device must wait for its builds anyway, so it might as well use them.
        patient = self._rig.turns.alternate or math.isinf(self._end)
        try:
            async with asyncio.timeout(None if patient else self._end - time.monotonic()):
                return await self._rig.pool.build(self._case, batch)
        except TimeoutError:
            return None

    async def _next_batch(self) -> list[Parameters]:
        async with self._proposing:
            if self._exhausted or self._unclaimed <= 0 or time.monotonic() >= self._end:
                return []
            count = self._batch_size()
            if self._case.offered is not None:
                proposed = list(islice(self._offers, count))
            else:
                observations, self._unobserved = self._unobserved, []
                proposed = await asyncio.to_thread(self._propose, observations, count)
            self._exhausted = not proposed
            self._unclaimed -= len(proposed)
            self._proposed += len(proposed)
            return [self._case.parameters(configuration) for configuration in proposed]

    def _propose(
        self, observations: list[tuple[Configuration, float | None]], count: int
    ) -> list[Configuration]:
        case, settings = self._case, self._case.settings
        if not self._search:
            hints = self._hints() if settings.strategy == "auto" else ()
            self._search = create_search(settings.strategy, case.space, settings.seed, hints)
        for configuration, time_ms in observations:
            self._search.observe(configuration, time_ms)
        baseline = case.configuration(case.baseline)
        proposed = self._search.propose(count)
        # The baseline is measured apart, and its time may not have arrived yet.
        return [each for each in proposed if each != baseline] or (
            proposed and self._search.propose(count)
        )

    def _batch_size(self) -> int:
        """Large batches build faster. Small ones learn sooner, and end together."""
        observed, compilers = len(self._case.history.trials), self._rig.pool.size
        sizes = [
            self._rig.pool.most_copies(self._case.problem),
            observed / (_OBSERVED_PER_PENDING * self._lanes) if self._guided else math.inf,
            1 + self._proposed / compilers,  # a small space may end at any moment
            self._unclaimed / (compilers if self._rig.turns.alternate else 1.5 * compilers),
            (self._end - time.monotonic()) / (2 * self._seconds_each or 1e-9),
        ]
        return max(1, int(min(sizes)))

    async def _measure(self, parameters: Parameters, built: Built) -> None:
        case, key = self._case, canonical_json(parameters)
        if isinstance(built, Outcome):
            outcome = built
        elif case.history.kills_the_job(key) and key != case.baseline_key:
            outcome = Outcome("crash", detail="the whole job died each time that it was launched")
        else:
            case.journal.append(Launching(case.size_key, key))
            outcome = await self._rig.station.run(Measurer.measure, built, self._best_ms)
        if key == case.baseline_key and outcome.status != "ok":
            raise outcome.as_baseline_fault()
        now = time.monotonic()
        case.record(case.trial(parameters, outcome, now - self._last_trial_at))
        self._last_trial_at = now
        self._unobserved.append((case.configuration(parameters), outcome.time_ms))
        self._best_ms = min(self._best_ms, outcome.time_ms or math.inf)
        self._progress.show(case, self._best_ms)
