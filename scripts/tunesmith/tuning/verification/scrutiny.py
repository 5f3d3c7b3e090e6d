"""What must be known of a kernel with given inputs before any of its forms can be judged."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from tunesmith.outcomes import Unfit
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.other_data import DataKind
from tunesmith.tuning.verification.comparers import Comparers
from tunesmith.tuning.verification.dataflow import Dataflow, dataflow_of
from tunesmith.tuning.verification.given_checks import ChecksOnGivenInputs
from tunesmith.tuning.verification.operations import Operation
from tunesmith.tuning.verification.rounding import VERDICT, DriverRounding, data_that_reach


@dataclass(frozen=True)
class Scrutiny:
    flow: Dataflow | None  # None: the kernel could not be read
    # Only where the bits must stay the same:
    unsteady: Sequence[Operation] = ()  # its operations that round differently between forms
    reaching: Sequence[DataKind] = ()  # the data on which they show
    obstacle: Unfit | None = None  # why no comparison can cover another form


class Scrutineer:
    def __init__(self, workers: DeviceWorkers, comparers: Comparers) -> None:
        self._workers, self._comparers = workers, comparers
        self._rounding = DriverRounding(comparers)
        self._flows: dict[str, Dataflow | None] = {}
        self._found: dict[tuple[str, str], Scrutiny] = {}
        self._lock = asyncio.Lock()

    async def obstacle_before_search(self, case: Case) -> Unfit | None:
        """A GPU's search does not wait for probes, unless some have found a difference before."""
        if case.journal.device.type != "cpu" and self._rounding.has_been_steady(case):
            self._flow_of(case)
            return None
        return (await self.scrutinise(case)).obstacle

    async def scrutinise(self, case: Case) -> Scrutiny:
        """It also tells the case's problem what data trials need."""
        flow, key = self._flow_of(case), (case.problem.version, case.size_key)
        async with self._lock:
            if key not in self._found:
                self._found[key] = await self._rounding_of(case, flow)
        found = self._found[key]
        case.problem = case.problem.model_copy(update={"trial_data": tuple(found.reaching)})
        return found

    def _flow_of(self, case: Case) -> Dataflow | None:
        """It also tells the case's problem which buffers steer."""
        if (version := case.problem.version) not in self._flows:
            self._flows[version] = dataflow_of(case.problem, case.baseline, case.size)
        if flow := self._flows[version]:
            case.problem = case.problem.model_copy(update=flow.of_buffers)
        return flow

    async def _rounding_of(self, case: Case, flow: Dataflow | None) -> Scrutiny:
        if not (case.problem.spec.is_bit_for_bit and case.problem.spec.parameters):
            return Scrutiny(flow)
        if not flow:
            cause = "its operations could not be listed, and a driver may round some differently"
            return Scrutiny(flow, obstacle=Unfit(VERDICT, cause))
        if not (unsteady := await self._rounding.unsteady(case, flow.operations)):
            return Scrutiny(flow)
        given = ChecksOnGivenInputs(case, self._comparers, self._workers)
        try:
            return Scrutiny(flow, unsteady, await data_that_reach(case, flow, unsteady, given))
        except Unfit as unfit:
            return Scrutiny(flow, unsteady, obstacle=unfit)
