"""Whose results count for a group of devices, and how much."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.cases import CaseResults
from tunesmith.defaults.estimates import Estimates
from tunesmith.defaults.parameter_tables import Floats
from tunesmith.storage.results import LEVELS

PARENT_VOTES = 2.0  # a group's parent counts for as much as this many of its own devices

Fields = tuple[str, ...]  # the leading fields of an Identity


class DeviceGroup(NamedTuple):
    fields: Fields
    weights: Floats  # one for each row of the estimates; they sum to one
    eligible: NDArray[np.bool_]  # what failed on none of its devices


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
    weights: dict[Fields, Floats] = {(): np.full(count, 1 / count)}
    tried = {identity[:n] for identity in (*case.timings, *case.failed_here) for n in lengths}
    for fields in sorted(tried, key=lambda each: (len(each), each)):
        members, inherited = rows.get(fields, []), weights[fields[:-1]]
        if members == rows.get(fields[:-1]):
            weights[fields] = inherited  # the same devices say nothing new
        else:
            votes = inherited * PARENT_VOTES + np.bincount(np.array(members, int), minlength=count)
            weights[fields] = votes / votes.sum()
        yield DeviceGroup(fields, weights[fields], ~barred[fields])
