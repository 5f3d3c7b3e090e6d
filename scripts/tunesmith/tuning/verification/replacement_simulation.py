"""Simulate a replacement at the launches that it may serve, since it has no proof."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from tunesmith.digests import canonical_json
from tunesmith.specs.replacement import chosen_in
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.verification.findings import UNSIMULATED
from tunesmith.tuning.verification.launching import is_launchable
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.simulated_checks import ChecksInSimulator
from tunesmith.tuning.verification.simulator import Manner, is_beyond_the_simulator


async def simulate_replacement(
    case: Case,
    parameters: Parameters,
    sizes: Sequence[Size],
    simulated: ChecksInSimulator,
    seconds: float,
) -> None:
    """Whole groups for races, and a few items without the optimiser for overruns.

    A text that Oclgrind cannot run, though it runs the original, could hide anything.
    """
    problem, checks, key = case.problem, case.history.checks, canonical_json(parameters)
    replacement = chosen_in(problem.spec.replacements, parameters)
    if not (replacement and replacement.simulate):
        return
    limits = case.journal.device.limits
    sizes = [size for size in sizes if is_launchable(problem, parameters, size, limits)]
    whole = Manner(seconds, insists=True)
    sampled = Manner(seconds, literally=True, items=4, races=False)
    await asyncio.gather(*(simulated.run(parameters, sizes, each) for each in (whole, sampled)))
    for size in sizes:
        own = checks.known(key, canonical_json(size), "simulator")
        if own and not own.status and is_beyond_the_simulator(own.detail):
            await simulated.run(case.baseline, [size], whole)
            original = checks.known(case.baseline_key, own.size, "simulator")
            if original and not is_beyond_the_simulator(original.detail):
                finding = f"{UNSIMULATED}: {own.detail}; `simulate: false` in its spec waives that"
                case.record(replace(own, status="ok", findings=(finding,)))
