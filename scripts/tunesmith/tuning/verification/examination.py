"""Decide which sizes one configuration serves.

It meets the simulator first, so that a size at which it strays never reaches the device. If it
fails somewhere, a rule is guessed that explains the failures, and the checks are repeated among the
sizes that the rule allows, until none fails.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial

from tunesmith.digests import canonical_json
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.rewrites import promises_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import REPLACEMENT
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.storage.journal import Check, Evidence
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.verification.device_checks import ChecksOnDevice
from tunesmith.tuning.verification.findings import is_stray
from tunesmith.tuning.verification.forms import is_a_form
from tunesmith.tuning.verification.launching import bytes_at, launch_conditions
from tunesmith.tuning.verification.miniatures import with_short_arrays
from tunesmith.tuning.verification.replacement_simulation import simulate_replacement
from tunesmith.tuning.verification.rules import (
    Size,
    admits,
    guess_rule,
    parsed,
    suggest_constraint,
)
from tunesmith.tuning.verification.simulated_checks import ChecksInSimulator
from tunesmith.tuning.verification.simulator import Manner
from tunesmith.tuning.verification.sizes import MOST_BYTES, DerivedSizes, distinct

_MOST_RULES = 8
_SEES_STRAYS = ("simulator", "sample", "page")
_FEWEST_CONFIRMATIONS = 3
_WEIGHT_OF_TUNED = 5  # a rule should rather keep a tuned size than this many others
_SAMPLED = Manner(seconds=20, literally=True, items=4, races=False)
_WHOLE = Manner(seconds=20)
# At a full size. What adds no race to the baseline's is not worth a long wait.
_BRIEFLY_SAMPLED, _BRIEFLY_WHOLE = Manner(seconds=1, items=1, races=False), Manner(seconds=1)
_BRIEF_BYTES = 16 * MOST_BYTES  # in more, Oclgrind seeks no races, so a sample finds as much


class Examination:
    def __init__(
        self,
        case: Case,
        parameters: Parameters,
        simulated: ChecksInSimulator,
        real: ChecksOnDevice,
        coverage: Callable[[Evidence], Awaitable[Evidence]],
    ) -> None:
        self._coverage = coverage
        self._case, self._parameters = case, parameters
        self._simulated, self._real = simulated, real
        self._problem, self._checks = case.problem, case.history.checks
        self._key, self._baseline = canonical_json(parameters), case.baseline
        self._is_baseline = parameters == case.baseline
        self._on_cpu = case.journal.device.type == "cpu"
        self._adds_synchronisation = promises_of(parameters).adds_synchronisation
        is_form = is_a_form(case.problem, parameters)
        self._shares_races = is_form and not self._adds_synchronisation  # with the baseline
        self._evidence = Evidence(self._key, self._checks.basis, round=case.round)

    async def evidence(self) -> Evidence:
        problem, rule = self._problem, ""
        if self._parameters.get(REPLACEMENT):  # its trials have compared it on other data
            work = self._case, self._parameters, problem.spec.sizes, self._simulated
            await simulate_replacement(*work, _WHOLE.seconds)
            return self._without_a_rule()
        small = [] if problem.spec.recorded else self._sizes().for_simulator()
        is_built_in = reach_of(self._parameters) == Reach.THESE_VALUES
        if problem.inferred or is_built_in or all(size in problem.spec.sizes for size in small):
            return await self._without_other_sizes(small)
        for _ in range(_MOST_RULES):
            sizes = self._sizes(rule)
            await self._check(sizes, rule)
            if self._has_a_finding_at_any_size():
                break
            if not self._failures(rule):
                return await self._with_a_rule(self._confirmed(sizes, rule))
            tuned = [size for size in self._passes() if size in problem.spec.sizes]
            passes = self._passes() + tuned * _WEIGHT_OF_TUNED
            if not (rule := guess_rule(passes, _sizes_of(self._failures()), sizes.steps, tuned)):
                break
        return self._without_a_rule()

    async def _with_a_rule(self, confirmed: Evidence) -> Evidence:
        """A rewrite that is right everywhere may still lose on thin grids."""
        evidence = await self._within_corners(confirmed)
        is_rewritten = self._shares_races and reach_of(self._parameters) != Reach.ANY_LAUNCH
        is_wanted = is_rewritten and evidence == self._evidence
        return await self._coverage(evidence) if is_wanted else evidence

    async def _within_corners(self, evidence: Evidence) -> Evidence:
        """After a failure with all sizes large, it serves nothing beyond a corner that passed."""
        if evidence.barred or {*evidence.pinned} == self._case.size.keys():
            return evidence
        corners = self._sizes(evidence.rule, beside_baseline=True).corners()
        if not self._is_baseline:  # which is run there only to judge the others
            await self._real.climb_corners(self._parameters, corners)
        failures = _sizes_of(self._checks.failures(self._key))
        if not (failures := [size for size in failures if admits(evidence.rule, size)]):
            return evidence
        large = (*self._problem.spec.sizes, *corners.rungs())
        passes = [size for size in self._checks.passes(self._key) if size in large]
        if not (box := corners.box([s for s in passes if admits(evidence.rule, s)], failures)):
            return self._without_a_rule()
        looser = tuple(f"{name} <= " for name in corners.names)
        kept = (each for each in evidence.rule.split(" and ") if not each.startswith(looser))
        rule = " and ".join(filter(None, [*kept, box]))
        suggestion = suggest_constraint(rule, self._parameters, self._baseline, failures[0])
        return replace(evidence, rule=rule, suggestion=suggestion)

    async def _without_other_sizes(self, small: list[Size]) -> Evidence:
        """Its inputs are guessed, or exist only at the tuned sizes."""
        if not small or self._case.size in small:
            await self._simulate_given_inputs()
        elif self._shares_races:
            await self._simulated.run(self._parameters, small[:1], _WHOLE)
        else:
            await asyncio.gather(*self._simulations(self._sizes()))
        await self._fall_back(small or [self._case.size])
        has_findings = any(each.findings for each in self._failures())
        if has_findings or (self._is_baseline and self._failures()):
            return self._without_a_rule()
        return await self._coverage(self._evidence)

    async def _simulate_given_inputs(self) -> None:
        tuned, runs = self._case.size, []
        short = with_short_arrays(self._problem, tuned)
        sizes = None if short.spec.recorded else self._sizes(problem=short)
        if sizes and any(size != tuned for size in sizes.for_simulator()):
            runs += self._simulations(sizes, short)
            if bytes_at(self._problem, self._parameters, tuned) > 4 * MOST_BYTES:
                await asyncio.gather(*runs)  # copying its buffers would take longer than these
                if self._on_cpu:
                    await self._real.run_before_a_page(self._parameters, [tuned])
                return
        elif self._is_baseline or not self._shares_races:
            is_brief = self._shares_races and self._problem.spec.recorded
            manner = _BRIEFLY_WHOLE if is_brief else _WHOLE
            manner = replace(manner, insists=self._adds_synchronisation)
            if not is_brief or bytes_at(self._problem, self._parameters, tuned) <= _BRIEF_BYTES:
                runs.append(self._simulated.run(self._parameters, [tuned], manner))
        await asyncio.gather(
            *runs, self._simulated.run(self._parameters, [tuned], _BRIEFLY_SAMPLED)
        )

    def _simulations(
        self, sizes: DerivedSizes, stand_in: Problem | None = None
    ) -> list[Coroutine[None, None, None]]:
        """The quick one first."""
        run = partial(self._simulated.run, self._parameters, stand_in=stand_in)
        thorough = replace(_WHOLE, items=sizes.affordable_items())
        return [run(sizes.for_simulator(), _SAMPLED), run(sizes.for_whole_simulation(), thorough)]

    async def _fall_back(self, sizes: list[Size]) -> None:
        if self._on_cpu and not self._checks.simulation(self._key)[0]:
            await self._real.run_before_a_page(self._parameters, sizes)

    async def _check(self, sizes: DerivedSizes, rule: str) -> None:
        """A GPU waits only for the quick simulation. On a CPU an overrun could spoil its worker."""
        sampled, whole = map(asyncio.create_task, self._simulations(sizes))
        try:
            await sampled
            if self._on_cpu:
                await whole
                await self._fall_back(sizes.for_simulator())
            if not any(each.findings for each in self._failures(rule)):
                await self._check_on_device(sizes, rule)
            await whole
        finally:
            whole.cancel()
        strays = any(each.findings for each in self._failures(rule))
        if strays and not self._has_a_finding_at_any_size():
            await self._simulated.run(self._parameters, sizes.around_one_tile(), _WHOLE)
            await self._fall_back(sizes.around_one_tile())

    async def _check_on_device(self, sizes: DerivedSizes, rule: str) -> None:
        families = [sizes]
        if not (self._is_baseline or self._problem.spec.reference):
            families.append(self._sizes(rule, beside_baseline=True))
        is_costly = self._is_costly(sizes)
        derive = DerivedSizes.a_few_for_device if is_costly else DerivedSizes.for_device
        failures = _sizes_of(self._failures())
        wanted = distinct(size for family in families for size in derive(family, failures))
        await self._real.run(self._parameters, distinct([*wanted, *self._troublesome(sizes)]))
        if self._failures() and sizes.is_fit(self._case.size, 16 * MOST_BYTES):
            # A check's inputs are harsher than a trial's, which may have passed by luck.
            await self._real.run(self._parameters, [self._case.size])
        for name in () if self._failures(rule) else self._case.size:
            rungs = families[-1].ladder(name)
            await self._real.climb(self._parameters, rungs[:2] if is_costly else rungs)

    def _troublesome(self, sizes: DerivedSizes) -> list[Size]:
        """Tuned sizes, past or present, at which others have failed and this one was not tried."""
        known = (
            s for s in self._checks.troublesome if not self._checks.known(self._key, s, "trial")
        )
        named = (size for size in map(json.loads, known) if size.keys() == self._case.size.keys())
        return [size for size in named if sizes.is_fit(size, 16 * MOST_BYTES)]

    def _is_costly(self, sizes: DerivedSizes) -> bool:
        """PoCL compiles for each work-group size, which may be a new one at every size."""
        groups = (launch.local_size for launch in self._problem.launches)
        varies = any(not g or any(e.names & self._case.size.keys() for e in g) for g in groups)
        builds_again = varies and compiles_at_launch(self._case.journal.device)
        return (
            builds_again or bool(self._problem.spec.size_macros) or sizes.least_bytes > MOST_BYTES
        )

    def _sizes(
        self, rule: str = "", beside_baseline: bool = False, problem: Problem | None = None
    ) -> DerivedSizes:
        rules, baseline = [rule], canonical_json(self._baseline)
        if baseline in self._checks.evidence and not (
            self._is_baseline or self._problem.spec.reference
        ):
            rules.append(self._checks.serves(baseline) or "")  # beyond it, nothing has an answer
        conditions = launch_conditions(self._problem, self._case.journal.device.limits)
        conditions += map(parsed, filter(None, rules))
        configurations = [self._parameters, *[self._baseline] * beside_baseline]
        return DerivedSizes(problem or self._problem, configurations, conditions, self._case.size)

    def _failures(self, rule: str = "") -> list[Check]:
        """Those that `rule` does not explain. No rule is guessed from a corner's."""
        failures = (each for each in self._checks.failures(self._key) if each.method != "corner")
        return [each for each in failures if admits(rule, json.loads(each.size))]

    def _passes(self) -> list[Size]:
        """A device cannot tell that a stray read is gone."""
        if not any(each.findings for each in self._failures()):
            return self._checks.passes(self._key)
        checks = self._checks.checks(self._key)
        clean = [c for c in checks if c.status == "ok" and c.method in _SEES_STRAYS]
        failed = _sizes_of(self._failures())
        return [size for size in _sizes_of(clean) if size not in failed]

    def _has_a_finding_at_any_size(self) -> bool:
        return any(not is_stray(found) for each in self._failures() for found in each.findings)

    def _confirmed(self, sizes: DerivedSizes, rule: str) -> Evidence:
        passes = [size for size in self._checks.passes(self._key) if admits(rule, size)]
        tuned = self._problem.spec.sizes
        unvaried = (n for n in self._case.size if {s[n] for s in passes} <= {s[n] for s in tuned})
        pinned = () if self._is_baseline else tuple(filter(sizes.can_vary, unvaried))
        if not rule:
            return replace(self._evidence, pinned=pinned)
        is_seen = any(admits(rule, size) for size in self._passes())
        # A tuned size that passed against the rule is distrusted, unless many others did too.
        exceptions = [size for size in self._passes() if not admits(rule, size)]
        is_poor = len(exceptions) > _FEWEST_CONFIRMATIONS and self._case.size in exceptions
        if len(passes) < _FEWEST_CONFIRMATIONS or not is_seen or is_poor:
            return self._without_a_rule()
        failing = _sizes_of(self._failures())[0]
        suggestion = suggest_constraint(rule, self._parameters, self._baseline, failing)
        return replace(self._evidence, rule=rule, pinned=pinned, suggestion=suggestion)

    def _without_a_rule(self) -> Evidence:
        has_findings = any(each.findings for each in self._failures())
        if (has_findings and not self._is_baseline) or (self._failures() and not self._case.size):
            return replace(self._evidence, barred=True)
        return replace(self._evidence, pinned=tuple(self._case.size))


def _sizes_of(checks: list[Check]) -> list[Size]:
    return [json.loads(each.size) for each in checks]
