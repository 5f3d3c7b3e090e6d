"""How each device fares with each promising configuration: measured, or else predicted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tunesmith.defaults.cases import Case, Floats, Indices
from tunesmith.devices.identity import Identity

POOL = 400


@dataclass(frozen=True)
class Estimates:
    """Matrices have a row for each device and a column for each configuration."""

    identities: list[Identity]
    configurations: list[str]
    slowdown: Floats
    doubt: Floats
    failed: NDArray[np.bool_]


def estimate(case: Case) -> Estimates:
    identities = list(case.failed)
    pool = _contenders(case)
    configurations = [case.configurations[index] for index in pool]
    slowdown = np.ones((len(identities), len(pool)))
    for row, identity in enumerate(identities):
        if timings := case.timings.get(identity):
            _, here, there = np.intersect1d(pool, timings.configurations, return_indices=True)
            slowdown[row, here] = timings.slowdowns[there]
    failed = np.array([[c in case.failed[i] for c in configurations] for i in identities], bool)
    return Estimates(identities, configurations, slowdown, slowdown * 0, failed)


def _contenders(case: Case) -> Indices:
    names = pd.Index(case.configurations, dtype=object)
    safe = ~names.isin(case.miscomputing)
    leaders = [t.configurations[safe[t.configurations]][:40] for t in case.timings.values()]
    return np.unique(np.concatenate([np.empty(0, np.intp), *leaders]))
