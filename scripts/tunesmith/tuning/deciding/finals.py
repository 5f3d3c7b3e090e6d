"""Settle a case: build the leaders as they will ship, and time them against the baseline."""

import asyncio
import json
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from tunesmith.logs import logger
from tunesmith.outcomes import Outcome
from tunesmith.storage.journal import Final
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.choosing import is_clear_gain, seems_a_gain, time_of
from tunesmith.tuning.deciding.disturbance import is_disturbed, survives_disturbance
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.services import Measurer

_FEWEST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 5, 15, 60
_FEWEST_LONG_ROUNDS = 3
_FEWEST_DISTURBED_ROUNDS, _MOST_DISTURBED_ROUNDS = 9, 20  # for a gain, and once time is up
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
            outcomes = await time_in_rounds(turn, len(field), seconds, case.expected_ms)
            if case.settings.objective == "energy":
                outcomes = await _with_power(workers, candidates, outcomes)
    if outcomes[0].status != "ok":
        raise outcomes[0].as_baseline_fault()
    trials = [case.trial(*pair) for pair in zip(field, outcomes, strict=True)]
    failed = [trial for trial in trials if trial.status != "ok"]
    for trial in failed:
        for each in case.twins_of(trial.parameters):  # or one of them might pass by luck
            case.record(replace(trial, parameters=each))
    if not failed:
        disturbed = is_disturbed(outcomes, case.expected_ms)
        doubted = [keys[index] for index in _doubted(outcomes)] if disturbed else []
        if case.baseline_key not in case.history.trials:
            case.record(trials[0])
        rounds, state = max(trial.runs for trial in trials), "disturbed" if disturbed else "quiet"
        logger.info(
            "%s: %d finalists, %d rounds, %s, %s", case, len(keys), rounds, case.caches, state
        )
        entrants = case.size_key, case.round, case.field_key(keys), tuple(trials)
        case.record(Final(*entrants, disturbed, tuple(doubted)))


async def _with_power(
    workers: DeviceWorkers, candidates: Sequence[Candidate], timed: Sequence[Outcome]
) -> list[Outcome]:
    outcomes = [*timed]
    for index, candidate in enumerate(candidates):
        if any(each.status != "ok" for each in outcomes):
            break
        got = await workers.measurer.run(Measurer.measure_power, candidate, time_of(timed[index]))
        outcomes[index] = replace(timed[index], watts=got.watts) if got.status == "ok" else got
    return outcomes


def _doubted(outcomes: Sequence[Outcome]) -> list[int]:
    """In a disturbed final, those whose gain may be the disturbance's doing."""
    baseline = outcomes[0]
    gaining = (index for index, each in enumerate(outcomes) if seems_a_gain(baseline, each))
    return [index for index in gaining if not survives_disturbance(baseline, outcomes[index])]


async def time_in_rounds(
    turn: Callable[[int], Awaitable[Outcome]],
    entrants: int,
    seconds: float,
    expected_ms: float = math.inf,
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
            outcomes[index] = got.after(outcomes[index])
        fastest = min(outcomes, key=time_of)
        running = [index for index in running if not _is_beaten(outcomes[index], fastest)]
        is_settled = _outlasts_disturbance if is_disturbed(outcomes, expected_ms) else _is_settled
        if len(running) <= 1 < entrants or is_settled(outcomes, number + 1, time.monotonic() > end):
            break
    return outcomes


def _is_beaten(outcome: Outcome, fastest: Outcome) -> bool:
    """A slow kernel that is far behind sits out the other rounds, which it would make long."""
    is_far_behind = min(outcome.times_ms) > max(_SLOW_MS, _LANDSLIDE * max(fastest.times_ms))
    return is_far_behind and len(outcome.times_ms) > 1 and survives_disturbance(outcome, fastest)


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


def _outlasts_disturbance(outcomes: Sequence[Outcome], rounds: int, is_overdue: bool) -> bool:
    """Small gains cannot be proven now, so only large ones are waited for."""
    baseline, fastest = outcomes[0], min(outcomes, key=time_of)
    is_long = time_of(fastest) > _SLOW_MS
    if survives_disturbance(baseline, fastest):
        return rounds >= (_FEWEST_LONG_ROUNDS if is_long else _FEWEST_DISTURBED_ROUNDS)
    if time_of(baseline) < _LANDSLIDE * time_of(fastest):
        return rounds >= (_FEWEST_LONG_ROUNDS if is_long else _FEWEST_ROUNDS)
    return is_overdue and rounds >= (_FEWEST_ROUNDS if is_long else _MOST_DISTURBED_ROUNDS)


def _is_precise(outcome: Outcome) -> bool:
    return (outcome.spread_ms or 0) < _PRECISION * time_of(outcome)
