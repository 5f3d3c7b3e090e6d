"""Settle a case: build the leaders as they will ship, and time them against the baseline."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from tunesmith.digests import digest
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Final
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.choosing import is_clear_gain, time_of
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.services import Measurer

_FEWEST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 5, 15, 60
_FEWEST_LONG_ROUNDS = 3
_SLOW_MS = 20.0
_SHARE_OF_BUDGET = 0.05
_LEAST_SECONDS = 0.25
_PRECISION = 0.003  # a standard error at which more rounds would change nothing
_LANDSLIDE = 1.3  # times the leader's worst time
_TURN_SECONDS = 0.001  # a quick kernel runs many times in each turn


async def hold_final(case: Case, workers: DeviceWorkers) -> None:
    """Among the present finalists. One that fails is recorded as failed, and there is no final."""
    keys = case.finalists()
    field = [json.loads(key) for key in keys]
    builds = await asyncio.gather(*(workers.compile_pool.build_alone(case, each) for each in field))
    outcomes = [built if isinstance(built, Outcome) else Outcome("ok") for built in builds]
    candidates = [built for built in builds if isinstance(built, Candidate)]

    def turn(index: int) -> Awaitable[Outcome]:
        return workers.measurer.run(Measurer.check_and_time, candidates[index], _TURN_SECONDS)

    if len(candidates) == len(field):
        async with workers.cpu_exclusion.measuring():
            seconds = max(_SHARE_OF_BUDGET * case.settings.seconds, _LEAST_SECONDS)
            outcomes = await time_in_rounds(turn, len(field), seconds)
    if outcomes[0].status != "ok":
        raise outcomes[0].as_baseline_fault()
    trials = [case.trial(*pair) for pair in zip(field, outcomes, strict=True)]
    failed = [trial for trial in trials if trial.status != "ok"]
    for trial in failed:
        for each in case.twins_of(trial.parameters):  # or one of them might pass by luck
            case.record(replace(trial, parameters=each))
    if not failed:
        if case.baseline_key not in case.history.trials:
            case.record(trials[0])
        case.record(Final(case.size_key, case.round, digest(keys), tuple(trials)))


async def time_in_rounds(
    turn: Callable[[int], Awaitable[Outcome]], entrants: int, seconds: float
) -> list[Outcome]:
    """Interleaved, so that a drifting clock or a busy neighbour slows all alike.

    The first entrant is the baseline. The first failure ends it.
    """
    outcomes = [Outcome("ok")] * entrants
    running, end = [*range(entrants)], time.monotonic() + seconds
    for number in range(_MOST_ROUNDS):
        first = number % len(running)
        for index in running[first:] + running[:first]:
            got = await turn(index)
            if got.status != "ok":
                outcomes[index] = got
                return outcomes
            outcomes[index] = replace(got, times_ms=outcomes[index].times_ms + got.times_ms)
        fastest = min(outcomes, key=time_of)
        running = [index for index in running if not _is_beaten(outcomes[index], fastest)]
        is_alone = len(running) <= 1 < entrants
        if is_alone or _is_settled(outcomes, number + 1, is_overdue=time.monotonic() > end):
            break
    return outcomes


def _is_beaten(outcome: Outcome, fastest: Outcome) -> bool:
    """A slow kernel that is far behind sits out the other rounds, which it would make long."""
    is_far_behind = min(outcome.times_ms) > max(_SLOW_MS, _LANDSLIDE * max(fastest.times_ms))
    return is_far_behind and len(outcome.times_ms) > 1 and is_clear_gain(outcome, fastest)


def _is_settled(outcomes: Sequence[Outcome], rounds: int, is_overdue: bool) -> bool:
    baseline, fastest = outcomes[0], min(outcomes, key=time_of)
    is_long = is_overdue and time_of(fastest) > _SLOW_MS  # a long run averages its own noise
    if rounds < (_FEWEST_LONG_ROUNDS if is_long else _FEWEST_ROUNDS):
        return False
    rivals = [each for each in outcomes if each is fastest or not is_clear_gain(each, fastest)]
    # On a noisy device, a real gain needs more rounds to show.
    is_decided = fastest is baseline or is_clear_gain(baseline, fastest)
    if all(map(_is_precise, rivals)) or (is_decided and len(rivals) == 1):
        return True
    if rounds < _USUAL_ROUNDS:
        return is_long or (is_decided and is_overdue)
    return is_decided or is_overdue


def _is_precise(outcome: Outcome) -> bool:
    return (outcome.spread_ms or 0) < _PRECISION * time_of(outcome)
