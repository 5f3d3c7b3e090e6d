"""Tune cases on one device: search each, check its leaders, and hold its final."""

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

from tunesmith.logs import logger
from tunesmith.outcomes import Unfit
from tunesmith.progress_bars import progress_bar
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.finals import hold_final
from tunesmith.tuning.deciding.proposing import Proposer
from tunesmith.tuning.deciding.searching import Searching
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.verification.verifier import Verifier
from tunesmith.tuning.verification.wanted import is_verified

_LIKELY_FINALISTS = 3
_LATE = 0.85  # of a search. An earlier leader gets overtaken, and its checks hold up the device
_LOOK_AHEAD_SECONDS = 0.1  # between looks at who leads


async def tune_cases(
    cases: Sequence[Case],
    workers: DeviceWorkers,
    imported: Sequence[Path] = (),
    bar_options: Mapping[str, object] | None = None,
) -> None:
    """The results are in each case's journal and history.

    `imported` databases give hints, and `bar_options` are for tqdm.
    """
    if any(case.settings.objective == "energy" for case in cases):
        await workers.measurer.worker.call(Measurer.open_meter)
    with closing(_Engine(workers, imported, len(cases), bar_options or {})) as engine:
        for index, case in enumerate(cases):
            workers.compile_pool.build_alone(case, case.baseline)
            # With many small kernels, building the next ones' baselines is most of the work.
            for earlier, later in pairwise(cases[index : index + workers.compile_pool.size]):
                if later.problem is not earlier.problem:
                    workers.compile_pool.build_alone(later, later.baseline)
            # On a GPU, a case's checks go on beside the next one's search.
            await engine.tune(case, awaits_checks=workers.cpu_exclusion.alternate)
            engine.count_case()
        # What is found at one size can also void the evidence of another.
        while unsettled := [case for case in cases if not (case.unfit or _is_settled(case))]:
            for case in unsettled:
                await engine.tune(case, awaits_checks=True)
        await engine.free_buffers()


def needs_device(case: Case) -> bool:
    return case.needs_device or not (case.unfit or is_verified(case))


def _is_settled(case: Case) -> bool:
    return bool(case.final()) and is_verified(case)


class _Engine:
    def __init__(
        self,
        workers: DeviceWorkers,
        imported: Sequence[Path],
        cases: int,
        bar_options: Mapping[str, object],
    ) -> None:
        self._workers, self._imported = workers, imported
        self._verifier = Verifier(workers)
        self._checking: list[asyncio.Task[None]] = []
        self._prepared: Case | None = None  # the one whose inputs the measurer holds
        self._cases, self._finished, self._looked_at = cases, 0, 0.0
        self._bar = progress_bar(
            workers.slot.device.name,
            total=cases,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}",
            smoothing=0,
            **bar_options,
        )

    def close(self) -> None:
        for task in self._checking:
            if not task.cancel() and not task.cancelled():
                task.exception()  # whoever needed that check has met its error too
        self._verifier.close()
        self._bar.close()

    async def free_buffers(self) -> None:
        await self._verifier.free_buffers()

    def count_case(self) -> None:
        self._finished += 1
        self._bar.update(self._finished - self._bar.n)

    async def tune(self, case: Case, awaits_checks: bool) -> None:
        with closing(case.journal):
            while not case.unfit:
                try:
                    await self._tune(case, awaits_checks)
                    return
                except Unfit as unfit:
                    logger.info("%s: not tuned from %s: %s", case, case.baseline_key, unfit.reason)
                    self._prepared = None
                    case.refuse(unfit)

    async def _tune(self, case: Case, awaits_checks: bool) -> None:
        workers = self._workers
        await self._verifier.admit(case)
        if case.needs_search:
            logger.info("%s: starting", case)
            self._prepared, proposer = None, Proposer(case, self._imported)
            await Searching(
                case, workers, proposer, partial(self._after_trial, case, proposer)
            ).run()
            self._prepared = case
            logger.info("%s: %d trials; holding the final", case, len(case.history.trials))
        # A final or a check may rule a finalist out, and the next in line then takes its place.
        while not _is_settled(case):
            checking = self._start_checks(case)
            if not case.final():
                await self._hold_final(case)
            elif awaits_checks:
                await checking
            else:
                return
        logger.info("%s: done", case)

    @property
    def _is_at_the_last_case(self) -> bool:
        """No later search hides its checks, so they start before it is known who can ship."""
        return self._finished >= self._cases - 1

    def _start_checks(self, case: Case) -> asyncio.Task[None]:
        entrants = [json.loads(key) for key in case.finalists() if self._is_at_the_last_case]
        self._checking.append(asyncio.create_task(self._verifier.verify(case, entrants)))
        return self._checking[-1]

    async def _hold_final(self, case: Case) -> None:
        if self._prepared is not case:
            self._prepared = None
            baseline = await self._workers.compile_pool.build_alone(case, case.baseline)
            await self._workers.prepare(case, baseline)
            self._prepared = case
        await hold_final(case, self._workers)
        logger.info("%s: a final is over", case)

    def _after_trial(self, case: Case, proposer: Proposer, best_ms: float, is_ending: bool) -> None:
        title = f"{self._workers.slot.device.name:.20}: {case.problem.name:.24}"  # room for the bar
        self._bar.set_description_str(title, refresh=False)
        trials = len(case.history.trials)
        self._bar.set_postfix_str(f"{trials} tried, best {best_ms:.3g} ms", refresh=False)
        self._bar.update(self._finished + case.share_spent - self._bar.n)
        self._verifier.look_ahead(case, case.baseline)
        is_late = is_ending or max(case.share_spent, proposer.patience_spent) > _LATE
        is_due = time.monotonic() > self._looked_at + _LOOK_AHEAD_SECONDS
        if is_late and is_due and not self._workers.cpu_exclusion.alternate:
            self._looked_at = time.monotonic()
            for trial in case.contenders()[: _LIKELY_FINALISTS * self._is_at_the_last_case]:
                self._verifier.look_ahead(case, json.loads(trial.parameters))
            for key in case.finalists() if is_ending or proposer.is_guided else ():
                self._workers.compile_pool.build_alone(case, json.loads(key))
