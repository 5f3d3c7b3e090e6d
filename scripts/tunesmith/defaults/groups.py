"""Whose results count for a group of devices, and how much."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.cases import CaseResults
from tunesmith.defaults.estimates import Estimates
from tunesmith.defaults.parameter_tables import Floats
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.storage.results import LEVELS

PARENT_VOTES = 2.0  # a group's parent counts for as much as this many of its own devices

Fields = tuple[str, ...]  # the leading fields of an Identity


class DeviceGroup(NamedTuple):
    fields: Fields
    weights: Floats  # one for each row of the estimates; they sum to one
    eligible: NDArray[np.bool_]  # what failed on none of its devices, and may be lent to them


def groups_of(case: CaseResults, estimates: Estimates) -> Iterator[DeviceGroup]:
    """Those with a device that tried this size, parents first."""
    lengths = range(LEVELS["device"])
    rows: dict[Fields, list[int]] = {}
    for row, identity in enumerate(estimates.identities):
        for length in lengths:
            rows.setdefault(identity[:length], []).append(row)
    barred: dict[Fields, NDArray[np.bool_]] = {}
    for identity, failed in estimates.barred.items():
        for length in lengths:
            barred[identity[:length]] = barred.get(identity[:length], False) | failed
    count = len(estimates.identities)
    is_bound = np.array([_is_bound(case, each) for each in estimates.configurations], bool)
    weights: dict[Fields, Floats] = {(): np.full(count, 1 / count)}
    tried = {identity[:n] for identity in (*case.timings, *case.failed_here) for n in lengths}
    for fields in sorted(tried, key=lambda each: (len(each), each)):
        members, inherited = rows.get(fields, []), weights[fields[:-1]]
        if members == rows.get(fields[:-1]):
            weights[fields] = inherited  # the same devices say nothing new
        else:
            votes = inherited * PARENT_VOTES + np.bincount(np.array(members, int), minlength=count)
            weights[fields] = votes / votes.sum()
        eligible = ~is_bound
        if len(fields) == LEVELS["architecture"]:
            if not fields[-1]:  # Intel's, Arm's and Apple's GPUs of all generations
                continue
            eligible = eligible | _passed(case, fields, estimates.configurations)
        yield DeviceGroup(fields, weights[fields], eligible & ~barred[fields])


def _is_bound(case: CaseResults, parameters: str) -> bool:
    """Whether it promises the same bits, which holds only for the compiler that was checked."""
    problem = case.kernel.parsed
    if not problem or parameters == case.kernel.baseline:
        return False
    return bool(problem.spec.recorded) or reach_of(json.loads(parameters)) != Reach.ANY_LAUNCH


def _passed(case: CaseResults, group: Fields, configurations: list[str]) -> NDArray[np.bool_]:
    own = (each for identity, each in case.timings.items() if identity[: len(group)] == group)
    passed = {
        case.configurations[number] for each in own for number in each.configurations.tolist()
    }
    return np.array([each in passed for each in configurations], bool)
