"""Tune cases on one device: search each, check its leaders, and hold its final."""

import asyncio
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from tunesmith.logs import logger
from tunesmith.outcomes import Unfit
from tunesmith.progress_bars import progress_bar
from tunesmith.tuning.cases import Case
from tunesmith.tuning.device_workers import DeviceWorkers
from tunesmith.tuning.finals import hold_final
from tunesmith.tuning.proposing import Proposer
from tunesmith.tuning.searching import Searching
from tunesmith.tuning.verification.verifier import Verifier
from tunesmith.tuning.verification.wanted import is_verified

_LIKELY_FINALISTS = 3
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
    with closing(_Engine(workers, imported, len(cases), bar_options or {})) as engine:
        for index, case in enumerate(cases):
            workers.compile_pool.build_alone(case, case.baseline)
            # With many small kernels, building the next ones' baselines is most of the work.
            for earlier, later in pairwise(cases[index : index + workers.compile_pool.size]):
                if later.problem is not earlier.problem:
                    workers.compile_pool.build_alone(later, later.baseline)
            await engine.tune(case)
            engine.count_case()
        # What was found at a later size can void the evidence of an earlier one.
        while unsettled := [case for case in cases if not (case.unfit or _is_settled(case))]:
            await engine.tune(unsettled[0])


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
        self._finished, self._looked_at = 0, 0.0
        self._bar = progress_bar(
            workers.slot.device.name,
            total=cases,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}",
            smoothing=0,
            **bar_options,
        )

    def close(self) -> None:
        self._verifier.close()
        self._bar.close()

    def count_case(self) -> None:
        self._finished += 1
        self._bar.update(self._finished - self._bar.n)

    async def tune(self, case: Case) -> None:
        with closing(case.journal):
            while not case.unfit:
                try:
                    await self._tune(case)
                    return
                except Unfit as unfit:
                    logger.info("%s: not tuned from %s: %s", case, case.baseline_key, unfit.reason)
                    case.refuse(unfit)

    async def _tune(self, case: Case) -> None:
        workers, is_prepared = self._workers, case.needs_search
        logger.info("%s: starting", case)
        if case.needs_search:
            proposer = Proposer(case, self._imported)
            await Searching(
                case, workers, proposer, lambda *state: self._after_trial(case, proposer, *state)
            ).run()
        logger.info("%s: %d trials; holding the final", case, len(case.history.trials))
        while not _is_settled(case):
            if not (is_prepared or case.final()):
                baseline = await workers.compile_pool.build_alone(case, case.baseline)
                await workers.prepare(case, baseline)
                is_prepared = True
            await self._verify_and_time(case)
        logger.info("%s: done", case)

    async def _verify_and_time(self, case: Case) -> None:
        """Either may rule a finalist out, and the next in line then takes its place."""
        entrants = [json.loads(key) for key in case.finalists()]
        verifying = asyncio.create_task(self._verifier.verify(case, entrants))
        try:
            if not case.final():
                await hold_final(case, self._workers)
                logger.info("%s: timed %d finalists", case, len(entrants))
            await verifying
        finally:
            verifying.cancel()

    def _after_trial(self, case: Case, proposer: Proposer, best_ms: float, is_ending: bool) -> None:
        self._bar.set_description_str(f"{self._workers.slot.device.name}: {case}", refresh=False)
        trials = len(case.history.trials)
        self._bar.set_postfix_str(f"best {best_ms:.4g} ms of {trials}", refresh=False)
        self._bar.update(self._finished + case.share_spent - self._bar.n)
        self._verifier.look_ahead(case, case.baseline)
        is_late = is_ending or max(case.share_spent, proposer.patience_spent) > 0.5
        is_due = time.monotonic() > self._looked_at + _LOOK_AHEAD_SECONDS
        if is_late and is_due and not self._workers.cpu_exclusion.alternate:
            self._looked_at = time.monotonic()
            for trial in case.contenders()[:_LIKELY_FINALISTS]:
                self._verifier.look_ahead(case, json.loads(trial.parameters))
            for key in case.finalists() if is_ending or proposer.is_guided else ():
                self._workers.compile_pool.build_alone(case, json.loads(key))
