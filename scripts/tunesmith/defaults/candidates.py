"""What every reachable device measures in round two, so that the devices' results overlap."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import CaseResults
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.groups import groups_of
from tunesmith.defaults.merging import Merge
from tunesmith.defaults.parameter_tables import Floats
from tunesmith.defaults.ranking import Ranking
from tunesmith.defaults.results_files import open_results
from tunesmith.defaults.trials import by_case, merge_trials, winners_of
from tunesmith.devices.identity import Identity
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS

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
                "parameters": [*map(json.loads, candidates_for(case, winners))],
            }
            for case, winners in (_shared_cases(merge) if len(merge.devices) > 1 else ())
            if case.timings
        ]
    target.write_text(json.dumps({"format": FORMAT, "candidates": entries}) + "\n")


def _shared_cases(merge: Merge) -> Iterator[tuple[CaseResults, dict[Identity, str]]]:
    """Each with its devices' winners."""
    local = [version for version, kernel in merge.kernels.items() if kernel.local]
    with TemporaryDirectory() as folder, write_database(Path(folder, "all.db"), RESULTS) as scratch:
        trials = merge_trials(merge, scratch.conn, local)
    shared = trials[trials.groupby("version")["device"].transform("nunique") > 1]
    winners = by_case(winners_of(merge, shared), merge)
    for case in merge.cases(shared):
        own = winners.get((case.kernel.version, case.size), {})
        yield case, {identity: preferred for identity, (preferred, *_) in own.items()}


def candidates_for(case: CaseResults, winners: Mapping[Identity, str]) -> list[str]:
    """Most promising first. What may suit all devices takes turns with what suits some."""
    estimates = estimate(case, winners, case.miscomputing)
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
