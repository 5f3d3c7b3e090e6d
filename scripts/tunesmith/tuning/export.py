"""Write a tuning database. It holds nothing that the journal does not."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.expressions import Expression
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import DEVICE_TABLES, RESULTS, device_row
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.choosing import is_undecided, winner_of
from tunesmith.tuning.verification.check_history import METHOD, CheckHistory, rests_on_guesses
from tunesmith.tuning.workload import Workload

_Row = dict[str, object]

_UNTIMED = {"time_ms": None, "spread_ms": None, "energy_mj": None}


def export_results(
    target: Path, label: str, device: Device, workload: Workload, cases: Sequence[Case]
) -> None:
    tables: dict[str, list[_Row]] = {name: [] for name in DEVICE_TABLES}
    tables["devices"].append(device_row(label, device))
    tables["kernels"] = [
        {
            "version": version,
            "kernel": problem.name,
            "variant": problem.variant,
            "origin": problem.origin,
            "problem": problem.model_dump_json(),
        }
        for version, problem in {each.version: each for each in workload.problems}.items()
    ]
    for kernel, unfit in workload.left_out:
        why = {"kernel_id": kernel.id, "verdict": unfit.verdict, "reason": unfit.reason}
        tables["skipped"].append(
            {"device": label, "kernel": kernel.name, "version": None, "size": None, **why}
        )
    for case in cases:
        problem = case.problem
        key = {"device": label, "kernel": problem.name, "version": problem.version}
        for table, row in _rows(case):
            tables[table].append({**key, "size": case.size_key, **row})
    for checks in {case.problem.version: case.history.checks for case in cases}.values():
        key = {"device": label, "kernel": checks.problem.name, "version": checks.problem.version}
        for parameters in checks.configurations():
            for table, row in _check_rows(checks, parameters):
                tables[table].append({**key, "parameters": parameters, **row})
    with write_database(target, RESULTS) as database:
        for table, rows in tables.items():
            database.table(table).insert_all(rows)


def _rows(case: Case) -> Iterator[tuple[str, _Row]]:
    unfit = case.unfit or case.size_dependence()
    final = None if unfit else case.standing_final()
    if not final:
        # Without a sound baseline and a final, no trial is fit to become a default.
        verdict = unfit.verdict if unfit else "not_measured"
        reason = unfit.reason if unfit else "`only` names other kernels"
        yield "skipped", {"kernel_id": case.problem.id, "verdict": verdict, "reason": reason}
        return
    retimed = case.retimed()
    for sequence, first in enumerate(case.trials(), 1):
        trial = retimed.get(first.parameters, first)
        columns = ("parameters", "status", "time_ms", "spread_ms", "runs", "local_memory", "detail")
        measured = {column: getattr(trial, column) for column in (*columns, "seed", "tunesmith")}
        measured["energy_mj"] = trial.energy_mj
        if trial.status == "ok" and (bar := case.history.checks.bar(trial.parameters)):
            measured |= {"status": bar.status, "detail": bar.detail, **_UNTIMED}
        yield "trials", {**measured, "sequence": sequence, "in_final": first.parameters in retimed}
    baseline, winner = final.trials[0], winner_of(final)
    disturbed = "undecided" if is_undecided(final) else "estimated"
    yield (
        "best",
        {
            "parameters": winner.parameters,
            "time_ms": winner.time_ms,
            "spread_ms": winner.spread_ms,
            "baseline": baseline.parameters,
            "baseline_ms": baseline.time_ms,
            "baseline_spread_ms": baseline.spread_ms,
            "gflops": _giga_rate(case, case.problem.spec.flops, winner.time_ms),
            "gbps": _giga_rate(case, case.problem.spec.bytes, winner.time_ms),
            "energy_mj": winner.energy_mj,
            "baseline_energy_mj": baseline.energy_mj,
            "caches": case.caches,
            "disturbed": disturbed if final.disturbed else None,
        },
    )


def _check_rows(checks: CheckHistory, parameters: str) -> Iterator[tuple[str, _Row]]:
    for check in checks.checks(parameters):
        if check.status and (check.method, check.status) != ("trial", "ok"):
            columns = ("size", "method", "status", "detail")
            yield "checks", {column: getattr(check, column) for column in columns}
    if not checks.is_settled(parameters):
        return
    evidence, serves = checks.evidence[parameters], checks.serves(parameters)
    # The simplest failure says most, and a tuned size is the one that the user knows.
    failures = sorted(checks.failures(parameters), key=lambda each: each.method != "trial")
    failure = checks.bar(parameters) or (None if evidence.reason else next(iter(failures), None))
    unvaried = f"no other value of {' or '.join(evidence.pinned)} could be checked"
    if not evidence.pinned or reach_of(json.loads(parameters)) == Reach.THESE_VALUES:
        unvaried = ""  # the latter is built for its size anyway
    simulated, simulation = checks.simulation(parameters)
    found = [
        f"{finding}, with {' '.join(f'{name}={value}' for name, value in size.items())}"
        if size
        else finding
        for finding, size in checks.own_findings(parameters).items()
    ]
    yield (
        "evidence",
        {
            "serves": serves,
            "failing_size": failure and failure.size,
            "reason": evidence.reason or (failure.detail if failure else serves and unvaried),
            "method": METHOD,
            "suggestion": evidence.suggestion or None,
            "simulated": simulated,
            "simulation": simulation or None,
            "finding": None if rests_on_guesses(checks.problem) else min(found, default=None),
            "constraints": canonical_json([*map(str, checks.problem.spec.constraints)]),
        },
    )


def _giga_rate(case: Case, amount: Expression | None, time_ms: float | None) -> float | None:
    if not (amount and time_ms and amount.holds(case.size)):
        return None
    return amount.value(case.size) / time_ms / 1e6
