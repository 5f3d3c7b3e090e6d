"""What is known about one kernel version at one size. Only within a case are times compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tunesmith.defaults.evidence import REFUSED, Fault, KernelEvidence, Row
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.parameter_tables import Floats, Indices, ParameterTable
from tunesmith.devices.identity import Identity
from tunesmith.outcomes import MISCOMPUTED


@dataclass
class KernelResults:
    """All that the merged files say of one kernel version, besides its trials."""

    kernel: KernelVersion
    evidence: list[Row] = field(default_factory=list)
    failed_checks: list[Row] = field(default_factory=list)
    wrong_baselines: list[Row] = field(default_factory=list)
    stated_sizes: set[str] = field(default_factory=set)  # at which somebody stated a choice
    # On some device a work-group size changed the result, or the extracted kernel differed from
    # the program's. That leaves a verdict and no trials.
    is_discredited: bool = False


@dataclass(frozen=True)
class Timings:
    """What passed on one device, fastest first."""

    configurations: Indices
    slowdowns: Floats  # logarithms, against the device's own best


@dataclass(frozen=True)
class CaseResults:
    kernel: KernelVersion
    size: str
    configurations: list[str]  # sorted; all that the spec allows and some device tried
    values: ParameterTable  # a row for each of them
    timings: dict[Identity, Timings]
    failed_here: dict[Identity, set[str]]
    # Here, or at any size that its evidence does not allow for. Has every device that tried it.
    failed: dict[Identity, set[str]]
    miscomputing: set[str]  # gave a wrong result or went out of bounds, likewise, on any device
    local_memory: dict[str, int]
    evidence: KernelEvidence


def cases_of(
    results: KernelResults, trials: pd.DataFrame, identities: Mapping[str, Identity]
) -> Iterator[CaseResults]:
    """`trials` are the kernel's own, and `identities` goes by device label."""
    kernel, labels = results.kernel, trials["device"].unique()
    hardware = sorted({identities[label] for label in labels})
    places = {identity: place for place, identity in enumerate(hardware)}
    trials = pd.DataFrame(
        {
            **{name: trials[name].astype(object) for name in ("device", "size", "parameters")},
            "identity": trials["device"].map({it: places[identities[it]] for it in labels}),
            "status": trials["status"],
            "log": kernel.logarithms(trials["time_ms"].where(trials["status"] == "ok").to_numpy()),
            "local_memory": trials["local_memory"],
        }
    ).astype({"identity": int})
    faults = _trials_as_faults(trials[trials["status"] != "ok"], identities)
    evidence = _evidence_of(results, trials, faults, identities)
    failed = {identity: set[str]() for identity in hardware}
    miscomputing = set(evidence.barred)
    for fault in evidence.unexplained:
        if fault.status != REFUSED:
            failed.setdefault(fault.identity, set()).add(fault.parameters)
        if fault.status in MISCOMPUTED:
            miscomputing.add(fault.parameters)
    for size in sorted({*trials["size"].unique(), *results.stated_sizes}):
        here = trials[trials["size"] == size]
        configurations, values = kernel.allowed_table(size, here["parameters"].unique())
        numbers = pd.Index(configurations, dtype=object).get_indexer(pd.Index(here["parameters"]))
        allowed = here.assign(number=numbers)[numbers >= 0]
        memory = allowed.groupby("number")["local_memory"].max()
        memory = memory[np.isfinite(memory)]
        failed_here: defaultdict[Identity, set[str]] = defaultdict(set)
        for fault in faults:
            if fault.size == size:
                failed_here[fault.identity].add(fault.parameters)
        discredited = {*configurations} - {kernel.baseline} if results.is_discredited else ()
        yield CaseResults(
            kernel,
            size,
            configurations,
            values,
            {hardware[place]: each for place, each in _ranked(allowed).items()},
            dict(failed_here),
            {i: failed.get(i, set()) | failed_here.get(i, set()) for i in sorted(failed)},
            miscomputing.union(discredited),
            {configurations[n]: int(most) for n, most in zip(memory.index, memory, strict=True)},
            evidence,
        )


def _trials_as_faults(trials: pd.DataFrame, identities: Mapping[str, Identity]) -> list[Fault]:
    columns = (trials[name].tolist() for name in ("device", "size", "parameters", "status"))
    return [Fault(identities[device], *rest) for device, *rest in zip(*columns, strict=True)]


def _evidence_of(
    results: KernelResults,
    trials: pd.DataFrame,
    failed_trials: Iterable[Fault],
    identities: Mapping[str, Identity],
) -> KernelEvidence:
    kernel, faults = results.kernel, [*failed_trials]
    for row in results.failed_checks:
        if (row["method"], row["parameters"]) != ("trial", kernel.baseline):
            faults.append(
                Fault(identities[row["device"]], row["size"], row["parameters"], row["status"])
            )
    for row in results.wrong_baselines:
        faults.append(Fault(identities[row["device"]], row["size"], row["parameters"], REFUSED))
    passes = defaultdict(set)
    if kernel.parsed and (faults := [*_allowed_today(kernel, faults)]):
        doubted = trials["parameters"].isin({each.parameters for each in faults})
        passed = trials.loc[doubted & (trials["status"] == "ok"), ["parameters", "device", "size"]]
        for parameters, device, size in passed.to_numpy():
            passes[parameters].add((identities[device], size))
    rows = [(identities[row["device"]], row) for row in results.evidence]
    return KernelEvidence(kernel, rows, faults, passes)


def _allowed_today(kernel: KernelVersion, faults: Iterable[Fault]) -> Iterator[Fault]:
    """A failure that a constraint has since ruled out says nothing of other sizes."""
    by_size = defaultdict(list)
    for fault in faults:
        by_size[fault.size].append(fault)
    for size, alike in by_size.items():
        allowed = {*kernel.allowed(size, sorted({each.parameters for each in alike}))}
        yield from (each for each in alike if each.parameters in allowed)


def _ranked(trials: pd.DataFrame) -> dict[Any, Timings]:
    """By identity."""
    if trials.duplicated(["identity", "number"]).any():
        trials = _pooled(trials)
    ranked = trials[np.isfinite(trials["log"])].sort_values(["identity", "log", "number"])
    numbers, logs = ranked["number"].to_numpy(), ranked["log"].to_numpy()
    return {
        identity: Timings(numbers[rows], logs[rows] - logs[rows[0]])
        for identity, rows in ranked.groupby("identity").indices.items()
    }


def _pooled(trials: pd.DataFrame) -> pd.DataFrame:
    """Each device's drivers as one, at the speed of the one that measured most.

    A configuration that failed under any of them has no time.
    """
    key = ["identity", "number"]
    busiest = trials.groupby(["device", "identity"]).size().groupby("identity").idxmax().str[0]
    reference = trials.loc[trials["device"].isin(busiest), [*key, "log"]]
    paired = trials.merge(reference, "left", key, suffixes=("", "_reference"))
    gaps = (paired["log"] - paired["log_reference"]).groupby(paired["device"]).transform("median")
    aligned = paired.assign(log=paired["log"] - gaps.fillna(0))
    return aligned.groupby(key)["log"].mean(skipna=False).reset_index()
