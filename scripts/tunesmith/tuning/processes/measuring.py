"""The one measuring worker. After a fault it is replaced, and the device is proven before blame."""

from collections.abc import Callable, Mapping
from typing import Concatenate, ParamSpec

from tunesmith.errors import DeviceError
from tunesmith.outcomes import CacheState, Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.timing.caches import RecordedTime
from tunesmith.workers.worker import Worker, WorkerLost

Arguments = ParamSpec("Arguments")


class MeasuringWorker:
    _setup: tuple[Problem, Mapping[str, int], Candidate, Patience]
    _caches: CacheState

    def __init__(self, worker: Worker[Measurer]) -> None:
        self.worker = worker

    async def prepare(
        self,
        problem: Problem,
        size: Mapping[str, int],
        baseline: Candidate,
        patience: Patience,
        caches: CacheState | RecordedTime,
    ) -> CacheState:
        """Raises Unfit if the baseline fails on a working device."""
        self._setup = problem, size, baseline, patience
        self.worker.note_size()
        try:
            self._caches = await self.worker.call(Measurer.prepare, *self._setup, False, caches)
        except WorkerLost as lost:
            await self._prove_device()
            verdict = "killed" if lost.killed_from_outside else lost.status
            raise Unfit(verdict, f"the baseline fails: {lost}") from None
        except Unfit:
            await self._prove_device()
            raise
        return self._caches

    async def run(
        self,
        task: Callable[Concatenate[Measurer, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        """A crash or a hang is an outcome like any other."""
        for last_chance in (False, True):
            if self.worker.is_bloated():
                await self._replace()
            try:
                return await self.worker.call(task, *arguments, **keywords)
            except Failure as failure:  # and the baseline no longer works in that process
                outcome, retry = failure.outcome, False
            except WorkerLost as lost:
                outcome, retry = Outcome(lost.status, detail=str(lost)), lost.killed_from_outside
            await self._replace()
            if last_chance or not retry:
                break
        return outcome

    async def _replace(self) -> None:
        self.worker.stop()
        await self.prepare(*self._setup, self._caches)

    async def _prove_device(self) -> None:
        try:
            await self.worker.call(Measurer.prove_device)
        except (DeviceError, WorkerLost):
            self.worker.stop()  # a kernel can ruin a context and leave the device well
            try:
                await self.worker.call(Measurer.prove_device)
            except WorkerLost as lost:
                raise DeviceError(f"a one-line kernel ended in: {lost}") from None
