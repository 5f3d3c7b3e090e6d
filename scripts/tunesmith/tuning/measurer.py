"""The one measuring worker. After a fault it is replaced, and the device is proven before blame."""

from collections.abc import Callable
from pathlib import Path

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError
from tunesmith.outcomes import Failure, Outcome, Unfit
from tunesmith.tuning.cases import Case
from tunesmith.tuning.programs import Candidate
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.services import Measurer
from tunesmith.workers.worker import Worker, WorkerLost


class Station:
    _setup: tuple[Case, Candidate, Patience]

    def __init__(self, slot: Slot, scratch: Path) -> None:
        self.worker = Worker(Measurer, slot, scratch)
        self.worker.start()

    async def prepare(self, case: Case, baseline: Candidate, patience: Patience) -> None:
        """Raises Unfit if the baseline fails on a working device."""
        self._setup = case, baseline, patience
        try:
            await self.worker.call(Measurer.prepare, case.problem, case.size, baseline, patience)
            self.worker.note_size()
        except WorkerLost as lost:
            await self._prove_device()
            verdict = "killed" if lost.killed_from_outside else lost.status
            raise Unfit(verdict, f"the baseline fails: {lost}") from None
        except Unfit:
            await self._prove_device()
            raise

    async def run(
        self,
        task: Callable[[Measurer, Candidate, float], Outcome],
        candidate: Candidate,
        setting: float,
    ) -> Outcome:
        for last_chance in (False, True):
            if self.worker.is_bloated():
                await self._replace()
            try:
                return await self.worker.call(task, candidate, setting)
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
        await self.prepare(*self._setup)

    async def _prove_device(self) -> None:
        try:
            await self.worker.call(Measurer.prove_device)
        except (DeviceError, WorkerLost):
            self.worker.stop()  # a kernel can ruin a context and leave the device well
            try:
                await self.worker.call(Measurer.prove_device)
            except WorkerLost as lost:
                raise DeviceError(f"a one-line kernel ended in: {lost}") from None
