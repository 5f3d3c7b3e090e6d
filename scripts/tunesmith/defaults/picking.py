"""Write `defaults.db`."""

import multiprocessing
import signal
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import Case, cases_of
from tunesmith.defaults.merging import TRIAL, Merge, best_rows
from tunesmith.defaults.parameter_tables import parameter_table
from tunesmith.defaults.shortlists import default_rows
from tunesmith.defaults.sources import open_sources
from tunesmith.defaults.staging import Stage
from tunesmith.devices.identity import Identity
from tunesmith.logs import logger
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS

_ByCase = dict[tuple[str, str], dict[Identity, list[str]]]
_Task = tuple[Case, dict[Identity, list[str]], dict[Identity, list[str]]]

_CASES_PER_PROCESS = 8  # fewer are not worth another process


def pick_defaults(
    tuning: list[Path], imported: list[Path], target: Path, aliases: Aliases, cores: int = 1
) -> None:
    """Merge all results, and choose a shortlist for each device and each group of devices."""
    with open_sources(tuning, imported) as sources, write_database(target, RESULTS) as database:
        merge = Merge(sources, aliases)
        if merge.devices:
            with threadpool_limits(1):  # the matrices are small, and sums keep one order
                _fill(database, merge, cores)
    logger.info("merged %d kernel versions on %d devices", len(merge.kernels), len(merge.devices))


def _fill(connection: sqlite3.Connection, merge: Merge, cores: int) -> None:
    _insert(connection, "kernels", map(astuple, merge.kernels.values()))
    for entry in merge.devices:
        device = entry.device
        description = (device.driver, device.model_dump_json(), entry.details)
        _insert(connection, "devices", [(entry.label, *device.identity, *description)])
    confirmed, choices, skipped = map(merge.table, ("best", "choices", "skipped"))
    for name, rows in (("skipped", skipped), ("choices", choices)):
        _insert_frame(connection, name, rows.drop(columns="local").drop_duplicates())

    stage, stated_rows = Stage(connection, merge.adoptions), confirmed.groupby("device").indices
    keys = confirmed[TRIAL[1:]].to_numpy()
    evidence, fastest, standing = [], [], []
    for entry in merge.devices:
        stage.load(entry)
        stage.store()
        evidence.append(stage.evidence())
        fastest += stage.fastest()
        standing += [n for n in stated_rows.get(entry.label, ()) if stage.has_passed(*keys[n])]
    columns = [*TRIAL, "time_ms", "spread_ms"]
    best = best_rows(
        confirmed.iloc[[*map(int, standing)]], pd.DataFrame(fastest, columns=columns, dtype=object)
    )
    _insert_frame(connection, "best", best.drop(columns="local"))

    identities = {entry.label: entry.device.identity for entry in merge.devices}
    # Of one device's drivers, the one here speaks first, then one whose winner was confirmed.
    preferred = best.sort_values(["local", "time_ms"], ascending=[False, True], kind="stable")
    own, stated = _by_case(preferred, identities), _by_case(choices, identities)
    _warn_of_conflicts(stated, merge)
    measured = cases_of(pd.concat(evidence, ignore_index=True), merge.kernels, identities)
    cases = _with_stated_cases(_with_discredit(measured, skipped), stated, merge)
    keyed = ((case, (case.kernel.version, case.size)) for case in cases)
    tasks = ((case, own.get(key, {}), stated.get(key, {})) for case, key in keyed)
    for ranked in _in_processes(tasks, min(cores, len(own) // _CASES_PER_PROCESS)):
        _insert(connection, "defaults", ranked)


def _in_processes(tasks: Iterable[_Task], count: int) -> Iterator[list[tuple[object, ...]]]:
    if count < 2:
        yield from map(_ranked, tasks)
        return
    # A fork imports nothing again, and is safe here: this process has started no threads.
    context = multiprocessing.get_context("fork")
    with context.Pool(count, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        yield from pool.imap(_ranked, tasks)


def _ranked(task: _Task) -> list[tuple[object, ...]]:
    return list(default_rows(*task))


def _with_discredit(cases: Iterable[Case], skipped: pd.DataFrame) -> Iterator[Case]:
    """A device on which a work-group size changed the result leaves a verdict, and no trials."""
    discredited = set(skipped.loc[skipped["verdict"] == "size_dependent", "version"])
    for case in cases:
        if case.kernel.version in discredited:
            case.miscomputing.update(c for c in case.configurations if c != case.kernel.baseline)
        yield case


def _with_stated_cases(measured: Iterable[Case], stated: _ByCase, merge: Merge) -> Iterator[Case]:
    """Add the sizes that nobody timed. What failed at other sizes counts for them too."""
    remaining = dict.fromkeys(sorted(stated))
    failures = {}
    for case in measured:
        remaining.pop((case.kernel.version, case.size), None)
        failures[case.kernel.version] = (case.failed, case.miscomputing)
        yield case
    for version, size in remaining:
        failed, miscomputing = failures.get(version, ({}, set()))
        kernel, values = merge.kernels[version], parameter_table([])
        yield Case(kernel, size, [], values, {}, {}, failed, miscomputing, {})


def _by_case(rows: pd.DataFrame, identities: Mapping[str, Identity]) -> _ByCase:
    grouped: _ByCase = {}
    for label, version, size, parameters in rows[
        ["device", "version", "size", "parameters"]
    ].values:
        grouped.setdefault((version, size), {}).setdefault(identities[label], []).append(parameters)
    return grouped


def _warn_of_conflicts(stated: _ByCase, merge: Merge) -> None:
    for (version, size), by_device in stated.items():
        for identity, choices in by_device.items():
            if len(set(choices)) > 1:
                logger.warning(
                    "files state different choices for `%s` %s on %s; they rank as %s",
                    *(merge.kernels[version].kernel, size, identity.name, ", ".join(choices)),
                )


def _insert_frame(connection: sqlite3.Connection, table: str, rows: pd.DataFrame) -> None:
    _insert(connection, table, rows.to_numpy(object).tolist())  # SQLite stores NaN as NULL


def _insert(connection: sqlite3.Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    width = len(connection.execute(f"SELECT * FROM {table} LIMIT 0").description)
    connection.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * width)})", rows)
