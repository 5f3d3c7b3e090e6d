"""How each device fares with each promising configuration: measured, or else predicted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.cases import CaseResults, Timings
from tunesmith.defaults.model import embed, predict
from tunesmith.defaults.parameter_tables import Floats, Indices
from tunesmith.devices.identity import Identity

# These bound the work for one case, however many devices and trials it has.
CONTENDERS = 300
TRAINING_POINTS = 6000
_WIDELY_MEASURED = 48
_TRAINING_RANGE = (40, 256)  # for each device

_HAIR = 1e-3


@dataclass(frozen=True)
class Estimates:
    """Matrices have a row for each device with times, and a column for each configuration."""

    identities: list[Identity]
    configurations: list[str]  # each passed on some device, and is not excluded
    points: Floats
    bulk: Floats
    slowdown: Floats  # logarithms; infinite where it failed
    doubt: Floats  # the standard deviation of a prediction; zero for a measurement
    trend: Floats  # what the configuration's neighbours suggest, measured or not
    barred: dict[Identity, NDArray[np.bool_]]  # what failed, also on devices without times


def estimate(case: CaseResults, winners: Mapping[Identity, str], excluded: set[str]) -> Estimates:
    index = {configuration: number for number, configuration in enumerate(case.configurations)}
    timings = [_led_by(each, index.get(winners.get(i, ""))) for i, each in case.timings.items()]
    pool = _contenders(
        timings,
        safe=~_among(excluded, index),
        unfailing=~_among(excluded.union(*case.failed.values()), index),
    )
    configurations = [case.configurations[number] for number in pool]
    columns = {configuration: column for column, configuration in enumerate(configurations)}
    barred = {identity: _among(failed, columns) for identity, failed in case.failed.items()}
    points, bulk = embed(case.values)
    wanted, known = points[pool], np.full(len(index), np.nan)
    slowdown, doubt, trend = np.zeros((3, len(timings), len(pool)))
    budget = int(np.clip(TRAINING_POINTS // len(timings), *_TRAINING_RANGE))
    for row, (identity, each) in enumerate(zip(case.timings, timings, strict=True)):
        sample = _leaders_and_a_spread(len(each.slowdowns), budget)
        trend[row], spread = predict(
            points[each.configurations[sample]], each.slowdowns[sample], wanted
        )
        known[each.configurations] = each.slowdowns
        measured = np.where(barred[identity], np.inf, known[pool])
        known[each.configurations] = np.nan
        slowdown[row] = np.where(np.isnan(measured), trend[row], measured)
        doubt[row] = spread * np.isnan(measured)
    return Estimates(
        list(case.timings), configurations, wanted, bulk[pool], slowdown, doubt, trend, barred
    )


def _among(configurations: Iterable[str], index: Mapping[str, int]) -> NDArray[np.bool_]:
    mask = np.zeros(len(index), dtype=bool)
    mask[[index[each] for each in configurations if each in index]] = True
    return mask


def _led_by(timings: Timings, winner: int | None) -> Timings:
    """Whatever seemed to beat the winner that tuning confirmed was lucky."""
    is_winner = timings.configurations == winner
    if is_winner[0] or not is_winner.any():
        return timings
    slowdowns = np.maximum(timings.slowdowns - timings.slowdowns[is_winner], _HAIR) * ~is_winner
    order = slowdowns.argsort(kind="stable")
    return Timings(timings.configurations[order], slowdowns[order])


def _contenders(
    timings: list[Timings], safe: NDArray[np.bool_], unfailing: NDArray[np.bool_]
) -> Indices:
    """Each device's leaders, and what does well on many devices without leading on any."""
    depth = max(1, CONTENDERS // len(timings))
    chosen = [
        each.configurations[mask[each.configurations]][:depth]
        for each in timings
        for mask in (safe, unfailing)
    ]
    passed = np.concatenate([each.configurations for each in timings])
    shares = np.exp(-np.concatenate([each.slowdowns for each in timings]))
    support = np.bincount(passed, shares, len(safe))
    for mask in (safe, unfailing):
        order = np.argsort(-support * mask, kind="stable")[:_WIDELY_MEASURED]
        chosen.append(order[support[order] * mask[order] > 0])
    return np.unique(np.concatenate(chosen))


def _leaders_and_a_spread(count: int, budget: int) -> Indices:
    if count <= budget:
        return np.arange(count)
    spread = np.linspace(budget // 2, count - 1, budget - budget // 2).astype(np.intp)
    return np.concatenate([np.arange(budget // 2), spread])
