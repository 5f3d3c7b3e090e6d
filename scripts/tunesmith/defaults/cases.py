"""What is known about one kernel version at one size. Only within a case are times compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from tunesmith.defaults.evidence import REFUSED, Fault, KernelEvidence, Row
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.parameter_tables import Floats, Indices, ParameterTable, parameter_table
from tunesmith.devices.identity import Identity
from tunesmith.outcomes import MISCOMPUTED


class Measurements(NamedTuple):
    """One device's trials of one case."""

    device: str
    version: str
    size: str
    configurations: list[str]
    failures: dict[str, str]  # the status, by configuration
    times: Floats  # NaN where it failed
    local_memory: Floats


@dataclass
class KernelResults:
    """All that the merged files say of one kernel version."""

    kernel: KernelVersion
    measurements: list[Measurements] = field(default_factory=list)
    evidence: list[Row] = field(default_factory=list)
    failed_checks: list[Row] = field(default_factory=list)
    wrong_baselines: list[Row] = field(default_factory=list)
    stated_sizes: set[str] = field(default_factory=set)  # at which somebody stated a choice
    # On some device a work-group size changed the result, which leaves a verdict and no trials.
    is_size_dependent: bool = False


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


def cases_of(results: KernelResults, identities: Mapping[str, Identity]) -> Iterator[CaseResults]:
    """`identities` goes by device label."""
    kernel, evidence = results.kernel, _evidence_of(results, identities)
    failed = {identities[each.device]: set[str]() for each in results.measurements}
    miscomputing = set(evidence.barred)
    for fault in evidence.unexplained:
        if fault.status != REFUSED:
            failed.setdefault(fault.identity, set()).add(fault.parameters)
        if fault.status in MISCOMPUTED:
            miscomputing.add(fault.parameters)
    by_size: dict[str, list[Measurements]] = {size: [] for size in results.stated_sizes}
    for each in results.measurements:
        by_size.setdefault(each.size, []).append(each)
    for size, measured in sorted(by_size.items()):
        tried = sorted(set[str]().union(*(each.configurations for each in measured)))
        values = parameter_table(tried)
        allowed = kernel.allows(size, values)
        configurations = list(compress(tried, allowed))
        numbers = {text: number for number, text in enumerate(configurations)}
        failed_here: defaultdict[Identity, set[str]] = defaultdict(set)
        drivers: defaultdict[Identity, list[tuple[Indices, Floats]]] = defaultdict(list)
        memory = np.full(len(configurations), np.nan)
        for each in measured:
            identity = identities[each.device]
            if each.failures:
                failed_here[identity].update(each.failures)
            codes = np.array([numbers.get(text, -1) for text in each.configurations], np.intp)
            kept = codes >= 0
            drivers[identity].append((codes[kept], kernel.logarithms(each.times[kept])))
            np.fmax.at(memory, codes[kept], each.local_memory[kept])
        discredited = {*configurations} - {kernel.baseline} if results.is_size_dependent else ()
        yield CaseResults(
            kernel,
            size,
            configurations,
            values.where(allowed),
            _timings(drivers),
            dict(failed_here),
            {i: failed.get(i, set()) | failed_here.get(i, set()) for i in sorted(failed)},
            miscomputing.union(discredited),
            {configurations[n]: int(memory[n]) for n in np.flatnonzero(np.isfinite(memory))},
            evidence,
        )


def _evidence_of(results: KernelResults, identities: Mapping[str, Identity]) -> KernelEvidence:
    kernel = results.kernel
    faults = [
        Fault(identities[each.device], each.size, parameters, status)
        for each in results.measurements
        for parameters, status in each.failures.items()
    ]
    for row in results.failed_checks:
        if (row["method"], row["parameters"]) != ("trial", kernel.baseline):
            faults.append(
                Fault(identities[row["device"]], row["size"], row["parameters"], row["status"])
            )
    for row in results.wrong_baselines:
        faults.append(Fault(identities[row["device"]], row["size"], row["parameters"], REFUSED))
    passes = defaultdict(set)
    if kernel.parsed:
        faults = [*_allowed_today(kernel, faults)]
        doubted = {each.parameters for each in faults}
        for each in results.measurements:
            for parameters in doubted.intersection(each.configurations) - each.failures.keys():
                passes[parameters].add((identities[each.device], each.size))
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


def _timings(
    drivers: Mapping[Identity, Sequence[tuple[Indices, Floats]]],
) -> dict[Identity, Timings]:
    timings = {}
    for identity, measured in sorted(drivers.items()):
        configurations, pooled = measured[0] if len(measured) == 1 else _pooled(measured)
        order = np.lexsort((configurations, pooled))[: np.isfinite(pooled).sum()]
        if len(order):
            timings[identity] = Timings(configurations[order], pooled[order] - pooled[order[0]])
    return timings


def _pooled(drivers: Sequence[tuple[Indices, Floats]]) -> tuple[Indices, Floats]:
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
