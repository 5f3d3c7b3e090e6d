"""Ask a worker about a configuration on the buffers of a tuned size, and journal the answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from tunesmith.digests import canonical_json
from tunesmith.outcomes import FAULTS, Failure, Outcome, Unfit
from tunesmith.storage.journal import Check, Method
from tunesmith.tuning.building.programs import Candidate, Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.other_data import OtherData
from tunesmith.tuning.verification.comparers import Comparers
from tunesmith.tuning.verification.comparing import Compared, Comparer
from tunesmith.tuning.verification.given_inputs import GivenInputs, Run, Setting
from tunesmith.tuning.verification.rules import Size
from tunesmith.workers.worker import Worker, WorkerLost

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", Run, Size)

_LEAST_SECONDS, _SLOWDOWN = 5.0, 30  # a launch on other data may take longer, or never end


class ChecksOnGivenInputs:
    def __init__(self, case: Case, comparers: Comparers, workers: DeviceWorkers) -> None:
        self._case, self._comparers, self._workers = case, comparers, workers
        self._checks = case.history.checks

    async def on_other_data(
        self, parameters: Parameters, tuned: Size, data: Sequence[OtherData]
    ) -> Check:
        """The first failure, or else a pass if any of these gave something to compare."""
        if known := self._known(parameters, tuned, "data"):
            return known
        results = await self._compare(parameters, tuned, [Run(tuned, each) for each in data])
        for each, result in zip(data, results, strict=False):
            if result.status in FAULTS:
                detail = f"{result.detail}, on {each}"
                return self._record(parameters, tuned, "data", Compared(result.status, detail))
        passed = next((each for each in results if each.status == "ok"), results[0])
        return self._record(parameters, tuned, "data", passed)

    async def at_smaller_sizes(
        self, parameters: Parameters, sizes: Sequence[Size], data: Sequence[OtherData | None]
    ) -> list[Check]:
        """Up to the first failure."""
        fresh = [size for size in sizes if not self._known(parameters, size, "device")]
        runs = [Run(size, each) for each in data for size in fresh]
        results = await self._compare(parameters, self._case.size, runs)
        verdicts: dict[str, tuple[Size, Compared]] = {}
        for (size, _), result in zip(runs, results, strict=False):
            if result.status != "ok" or canonical_json(size) not in verdicts:
                verdicts[canonical_json(size)] = size, result
        for size, result in verdicts.values():
            self._record(parameters, size, "device", result)
        return [*filter(None, (self._known(parameters, size, "device") for size in sizes))]

    async def count_without_a_loss(self, parameters: Parameters, sizes: Sequence[Size]) -> int:
        """How many sizes come before the first at which it is slower than the baseline."""
        if not (sizes and (built := await self._built(parameters, self._case.size))):
            return 0
        setting, own = built
        programs = [setting.baseline.program, own.program]
        async with self._comparers.borrow(setting.problem, programs, for_timing=True) as worker:
            for index, size in enumerate(sizes):
                if await _ask(worker, setting, GivenInputs.loses, own, size) is not False:
                    return index
        return len(sizes)

    async def share_that_differs(self, text: str, data: OtherData | None) -> float | None:
        """Of the baseline's results, under this text of it. None where the baseline fails."""
        if not (built := await self._built(self._case.baseline, self._case.size)):
            return None
        setting, baseline = built
        other = replace(baseline, program=replace(baseline.program, source=text, binary=None))
        async with self._comparers.borrow(setting.problem, [other.program]) as worker:
            run = Run(self._case.size, data)
            share = await _ask(worker, setting, GivenInputs.share_that_differs, other, run)
        if isinstance(share, Compared):
            return 0 if share.status == "compile_error" else None
        return share

    async def _compare(
        self, parameters: Parameters, tuned: Size, runs: Sequence[Run]
    ) -> list[Compared]:
        """Up to the first failure."""
        if not runs:
            return []
        if not (built := await self._built(parameters, tuned)):
            return [Compared(None, "it does not build")]
        (setting, own), results = built, list[Compared]()
        programs = [setting.baseline.program, own.program]
        async with self._comparers.borrow(setting.problem, programs) as worker:
            for run in runs:
                found = await _ask(worker, setting, GivenInputs.difference, own, run)
                if not isinstance(found, Compared):
                    found = Compared("wrong", found) if found else Compared("ok")
                elif found.status in ("crash", "timeout"):  # whose fault shows without it
                    again = GivenInputs.difference, setting.baseline, run
                    if await _ask(worker, setting, *again):
                        found = Compared(None, f"the baseline fails: {found.detail}")
                results.append(found)
                if found.status not in ("ok", None):
                    break
        return results

    async def _built(self, parameters: Parameters, tuned: Size) -> tuple[Setting, Candidate] | None:
        case, build = self._case, self._workers.compile_pool.build_alone
        baseline, own = (
            await build(case, case.baseline, tuned),
            await build(case, parameters, tuned),
        )
        if isinstance(baseline, Outcome) or isinstance(own, Outcome):
            return None  # the search or the final says why
        patience, trial = self._workers.patience(case), case.history.trials.get(case.baseline_key)
        if trial and trial.time_ms:
            seconds = _LEAST_SECONDS + _SLOWDOWN * trial.time_ms / 1000
            patience = replace(patience, baseline_seconds=seconds)
        return Setting(case.problem, tuned, baseline, patience), own

    def _known(self, parameters: Parameters, size: Size, method: Method) -> Check | None:
        return self._checks.known(canonical_json(parameters), canonical_json(size), method)

    def _record(
        self, parameters: Parameters, size: Size, method: Method, result: Compared
    ) -> Check:
        where = canonical_json(size), canonical_json(parameters), method
        case = self._case
        check = Check(*where, result.status, result.detail, (), case.baseline_key, case.round)
        case.record(check)
        return check


async def _ask(
    worker: Worker[Comparer],
    setting: Setting,
    question: Callable[[GivenInputs, Candidate, Subject], Answer],
    candidate: Candidate,
    subject: Subject,
) -> Answer | Compared:
    """The answer, or else what went wrong."""
    worker.note_size()  # what it keeps is no leak
    try:
        answer: Answer = await worker.call(Comparer.ask, setting, question, candidate, subject)
        return answer
    except Failure as failure:
        if failure.outcome.status == "launch_error":
            worker.stop()  # its context may be lost
        return Compared(failure.outcome.status, failure.outcome.detail)
    except Unfit as unfit:
        if unfit.verdict == "launch_error":
            worker.stop()
        return Compared(None, unfit.reason)
    except WorkerLost as lost:
        return Compared(None if lost.killed_from_outside else lost.status, str(lost))
