"""Simulate configurations, and put each result in the journal, once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from tunesmith.digests import canonical_json
from tunesmith.specs.problem import Problem
from tunesmith.storage.journal import Check, Method
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.verification.check_history import NO_SIMULATOR
from tunesmith.tuning.verification.findings import is_stray, status_of
from tunesmith.tuning.verification.launching import is_launchable
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.simulator import TOO_SLOW, Manner, Simulation, Simulators


class ChecksInSimulator:
    def __init__(self, case: Case, simulators: Simulators, cpu_exclusion: CpuExclusion) -> None:
        self._case, self._simulators, self._cpu_exclusion = case, simulators, cpu_exclusion
        self._checks, self._baseline = case.history.checks, case.baseline

    async def run(
        self,
        parameters: Parameters,
        sizes: Sequence[Size],
        manner: Manner,
        stand_in: Problem | None = None,
    ) -> None:
        """A `stand_in` has buffers of other lengths, so what strays outside them does not count."""
        method: Method = "simulator" if manner.races else "sample"
        fresh = [size for size in sizes if not self._is_known(parameters, size, method)]
        results = await self._simulate(parameters, fresh, manner, stand_in)
        for size, result in zip(fresh, results, strict=True):
            check = self._check(parameters, size, method, result)
            is_baseline = parameters == self._baseline
            if manner.items and (
                result.findings if is_baseline else self._checks.new_findings(check)
            ):
                # The work-items that did not run may have been needed, as to fill a table.
                [whole] = await self._simulate(
                    parameters, [size], replace(manner, items=0), stand_in
                )
                if whole.obstacle != TOO_SLOW:
                    check = self._check(parameters, size, method, whole)
            if not is_baseline and self._checks.new_findings(check) and self._has_baseline_at(size):
                await self.run(self._baseline, [size], manner, stand_in)  # it may have them too
            self._case.record(check)

    async def _simulate(
        self,
        parameters: Parameters,
        sizes: Sequence[Size],
        manner: Manner,
        stand_in: Problem | None,
    ) -> list[Simulation]:
        if not sizes:
            return []
        async with self._cpu_exclusion.compiling():
            problem = stand_in or self._case.problem
            results = await self._simulators.simulate(problem, parameters, sizes, manner)
        if not stand_in:
            return results
        return [
            Simulation(
                _despite_strays(each.findings)
                if manner.insists
                else frozenset(filterfalse(is_stray, each.findings)),
                "only the start of each array was used" if each.ran else each.obstacle,
                each.ran,
            )
            for each in results
        ]

    def _is_known(self, parameters: Parameters, size: Size, method: Method) -> bool:
        known = self._checks.known(canonical_json(parameters), canonical_json(size), method)
        is_current = known and known.baseline == canonical_json(self._baseline)
        return bool(known and is_current and known.detail != NO_SIMULATOR)

    def _has_baseline_at(self, size: Size) -> bool:
        limits = self._case.journal.device.limits
        return is_launchable(self._case.problem, self._baseline, size, limits)

    def _check(
        self, parameters: Parameters, size: Size, method: Method, result: Simulation
    ) -> Check:
        return Check(
            size=canonical_json(size),
            parameters=canonical_json(parameters),
            method=method,
            status="ok" if result.ran else None,
            detail=result.obstacle,
            findings=tuple(sorted(result.findings)),
            baseline=canonical_json(self._baseline),
            round=self._case.round,
        )


def _despite_strays(findings: frozenset[str]) -> frozenset[str]:
    """What a stray read gives may become an index, so after one no overrun counts."""
    if not any(map(is_stray, findings)):
        return findings
    return frozenset(each for each in findings if status_of(each) == "wrong")
