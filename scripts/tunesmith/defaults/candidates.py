"""What every reachable device measures in round two, so that the devices' results overlap."""

import json
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import Case, cases_of, evidence_of
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.merging import Merge
from tunesmith.defaults.sources import open_sources
from tunesmith.settings.imports import Aliases

FORMAT = 1
CANDIDATES = 40


def pick_candidates(
    tuning: list[Path], imported: list[Path], target: Path, aliases: Aliases
) -> None:
    """List the configurations of the local kernels that may become defaults."""
    entries = []
    with open_sources(tuning, imported) as sources, threadpool_limits(1):
        merge = Merge(sources, aliases)
        identities = {entry.label: entry.device.identity for entry in merge.devices}
        if evidence := [evidence_of(trials) for trials in merge.trials(local_versions=True)]:
            trials = pd.concat(evidence, ignore_index=True)
            entries = [
                {
                    "version": case.kernel.version,
                    "size": json.loads(case.size),
                    "parameters": [*map(json.loads, candidates_for(case))],
                }
                for case in cases_of(trials, merge.kernels, identities)
                if case.timings
            ]
    target.write_text(json.dumps({"format": FORMAT, "candidates": entries}) + "\n")


def candidates_for(case: Case) -> list[str]:
    estimates = estimate(case)
    order = estimates.slowdown.mean(axis=0).argsort(kind="stable")
    return [estimates.configurations[i] for i in order[:CANDIDATES]]
