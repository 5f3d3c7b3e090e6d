"""Write `defaults.db`."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from operator import itemgetter
from pathlib import Path

from sqlite_utils import Database
from threadpoolctl import threadpool_limits

from tunesmith.defaults.cases import CaseResults
from tunesmith.defaults.evidence import Row
from tunesmith.defaults.merging import Merge
from tunesmith.defaults.refusals import refusal_rows
from tunesmith.defaults.results_files import open_results
from tunesmith.defaults.shortlists import default_rows
from tunesmith.defaults.trials import CASE, ByCase, by_case, merge_trials, store_trials, winners_of
from tunesmith.defaults.withholding import split_withheld
from tunesmith.devices.identity import Identity
from tunesmith.errors import TunesmithError
from tunesmith.logs import logger
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import write_database
from tunesmith.storage.frames import rows_of
from tunesmith.storage.results import DEVICE_TABLES, RESULTS
from tunesmith.storage.withheld import Withheld, for_versions, read_withheld
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import WorkerLost

_Task = tuple[CaseResults, dict[Identity, list[str]], dict[Identity, list[str]]]

_CASES_PER_PROCESS = 8  # fewer are not worth another process


def pick_defaults(
    tuning: list[Path],
    imported: list[Path],
    target: Path,
    aliases: Aliases,
    cores: int = 1,
    withheld: list[Path] | None = None,
) -> None:
    """Merge all results, and choose a shortlist for each device and each group of devices."""
    with open_results(tuning, imported) as sources, write_database(target, RESULTS) as database:
        merge = Merge(sources, aliases)
        if merge.devices:
            with threadpool_limits(1):  # the matrices are small, and sums keep one order
                _fill(database, merge, cores, read_withheld(withheld or ()))
    logger.info("merged %d kernel versions on %d devices", len(merge.kernels), len(merge.devices))


def _fill(database: Database, merge: Merge, cores: int, withheld: list[Withheld]) -> None:
    database.table("kernels").insert_all(map(asdict, merge.kernels.values()))
    database.table("devices").insert_all(
        {"device": each.label, **each.device.identity._asdict(), "driver": each.device.driver}
        | {"description": each.device.model_dump_json(), "details": each.details}
        for each in merge.devices
    )
    for table in DEVICE_TABLES:
        if table not in ("trials", "best", "devices") and len(merge.table(table)):
            # Four times as fast as `insert_all`, and there are more checks than trials.
            merge.table(table).to_sql(table, database.conn, if_exists="append", index=False)
    trials = merge_trials(merge, database.conn, merge.kernels)
    store_trials(trials, database.conn)
    best = winners_of(merge, trials)
    database.table("best").insert_all(rows_of(best.sort_values(["device", "kernel", *CASE[1:]])))
    wrong = (row for each in merge.results.values() for row in each.wrong_baselines)
    database.table("refusals").insert_all(refusal_rows(best, wrong, merge.identities))

    own, stated = by_case(best, merge), by_case(merge.table("choices"), merge)
    _warn_of_conflicts(stated, merge)
    keyed = ((case, (case.kernel.version, case.size)) for case in merge.cases(trials))
    tasks = ((case, own.get(key, {}), stated.get(key, {})) for case, key in keyed)
    ranked = _in_processes(tasks, min(cores, len(own) // _CASES_PER_PROCESS))
    problems = {key: it.parsed for key, it in merge.kernels.items() if withheld and it.parsed}
    current = [*for_versions(withheld, problems)]
    kept, left_out = split_withheld(chain.from_iterable(ranked), current)
    database.table("defaults").insert_all(kept)
    database.table("withheld").insert_all(left_out)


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


def _warn_of_conflicts(stated: ByCase, merge: Merge) -> None:
    for (version, size), by_device in stated.items():
        for identity, choices in by_device.items():
            # CLBlast's headers list a card under each of its settings, which are one identity.
            is_header = merge.kernels[version].facts.get("format") == "clblast_header"
            if len(set(choices)) > 1 and not is_header:
                logger.warning(
                    "files state different choices for `%s` %s on %s; they rank as %s",
                    *(merge.kernels[version].kernel, size, identity.name, ", ".join(choices)),
                )
