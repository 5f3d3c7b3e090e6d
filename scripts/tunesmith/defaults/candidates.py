"""What every reachable device measures in round two, so that the devices' results overlap."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import CaseResults, Measurements, cases_of
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.groups import groups_of
from tunesmith.defaults.merging import Merge
from tunesmith.defaults.parameter_tables import Floats
from tunesmith.defaults.ranking import Ranking
from tunesmith.defaults.results_files import open_results
from tunesmith.defaults.staging import Stage
from tunesmith.settings.imports import Aliases

FORMAT = 1
CANDIDATES = 32
OPTIMISM = 0.5

_OWN_LEADERS = 3


def pick_candidates(
    tuning: list[Path], imported: list[Path], target: Path, aliases: Aliases
) -> None:
    """List the configurations of the local kernels that may become defaults.

    A kernel with results from one device alone has nothing to gain.
    """
    with open_results(tuning, imported) as sources, threadpool_limits(1):
        merge = Merge(sources, aliases)
        entries = [
            {
                "version": case.kernel.version,
                "size": json.loads(case.size),
                "parameters": [*map(json.loads, candidates_for(case))],
            }
            for results in merge.results(_local_measurements(merge))
            if len({each.device for each in results.measurements}) > 1
            for case in cases_of(results, merge.identities)
            if case.timings
        ]
    target.write_text(json.dumps({"format": FORMAT, "candidates": entries}) + "\n")


def _local_measurements(merge: Merge) -> Iterator[Measurements]:
    versions = [*merge.adoptions, *(key for key, each in merge.kernels.items() if each.local)]
    with closing(sqlite3.connect(":memory:", uri=True)) as connection:
        stage = Stage(connection, merge.adoptions)
        for device in merge.devices:
            stage.load(device, versions)
            yield from stage.measurements()


def candidates_for(case: CaseResults) -> list[str]:
    """Most promising first. What may suit all devices takes turns with what suits some."""
    estimates = estimate(case, {}, case.miscomputing)
    ranking, groups = Ranking(estimates), list(groups_of(case, estimates))
    # Measuring removes doubt, so here doubt counts in a configuration's favour.
    hope = np.exp(-np.maximum(estimates.slowdown - OPTIMISM * estimates.doubt, 0))

    def leaders(scores: Floats) -> list[str]:
        order = np.argsort(-scores.round(6), kind="stable")[:CANDIDATES]
        return [estimates.configurations[column] for column in order]

    hopeful = [leaders(group.weights @ hope * group.eligible) for group in groups]
    measured = np.where(estimates.doubt == 0, np.exp(-estimates.slowdown), 0)
    particular = _in_turns(
        [*map(ranking.shortlist, groups), *(leaders(row)[:_OWN_LEADERS] for row in measured)]
    )
    return _in_turns([_in_turns(hopeful), particular])[:CANDIDATES]


def _in_turns(lists: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))
