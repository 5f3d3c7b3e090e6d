"""Settle a case: build the leaders as they will ship, and time them against the baseline."""

import asyncio
import json
import time
from dataclasses import replace

from tunesmith.digests import digest
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Final
from tunesmith.tuning.cases import Case, is_clear_gain
from tunesmith.tuning.device_workers import DeviceWorkers
from tunesmith.tuning.programs import Candidate
from tunesmith.tuning.running.services import Measurer

_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 15
_SHARE_OF_BUDGET = 0.05
_PRECISION = 0.003  # a standard error at which more rounds would change nothing
_TURN_SECONDS = 0.001  # a quick kernel runs many times in each turn


async def hold_final(case: Case, rig: DeviceWorkers) -> None:
    """A finalist that fails here is recorded as failed, and the next in line takes its place."""
    while not case.final():
        keys = case.finalists()
        field = [json.loads(key) for key in keys]
        builds = await asyncio.gather(*(rig.pool.build_alone(case, each) for each in field))
        outcomes = [built if isinstance(built, Outcome) else Outcome("ok") for [built] in builds]
        candidates = [built for [built] in builds if isinstance(built, Candidate)]
        if len(candidates) == len(field):
            async with rig.turns.measuring():
                outcomes = await _take_turns(case, rig, candidates)
        if outcomes[0].status != "ok":
            raise outcomes[0].as_baseline_fault()
        trials = [case.trial(*pair) for pair in zip(field, outcomes, strict=True)]
        failed = [trial for trial in trials if trial.status != "ok"]
        for trial in failed:
            case.record(trial)
        if not failed:
            if case.baseline_key not in case.history.trials:
                case.record(trials[0])
            case.record(Final(case.size_key, case.round, digest(keys), tuple(trials)))


async def _take_turns(case: Case, rig: DeviceWorkers, candidates: list[Candidate]) -> list[Outcome]:
    """Interleaved, so that a drifting clock or a busy neighbour slows all alike."""
    outcomes = [Outcome("ok")] * len(candidates)
    end = time.monotonic() + _SHARE_OF_BUDGET * case.settings.seconds
    for number in range(_MOST_ROUNDS):
        for turn in range(len(candidates)):
            index = (number + turn) % len(candidates)
            got = await rig.station.run(Measurer.check_and_time, candidates[index], _TURN_SECONDS)
            if got.status != "ok":
                outcomes[index] = got
                return outcomes
            outcomes[index] = replace(got, times_ms=outcomes[index].times_ms + got.times_ms)
        is_enough = all(map(_is_precise, outcomes)) or (
            time.monotonic() > end and _is_decided(outcomes)
        )
        if number + 1 >= _FEWEST_ROUNDS and is_enough:
            break
    return outcomes


def _is_precise(outcome: Outcome) -> bool:
    return (outcome.spread_ms or 0) < _PRECISION * (outcome.time_ms or 0)


def _is_decided(outcomes: list[Outcome]) -> bool:
    """On a noisy device, a real gain needs more rounds to show."""
    fastest = min(outcomes, key=lambda outcome: outcome.time_ms or 0)
    return fastest is outcomes[0] or is_clear_gain(outcomes[0], fastest)
