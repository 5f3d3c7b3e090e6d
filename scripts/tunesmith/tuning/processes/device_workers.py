"""All the workers of one device. They outlast a job, and wait in their server for the next."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from tunesmith.devices.slots import Slot
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.outcomes import Outcome, Unfit
from tunesmith.storage.journal import Conditions
from tunesmith.tuning.building.compiling import Built, CompilePool
from tunesmith.tuning.building.programs import Candidate, Program
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.processes.driver_server import compilers_for, measurer_for
from tunesmith.tuning.processes.measuring import MeasuringWorker
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.services import Measurer
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import WorkerLost

_BASELINE_SECONDS = 60.0
_REPEATS = 4
LONGEST_SECONDS = 1e6  # a budget that means "no limit" would overflow a timer


@dataclass(frozen=True)
class DeviceWorkers:
    server: ForkServer
    slot: Slot
    cores: int
    compile_pool: CompilePool
    measurer: MeasuringWorker
    cpu_exclusion: CpuExclusion

    def patience(self, case: Case) -> Patience:
        pool = self.compile_pool
        return Patience(
            baseline_seconds=min(max(_BASELINE_SECONDS, case.settings.seconds), LONGEST_SECONDS),
            compile_seconds=pool.build_seconds(case.problem) if pool.rehearses else 0,
        )

    async def prepare(self, case: Case, baseline: Built) -> None:
        """Have the measurer make the case's inputs and answers."""
        if isinstance(baseline, Outcome):
            raise baseline.as_baseline_fault()
        async with self.cpu_exclusion.measuring():
            setup = case.problem, case.size, baseline, self.patience(case)
            caches = await self.measurer.prepare(*setup, case.caches)
        if caches not in ("warm", case.problem.spec.caches, case.history.caches):
            case.record(Conditions(case.size_key, caches))
        await self._require_the_programs_results(case)

    async def _require_the_programs_results(self, case: Case) -> None:
        """Every form is compared with the extracted kernel, which must stand for the program's."""
        for building in self.compile_pool.build_own_texts(case.problem):
            if isinstance(outcome := await building, Program):
                outcome = await self._steady_outcome(Candidate(case.baseline, outcome))
            if outcome.status != "ok":
                cause = "the program's own text does not behave as the extracted kernel does"
                raise Unfit("unfaithful", f"{cause}: {outcome.detail}")

    async def _steady_outcome(self, own: Candidate) -> Outcome:
        """A kernel that differs only now and then does so by itself, as through atomics."""
        async with self.cpu_exclusion.measuring():
            first = await self.measurer.run(Measurer.measure, own, 0)
            for _ in range(_REPEATS if first.status == "wrong" else 0):
                if (await self.measurer.run(Measurer.measure, own, 0)).status == "ok":
                    reason = f"two runs of the program's own text differ: {first.detail}"
                    raise Unfit("non_deterministic", reason)
        return first


@asynccontextmanager
async def workers_for(server: ForkServer, slot: Slot, cores: int) -> AsyncIterator[DeviceWorkers]:
    measurer, compilers = measurer_for(server, slot), compilers_for(server, slot, cores)
    cpu_exclusion = CpuExclusion(alternate=slot.device.type == "cpu")
    compile_pool = CompilePool(compilers, cpu_exclusion, compiles_at_launch(slot.device))
    try:
        measurer.start()
        compilers.open()
        yield DeviceWorkers(
            server, slot, cores, compile_pool, MeasuringWorker(measurer), cpu_exclusion
        )
        with suppress(WorkerLost):
            await measurer.call(Measurer.free_buffers)
            measurer.release()
    finally:
        compile_pool.close()
        measurer.stop()
