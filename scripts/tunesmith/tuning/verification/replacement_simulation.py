"""Simulate a replacement at the launches that it may serve, since it has no proof."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

import psutil

from tunesmith.digests import canonical_json
from tunesmith.specs.replacement import chosen_in
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.verification.findings import UNSIMULATED
from tunesmith.tuning.verification.launching import bytes_at, is_launchable
from tunesmith.tuning.verification.miniatures import with_short_buffers
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.simulated_checks import ChecksInSimulator
from tunesmith.tuning.verification.simulator import Manner, is_beyond_the_simulator

_MOST_SECONDS = 8
# Of a larger launch, whole groups run on the start of each buffer. The second limit takes seconds.
_USUAL_BYTES, _MOST_BYTES, _SHORT_BYTES = 8 << 20, 160 << 20, 3 << 20
_SHARES_MEMORY = re.compile(r"\b(?:__)?local\b|barrier")
# To find races, Oclgrind keeps 50 bytes for each byte. Two such workers get half of the memory.
_MEMORY_FOR_EACH_BYTE = 200


async def simulate_replacement(
    case: Case,
    parameters: Parameters,
    sizes: Sequence[Size],
    simulated: ChecksInSimulator,
    seconds: float,
) -> None:
    """`seconds` of processor time are for each size."""
    seconds = min(seconds, _MOST_SECONDS)
    await asyncio.gather(*(_simulate(case, parameters, it, simulated, seconds) for it in sizes))


async def _simulate(
    case: Case, parameters: Parameters, size: Size, simulated: ChecksInSimulator, seconds: float
) -> None:
    """Whole groups for races, and a few items without the optimiser for overruns.

    A text that Oclgrind cannot run, though it runs the original, could hide anything.
    """
    problem, checks = case.problem, case.history.checks
    replacement = chosen_in(problem.spec.replacements, parameters)
    assert replacement
    limits = case.journal.device.limits
    if not (replacement.simulate and is_launchable(problem, parameters, size, limits)):
        return
    is_worth_it = seconds >= _MOST_SECONDS and _SHARES_MEMORY.search(replacement.code)
    most = min(
        _MOST_BYTES if is_worth_it else _USUAL_BYTES,
        psutil.virtual_memory().available // _MEMORY_FOR_EACH_BYTE,
    )
    is_large = bytes_at(problem, parameters, size) > most
    short = with_short_buffers(problem, _SHORT_BYTES) if is_large else None
    whole = Manner(seconds, insists=True)
    sampled = Manner(seconds, literally=True, items=4, races=False)
    await asyncio.gather(
        simulated.run(parameters, [size], whole, short), simulated.run(parameters, [size], sampled)
    )
    own = checks.known(canonical_json(parameters), canonical_json(size), "simulator")
    if own and not own.status and is_beyond_the_simulator(own.detail):
        await simulated.run(case.baseline, [size], whole, short)
        original = checks.known(case.baseline_key, own.size, "simulator")
        if original and not is_beyond_the_simulator(original.detail):
            finding = f"{UNSIMULATED}: {own.detail}; `simulate: false` in its spec waives that"
            case.record(replace(own, status="ok", findings=(finding,)))
