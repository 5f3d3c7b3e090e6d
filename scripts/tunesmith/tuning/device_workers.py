"""All the workers of one device."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tunesmith.devices.slots import Slot
from tunesmith.outcomes import Outcome
from tunesmith.tuning.cases import Case
from tunesmith.tuning.compile_pool import Built, Pool
from tunesmith.tuning.cpu_exclusion import CpuExclusion
from tunesmith.tuning.measurer import Station
from tunesmith.tuning.running.kernel_runner import Patience

_MOST_COMPILERS = 32
_CONTEXT_BYTES = 1 << 30  # of a GPU's memory for each worker: its context, and room to spare
_BASELINE_SECONDS = 60.0
_LONGEST_SECONDS = 1e6  # a budget that means "no limit" would overflow a timer


@dataclass(frozen=True)
class DeviceWorkers:
    pool: Pool
    station: Station
    turns: CpuExclusion

    async def prepare(self, case: Case, baseline: Built) -> None:
        if isinstance(baseline, Outcome):
            raise baseline.as_baseline_fault()
        patience = Patience(
            baseline_seconds=min(max(_BASELINE_SECONDS, case.settings.seconds), _LONGEST_SECONDS),
            compile_seconds=self.pool.build_seconds(case.problem) if self.pool.rehearses else 0,
        )
        async with self.turns.measuring():
            await self.station.prepare(case, baseline, patience)


@contextmanager
def start_workers(slot: Slot, scratch: Path, cores: int) -> Iterator[DeviceWorkers]:
    limits, on_cpu = slot.device.limits, slot.device.type == "cpu"
    assert limits
    compilers = cores if on_cpu else min(cores, limits.global_memory // _CONTEXT_BYTES)
    turns = CpuExclusion(alternate=on_cpu)
    station = Station(slot, scratch)
    pool = Pool(slot, scratch, max(1, min(compilers, _MOST_COMPILERS)), turns)
    try:
        yield DeviceWorkers(pool, station, turns)
    finally:
        pool.stop()
        station.worker.stop()
