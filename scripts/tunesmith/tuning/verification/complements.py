"""Slower entries that a shortlist needs, since its leaders do not fit every launch."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tunesmith.expressions import code_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import WORK_GROUP, Reach, reach_of
from tunesmith.tuning.verification.launching import launch_conditions
from tunesmith.tuning.verification.rules import Size

_MOST_FOR_OTHER_GRIDS = 6


def with_complements(
    problem: Problem, size: Size, leaders: Sequence[str], fastest_first: Sequence[str]
) -> list[str]:
    """The leaders, then the fastest that assumes less, and those that fit other grids."""
    has_work_groups = WORK_GROUP[0] in problem.spec.parameters
    if not (has_work_groups or problem.spec.rewriting or problem.spec.replacements) or not leaders:
        return [*leaders]
    ranked = [*dict.fromkeys([*leaders, *fastest_first])]
    parsed = [json.loads(each) for each in ranked]
    reaches = np.array([reach_of(each) for each in parsed])
    chosen = np.arange(len(ranked)) < len(leaders)
    chosen[1:] |= reaches[1:] < np.minimum.accumulate(reaches)[:-1]
    if has_work_groups and problem.spec.recorded:
        # A program builds few forms, so only the fastest of those that fit most grids is added.
        counts = _fits(problem, size, parsed).sum(axis=1) * (reaches < Reach.THESE_VALUES)
        chosen[counts.argmax()] = True
    elif has_work_groups:
        fits, spare = _fits(problem, size, parsed), _MOST_FOR_OTHER_GRIDS
        for row in np.flatnonzero(~chosen):
            earlier = chosen[:row] & (reaches[:row] <= reaches[row])
            if spare and (fits[row] & ~fits[:row][earlier].any(axis=0)).any():
                chosen[row], spare = True, spare - 1
    return [each for each, is_chosen in zip(ranked, chosen, strict=True) if is_chosen]


def _fits(problem: Problem, size: Size, parsed: Sequence[dict[str, int]]) -> NDArray[np.bool_]:
    """A row for each configuration, and a column for each of some sizes near the tuned one."""
    extents = {n for launch in problem.launches for e in launch.global_size for n in e.names}
    varied = sorted(extents & size.keys())
    probes = [dict(size)] + [
        {**size, **{name: size[name] + 2**power for name in names}}
        for names in (*([name] for name in varied), varied)
        for power in range(10)
    ]
    values = {name: np.array([[probe[name] for probe in probes]]) for name in size}
    values |= {name: np.array([[code_of(each[name])] for each in parsed]) for name in parsed[0]}
    fits = np.ones((len(parsed), len(probes)), bool)
    for condition in launch_conditions(problem, None):
        fits &= condition.holds(values)
    return fits
