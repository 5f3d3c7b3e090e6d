"""Check the configurations that a case may shortlist, beside its search and its final."""

import asyncio
import json
import time
from collections.abc import Sequence

from tunesmith.digests import canonical_json
from tunesmith.logs import logger
from tunesmith.storage.journal import Evidence, Journal
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.verification.comparers import Comparers
from tunesmith.tuning.verification.coverage import Coverage
from tunesmith.tuning.verification.device_checks import ChecksOnDevice
from tunesmith.tuning.verification.examination import Examination
from tunesmith.tuning.verification.forms import has_only_forms
from tunesmith.tuning.verification.given_checks import ChecksOnGivenInputs
from tunesmith.tuning.verification.scrutiny import Scrutineer
from tunesmith.tuning.verification.simulated_checks import ChecksInSimulator
from tunesmith.tuning.verification.simulator import Simulators
from tunesmith.tuning.verification.wanted import needs_evidence, wanted

_EARLIER_FILES = 8
_MOST_AHEAD = 3  # a leader may soon be overtaken, and its checks then delay the new one's


class Verifier:
    def __init__(self, workers: DeviceWorkers) -> None:
        self._workers = workers
        self._simulators = Simulators(workers.server, workers.cores, workers.slot.is_confined)
        self._comparers = Comparers(workers)
        self._scrutineer = Scrutineer(workers, self._comparers)
        self._one_kernel = asyncio.Lock()
        self._running: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._journals: dict[str, Journal] = {}

    async def admit(self, case: Case) -> None:
        """Before its search. Raises Unfit if nothing that the search finds could be served."""
        if case.problem.has_given_inputs or case.problem.spec.replacements:
            start = time.monotonic()
            obstacle = await self._scrutineer.obstacle_before_search(case)
            logger.info(
                "%s: its rounding was looked into for %.1f s", case, time.monotonic() - start
            )
            if obstacle and has_only_forms(case.problem):
                raise obstacle

    def look_ahead(self, case: Case, parameters: Parameters) -> None:
        """Start on one that will probably be wanted. On a CPU device that would gain nothing."""
        key = canonical_json(parameters)
        has_passed = case.history.checks.known(key, case.size_key, "trial")
        busy = sum(not task.done() for task in self._running.values())
        if has_passed and busy < _MOST_AHEAD and not self._workers.cpu_exclusion.alternate:
            self._start(case, key)

    async def verify(self, case: Case, entrants: Sequence[Parameters]) -> None:
        """Until all that the case may shortlist have evidence. Some finalists may then be out."""
        if not case.final():
            if self._workers.cpu_exclusion.alternate:
                return  # nothing can run beside the final, which will show who really leads
            for parameters in entrants:  # the final is under way, and any of them may win it
                self._start(case, canonical_json(parameters))
        while keys := wanted(case):
            tasks = [self._start(case, key) for key in keys]
            await asyncio.gather(*map(asyncio.shield, filter(None, tasks)))

    async def free_buffers(self) -> None:
        await self._comparers.free_buffers()

    def close(self) -> None:
        logger.info("checked %d configurations", len(self._running))
        for task in self._running.values():
            task.cancel()
        self._simulators.close()
        self._comparers.close()
        for journal in self._journals.values():
            journal.close()

    def _start(self, case: Case, key: str) -> asyncio.Task[None] | None:
        """A configuration is examined once, whichever of its kernel's sizes ask for it."""
        task = self._running.get((case.problem.version, key))
        if task and not (task.done() and not task.exception()):
            return task
        if not needs_evidence(case.history.checks, key):
            return None
        if case.problem.version not in self._journals:
            self._journals[case.problem.version] = case.journal
            earlier = case.journal.earlier_records(_EARLIER_FILES)
            case.history.checks.recall(record for _, record in earlier)
        task = asyncio.create_task(self._examine(case, key))
        self._running[case.problem.version, key] = task
        return task

    async def _examine(self, case: Case, key: str) -> None:
        if key != case.baseline_key and (baseline := self._start(case, case.baseline_key)):
            await asyncio.shield(baseline)
        start = time.monotonic()
        simulated = ChecksInSimulator(case, self._simulators, self._workers.cpu_exclusion)
        real, parameters = ChecksOnDevice(case, self._comparers, self._workers), json.loads(key)

        async def coverage(blank: Evidence) -> Evidence:
            scrutiny = await self._scrutineer.scrutinise(case)
            given = ChecksOnGivenInputs(case, self._comparers, self._workers)
            async with self._one_kernel:  # or the worker would load large buffers again and again
                return await Coverage(case, parameters, scrutiny, given).evidence(blank)

        evidence = await Examination(case, parameters, simulated, real, coverage).evidence()
        case.record(evidence)
        serves = case.history.checks.serves(key) or "every size"
        verdict = "is barred" if evidence.barred else f"serves {serves}"
        logger.info("%s: checked in %.1f s: %s %s", case, time.monotonic() - start, key, verdict)
