"""What is known about one kernel version at one size. Only within a case are times compared."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.parameter_tables import Floats, Indices, ParameterTable, parameter_table
from tunesmith.devices.identity import Identity
from tunesmith.storage.results import MISCOMPUTED


@dataclass(frozen=True)
class Timings:
    """What passed on one device, fastest first."""

    configurations: Indices
    slowdowns: Floats  # logarithms, against the device's own best


@dataclass(frozen=True)
class Case:
    kernel: KernelVersion
    size: str
    configurations: list[str]  # sorted; all that the spec allows and some device tried
    values: ParameterTable  # a row for each of them
    timings: dict[Identity, Timings]
    failed_here: dict[Identity, set[str]]
    failed: dict[Identity, set[str]]  # at any size; has every device that tried this version
    miscomputing: set[str]  # gave a wrong result or wrote out of bounds, anywhere
    local_memory: dict[str, int]


def cases_of(
    trials: pd.DataFrame, kernels: Mapping[str, KernelVersion], identities: Mapping[str, Identity]
) -> Iterator[Case]:
    """`trials` comes from `Stage.evidence`, and `identities` goes by device label."""
    for version, of_version in trials.groupby("version"):
        kernel = kernels[str(version)]
        failures = _allowed_today(kernel, of_version[of_version["status"] != "ok"])
        failed = {identities[label]: set[str]() for label in of_version["device"].unique()}
        failed |= _by_identity(failures, identities)
        miscomputing = set(failures.loc[failures["status"].isin(MISCOMPUTED), "parameters"])
        for size, rows in of_version.groupby("size"):
            failed_here = _by_identity(rows[rows["status"] != "ok"], identities)
            codes, tried = _numbered(rows["parameters"].tolist())
            values = parameter_table(tried)
            allowed = kernel.allows(str(size), values)
            configurations = list(compress(tried, allowed))
            rows = rows.assign(configuration=(allowed.cumsum() - 1)[codes])[allowed[codes]]
            memory = rows.groupby("configuration")["local_memory"].max().dropna()
            yield Case(
                kernel,
                str(size),
                configurations,
                values.where(allowed),
                _timings(rows, identities, kernel),
                failed_here,
                dict(sorted(failed.items())),
                miscomputing,
                {
                    configurations[i]: int(used)
                    for i, used in zip(memory.index.tolist(), memory.tolist(), strict=True)
                },
            )


def _allowed_today(kernel: KernelVersion, failures: pd.DataFrame) -> pd.DataFrame:
    """A failure that a constraint has since ruled out says nothing of other sizes."""
    kept = np.ones(len(failures), dtype=bool)
    for size, where in failures.groupby("size").indices.items() if kernel.parsed else ():
        codes, tried = _numbered(failures["parameters"].iloc[where].tolist())
        kept[where] = kernel.allows(str(size), parameter_table(tried))[codes]
    return failures[kept]


def _numbered(texts: list[str]) -> tuple[Indices, list[str]]:
    """Each text's place among the distinct ones, and those. pandas sorts texts far more slowly."""
    distinct = sorted(set(texts))
    places = {text: place for place, text in enumerate(distinct)}
    return np.fromiter(map(places.__getitem__, texts), np.intp, len(texts)), distinct


def _by_identity(
    rows: pd.DataFrame, identities: Mapping[str, Identity]
) -> dict[Identity, set[str]]:
    grouped: dict[Identity, set[str]] = {}
    for label, parameters in zip(rows["device"].tolist(), rows["parameters"].tolist(), strict=True):
        grouped.setdefault(identities[label], set()).add(parameters)
    return grouped


def _timings(
    rows: pd.DataFrame, identities: Mapping[str, Identity], kernel: KernelVersion
) -> dict[Identity, Timings]:
    codes = rows["configuration"].to_numpy()
    times = rows["time_ms"].where(rows["status"] == "ok").to_numpy(float)
    logs = kernel.logarithms(times)
    drivers: dict[Identity, list[tuple[Indices, Floats]]] = {}
    for label, where in rows.groupby("device").indices.items():
        drivers.setdefault(identities[str(label)], []).append((codes[where], logs[where]))
    timings = {}
    for identity, measured in sorted(drivers.items()):
        configurations, pooled = measured[0] if len(measured) == 1 else _pooled(measured)
        order = np.lexsort((configurations, pooled))[: np.isfinite(pooled).sum()]
        if len(order):
            timings[identity] = Timings(configurations[order], pooled[order] - pooled[order[0]])
    return timings


def _pooled(drivers: list[tuple[Indices, Floats]]) -> tuple[Indices, Floats]:
    """One device's drivers as one, at the speed of the one that measured most. NaN spreads."""
    reference, reference_logs = max(drivers, key=lambda driver: len(driver[0]))
    aligned = []
    for configurations, logs in drivers:
        _, here, there = np.intersect1d(configurations, reference, return_indices=True)
        gaps = logs[here] - reference_logs[there]
        gaps = gaps[np.isfinite(gaps)]
        aligned.append(logs - (np.median(gaps) if len(gaps) else 0))
    distinct, which = np.unique(np.concatenate([c for c, _ in drivers]), return_inverse=True)
    return distinct, np.bincount(which, np.concatenate(aligned)) / np.bincount(which)
