"""Write `defaults.db`."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from operator import itemgetter
from pathlib import Path

from sqlite_utils import Database
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import CaseResults, Measurements, cases_of
from tunesmith.defaults.evidence import Row
from tunesmith.defaults.merging import Merge
from tunesmith.defaults.refusals import refusal_rows
from tunesmith.defaults.results_files import open_results
from tunesmith.defaults.shortlists import default_rows
from tunesmith.defaults.staging import Stage
from tunesmith.devices.identity import Identity
from tunesmith.errors import TunesmithError
from tunesmith.logs import logger
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import WorkerLost

_ByCase = dict[tuple[str, str], dict[Identity, list[str]]]
_Task = tuple[CaseResults, dict[Identity, list[str]], dict[Identity, list[str]]]

_CASES_PER_PROCESS = 8  # fewer are not worth another process

_case_of = itemgetter("device", "kernel", "version", "size")


def pick_defaults(
    tuning: list[Path], imported: list[Path], target: Path, aliases: Aliases, cores: int = 1
) -> None:
    """Merge all results, and choose a shortlist for each device and each group of devices."""
    with open_results(tuning, imported) as sources, write_database(target, RESULTS) as database:
        merge = Merge(sources, aliases)
        if merge.devices:
            with threadpool_limits(1):  # the matrices are small, and sums keep one order
                _fill(database, merge, cores)
    logger.info("merged %d kernel versions on %d devices", len(merge.kernels), len(merge.devices))


def _fill(database: Database, merge: Merge, cores: int) -> None:
    connection = database.conn
    database.table("kernels").insert_all(map(asdict, merge.kernels.values()))
    for entry in merge.devices:
        device = entry.device
        row = {"device": entry.label, **device.identity._asdict(), "driver": device.driver}
        row |= {"description": device.model_dump_json()}
        database.table("devices").insert_all([{**row, "details": entry.details}])
    for table in ("skipped", "choices", "checks", "evidence"):
        database.table(table).insert_all(merge.rows(table))
    measurements, best = _store_trials(connection, merge)
    database.table("best").insert_all(sorted(best, key=_case_of))

    results = merge.results(measurements)
    wrong = (row for each in results for row in each.wrong_baselines)
    database.table("refusals").insert_all(refusal_rows(connection, wrong, merge.identities))
    own, stated = _by_case(best, merge), _by_case(merge.rows("choices"), merge)
    _warn_of_conflicts(stated, merge)
    cases = (case for each in results for case in cases_of(each, merge.identities))
    keyed = ((case, (case.kernel.version, case.size)) for case in cases)
    tasks = ((case, own.get(key, {}), stated.get(key, {})) for case, key in keyed)
    for ranked in _in_processes(tasks, min(cores, len(own) // _CASES_PER_PROCESS)):
        database.table("defaults").insert_all(ranked)


def _store_trials(
    connection: sqlite3.Connection, merge: Merge
) -> tuple[list[Measurements], list[Row]]:
    """Also the winners: those that tuning confirmed, here or else elsewhere, else the fastest.

    They come in that order, which is the one in which a device's drivers speak.
    """
    confirmed: defaultdict[str, list[tuple[int, Row]]] = defaultdict(list)
    for preference, local in enumerate((True, False)):
        for row in merge.rows("best", local):
            confirmed[row["device"]].append((preference, row))
    stage, winners = Stage(connection, merge.adoptions), []
    measurements: list[Measurements] = []
    for entry in merge.devices:
        stage.load(entry)
        stage.store()
        measurements += stage.measurements()
        winners += [each for each in confirmed[entry.label] if stage.has_passed(each[1])]
        winners += [(2, row) for row in stage.fastest()]
    best: dict[object, Row] = {}
    for _, row in sorted(winners, key=lambda each: (each[0], each[1]["time_ms"])):
        best.setdefault(_case_of(row), row)
    return measurements, [*best.values()]


def _in_processes(tasks: Iterable[_Task], count: int) -> Iterator[list[Row]]:
    """In the order of the tasks."""
    if count < 2:
        yield from (_ranked(None, task) for task in tasks)
        return
    with ForkServer.copy_of_this_process() as server, WorkerPool(server, count, object) as pool:
        for _, rows in sorted(pool.map(_ranked, tasks), key=itemgetter(0)):
            if isinstance(rows, WorkerLost):
                raise TunesmithError(f"ranking the defaults ended in: {rows}")
            yield rows


def _ranked(_: object, task: _Task) -> list[Row]:
    return list(default_rows(*task))


def _by_case(rows: Iterable[Row], merge: Merge) -> _ByCase:
    grouped: _ByCase = {}
    for row in rows:
        of_case = grouped.setdefault((row["version"], row["size"]), {})
        of_case.setdefault(merge.identities[row["device"]], []).append(row["parameters"])
    return grouped


def _warn_of_conflicts(stated: _ByCase, merge: Merge) -> None:
    for (version, size), by_device in stated.items():
        for identity, choices in by_device.items():
            # CLBlast's headers list a card under each of its settings, which are one identity.
            is_header = merge.kernels[version].facts.get("format") == "clblast_header"
            if len(set(choices)) > 1 and not is_header:
                logger.warning(
                    "files state different choices for `%s` %s on %s; they rank as %s",
                    *(merge.kernels[version].kernel, size, identity.name, ", ".join(choices)),
                )
