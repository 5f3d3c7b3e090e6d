"""Run configurations on the device at sizes that are not tuned, and journal each result, once."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tunesmith.digests import canonical_json
from tunesmith.outcomes import FAULTS, Failure, Outcome, Unfit
from tunesmith.storage.journal import Check, Method
from tunesmith.tuning.building.programs import Candidate, Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.verification.check_history import rests_on_guesses
from tunesmith.tuning.verification.comparers import Comparers
from tunesmith.tuning.verification.comparing import Compared, Comparer, Pairing
from tunesmith.tuning.verification.corners import Corners
from tunesmith.tuning.verification.findings import STRAY_ACCESS
from tunesmith.tuning.verification.launching import is_launchable
from tunesmith.tuning.verification.rules import Size, admits
from tunesmith.workers.worker import Worker, WorkerLost

_SECONDS = 5.0  # for a launch at a derived size
_SLOW_SECONDS = 0.03
_SLOW_CORNER_SECONDS = 0.5  # for one launch, as the rung below foretells it
_MOST_LOSSES = 3  # each costs a new process, and a rule can be guessed from these
_LOSSES = ("crash", "timeout", "launch_error")


class ChecksOnDevice:
    def __init__(self, case: Case, comparers: Comparers, workers: DeviceWorkers) -> None:
        self._case, self._comparers, self._workers = case, comparers, workers
        self._problem, self._checks = case.problem, case.history.checks
        self._baseline, self._baseline_key = case.baseline, case.baseline_key
        self._patience = replace(workers.patience(case), baseline_seconds=_SECONDS)

    async def run(self, parameters: Parameters, sizes: Sequence[Size]) -> None:
        """Compare with the reference, or else with the baseline."""
        fresh = [size for size in sizes if not self._known(parameters, size, "device")]
        planned = await asyncio.gather(*(self._pairing(parameters, size) for size in fresh))
        shares: dict[Worker[Comparer], list[Pairing]] = {}
        for pairing in filter(None, planned):
            shares.setdefault(self._comparers.worker_for(pairing.size), []).append(pairing)
        if shares:
            programs = next(iter(shares.values()))[0].programs
            async with self._comparers.turn(self._problem, programs, [*shares]):
                await asyncio.gather(*(self._run_on(*share) for share in shares.items()))

    async def climb(self, parameters: Parameters, ladder: Sequence[Size]) -> None:
        """Ever larger sizes, until one fails or is slow. The work may grow as any power of them."""
        known_at = [self._known(self._baseline, size, "device") for size in ladder]
        climbed = [n for n, each in enumerate(known_at) if each and each.status == "ok"]
        if climbed and parameters != self._baseline:
            ladder = [ladder[climbed[-1]]]  # what runs out below it has run out there too
        for size in ladder:
            result = await self._run_one(parameters, size, "device")
            if result.status != "ok" or result.seconds > _SLOW_SECONDS:
                return

    async def climb_corners(self, parameters: Parameters, corners: Corners) -> None:
        """As far as the baseline is quick enough. After a failure, back down until one passes."""
        rungs, passes = corners.rungs(), self._checks.passes(canonical_json(parameters))
        if not rungs or any(corners.covers(each, rungs[-1]) for each in passes):
            return
        async with self._comparers.measuring_corners:
            top = await self._highest_affordable(rungs, corners)
        for size in reversed(rungs[: top + 1]):
            is_covered = any(corners.covers(each, size) for each in passes)
            if is_covered or (await self._run_one(parameters, size, "corner")).status == "ok":
                return

    async def _highest_affordable(self, rungs: Sequence[Size], corners: Corners) -> int:
        """The baseline's times decide, so each configuration after the first finds them known."""
        seconds = self._comparers.corner_seconds
        for index, (size, larger) in enumerate(pairwise(rungs)):
            if (key := (self._problem.version, canonical_json(size))) not in seconds:
                result = await self._run_one(self._baseline, size, "corner", again=True)
                seconds[key] = result.launch_seconds if result.status == "ok" else math.inf
            if seconds[key] * corners.growth(size, larger) > _SLOW_CORNER_SECONDS:
                return index
        return len(rungs) - 1

    async def _run_one(
        self, parameters: Parameters, size: Size, method: Method, again: bool = False
    ) -> Compared:
        """At a large size, which is no fault of a configuration's if it takes too long."""
        result = Compared(None)
        if again or not self._known(parameters, size, method):
            if not (pairing := await self._pairing(parameters, size)):
                return result
            pairing = pairing._replace(is_corner=method == "corner")
            worker = self._comparers.worker_for(size)
            async with self._comparers.turn(self._problem, pairing.programs, [worker]):
                if pairing.is_corner:
                    worker.note_size()
                [result] = await self._compare(worker, [pairing])
            self._settle(pairing, Compared(None) if result.status == "timeout" else result)
        known = self._known(parameters, size, method)
        return result._replace(status=known.status if known else None)

    async def _run_on(self, worker: Worker[Comparer], waiting: list[Pairing]) -> None:
        is_careful, losses = False, 0
        while waiting and losses < _MOST_LOSSES:
            results = await self._compare(worker, waiting[:1] if is_careful else waiting)
            is_careful |= not results
            done, waiting = waiting[: len(results)], waiting[len(results) :]
            for pairing, result in zip(done, results, strict=True):
                losses += result.status in _LOSSES and not (
                    pairing.second and result.is_about_first
                )
                waiting += self._settle(pairing, result)

    async def run_before_a_page(self, parameters: Parameters, sizes: Sequence[Size]) -> None:
        """Without the simulator, a stray read shows only as a crash."""
        for size in (each for each in sizes if not self._known(parameters, each, "page")):
            built = await self._workers.compile_pool.build_alone(self._case, parameters, size)
            if isinstance(built, Outcome):
                continue
            result, findings = Compared("ok"), tuple[str, ...]()
            patience = self._workers.patience(self._case)
            async with self._comparers.borrow(self._problem, [built.program]) as worker:
                try:
                    await worker.call(
                        Comparer.run_before_a_page, self._problem, size, built, patience
                    )
                except WorkerLost as lost:
                    is_a_crash = lost.status == "crash" and not lost.killed_from_outside
                    result, findings = (
                        (result, (STRAY_ACCESS,)) if is_a_crash else (Compared(None), ())
                    )
                except (Failure, Unfit):
                    result = Compared(None)
            if findings and parameters != self._baseline and self._has_baseline_at(size):
                await self.run_before_a_page(self._baseline, [size])  # it may stray too
            self._record(parameters, size, "page", result, findings)

    async def _pairing(self, parameters: Parameters, size: Size) -> Pairing | None:
        """Beside the baseline, if that can give answers at this size."""
        build, has_macros = self._workers.compile_pool.build_alone, self._problem.spec.size_macros
        at = size if has_macros else None
        own = await build(self._case, parameters, at)
        if isinstance(own, Outcome):
            status = own.status if has_macros else None  # else the final will find out
            self._record(parameters, size, "device", Compared(status, own.detail))
            return None
        evidence, known = (
            self._checks.evidence.get(self._baseline_key),
            self._known(self._baseline, size, "device"),
        )
        is_right = (not evidence or admits(evidence.rule, size)) and (
            not known or known.status == "ok"
        )
        if parameters != self._baseline and is_right and self._has_baseline_at(size):
            baseline = await build(self._case, self._baseline, at)
            if isinstance(baseline, Candidate):
                return Pairing(size, baseline, own)
        return Pairing(size, own)

    async def _compare(self, worker: Worker[Comparer], batch: list[Pairing]) -> list[Compared]:
        """Nothing, if the worker died and one of several is to blame."""
        try:
            results = await worker.call(Comparer.compare, self._problem, batch, self._patience)
        except WorkerLost as lost:
            if len(batch) > 1:
                return []
            [only] = batch
            if only.second:  # whose fault it is shows when the baseline runs alone
                [alone] = await self._compare(worker, [only._replace(second=None)])
                if alone.status != "ok":
                    return [alone]
            status = None if lost.killed_from_outside else lost.status
            return [Compared(status, str(lost), is_about_first=not only.second)]
        if results[-1].status == "launch_error":
            worker.stop()
        return results

    def _settle(self, pairing: Pairing, result: Compared) -> list[Pairing]:
        """Record it. Where the baseline has failed, the other must still run alone."""
        size, first, second, is_corner = pairing
        method: Method = "corner" if is_corner else "device"
        if second and not result.is_about_first:
            self._record(second.parameters, size, method, result)
            return []
        has_answer = self._problem.spec.reference or first.parameters == self._baseline
        if result.status == "ok" and not has_answer:
            result = Compared(None, "the baseline gives no answer at this size")
        elif result.status != "ok" and (
            result.status not in FAULTS or rests_on_guesses(self._problem)
        ):
            result = Compared(None, result.detail)
        self._record(first.parameters, size, method, result)
        return [Pairing(size, second)] if second else []

    def _has_baseline_at(self, size: Size) -> bool:
        return is_launchable(self._problem, self._baseline, size, self._case.journal.device.limits)

    def _known(self, parameters: Parameters, size: Size, method: Method) -> Check | None:
        return self._checks.known(canonical_json(parameters), canonical_json(size), method)

    def _record(
        self,
        parameters: Parameters,
        size: Size,
        method: Method,
        result: Compared,
        findings: tuple[str, ...] = (),
    ) -> None:
        where = canonical_json(size), canonical_json(parameters), method
        outcome = result.status, result.detail, findings
        self._case.record(Check(*where, *outcome, self._baseline_key, self._case.round))
