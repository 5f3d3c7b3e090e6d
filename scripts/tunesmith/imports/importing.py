"""Keep one database of everything imported, and read only the files that have changed.

Each device's label there starts with the stamp of the file that it came from.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlite_utils import Database

from tunesmith.archives import contents
from tunesmith.digests import canonical_json, digest
from tunesmith.errors import InputError
from tunesmith.formats.records import Batch, ForeignKernel, ForeignTrial
from tunesmith.imports.files import ImportedFile, imported_files
from tunesmith.imports.own_databases import HEADER_BYTES, copy_results, holds_results, is_sqlite
from tunesmith.imports.recognition import read_foreign
from tunesmith.logs import logger
from tunesmith.settings.imports import Import
from tunesmith.storage.databases import read_database, write_database
from tunesmith.storage.frames import read_frame, rows_of
from tunesmith.storage.results import DEVICE_TABLES, RESULTS

_FORMATS = "tunesmith, CLBlast, Kernel Tuner, KTT, T4 or the Arm Compute Library"
_NAMED_IN_WARNING = 3
_DESCRIPTION = "version, problem, origin, kernel, variant, details"
_TRIAL_COLUMNS = ("device", "kernel", "version", "size", *ForeignTrial._fields)
# Three times as fast as `insert_all`, and a file may hold millions.
_INSERT_TRIAL = (
    f"INSERT INTO trials ({', '.join(_TRIAL_COLUMNS)}) VALUES (?{', ?' * len(_TRIAL_COLUMNS[1:])})"
)


def import_results(entries: tuple[Import, ...], target: Path, cache: Path, code: str) -> None:
    """Read every import. `cache` outlives the job, which `target` does not when a file is bad."""
    files = {digest([file.stamp, code]): file for file in imported_files(entries)}
    with write_database(cache, RESULTS) as database:
        known = _resume(cache, database)
        if known - files.keys():
            _forget(database, known - files.keys())
        passed_over, read = [], []
        for stamp, file in files.items():
            if stamp not in known:
                passed_over += _read(file, database, stamp)
                read.append((stamp, os.fsencode(file.path).decode(errors="replace")))
        database.table("files").insert_all([("stamp", "path"), *read])
        _choose_kernels(database)
        database.execute("PRAGMA threads=2")
        database.table("trials").create_index(["kernel"], if_not_exists=True)
        if not database.table("devices").count:
            logger.warning("`imports` holds no results of %s", _FORMATS)
    shutil.copyfile(cache, target)
    if passed_over:
        more = " and more, listed in the log" if len(passed_over) > _NAMED_IN_WARNING else ""
        logger.warning(
            "no results to import in %s%s", ", ".join(passed_over[:_NAMED_IN_WARNING]), more
        )
        logger.info("passed over:\n%s", "\n".join(passed_over))
    logger.info("read %d of %d files", len(files.keys() - known), len(files))


def _resume(cache: Path, database: Database) -> set[str]:
    """Start from the last run's database if there is a sound one. Returns its files' stamps."""
    database.table("files").create({"stamp": str, "path": str}, pk="stamp")
    kernels = database.table("kernels").columns_dict
    database.table("kernels_by_file").create({"prefix": str, **kernels})
    with suppress(InputError), read_database(cache, RESULTS) as previous:
        tables = "SELECT sql FROM sqlite_schema WHERE type = 'table'"
        if set(database.execute(tables)) <= set(map(tuple, previous.execute(tables))):
            previous.backup(database.conn)
    return {row["stamp"] for row in database.table("files").rows}


def _forget(database: Database, stamps: Iterable[str]) -> None:
    """All at once, since a checkout or a copy renews every file's stamp."""
    database.conn.executemany("DELETE FROM files WHERE stamp = ?", zip(stamps))
    gone = "substr({0}, 1, instr({0}, '/') - 1) NOT IN (SELECT stamp FROM files)".format
    labels = f"SELECT device FROM devices WHERE {gone('device')}"
    for table in DEVICE_TABLES:
        database.table(table).delete_where(f"device IN ({labels})")
    database.table("kernels_by_file").delete_where(gone("prefix"))


def _choose_kernels(database: Database) -> None:
    """Of the descriptions of one version, the same one wins whatever the order of the files."""
    described = read_frame(database.conn, f"SELECT DISTINCT {_DESCRIPTION} FROM kernels_by_file")
    ordered = described.sort_values([*described], key=lambda cells: cells.map(str, "ignore"))
    chosen = ordered.drop_duplicates("version").assign(local=0)
    database.table("kernels").insert_all(rows_of(chosen), truncate=True)


def _read(file: ImportedFile, database: Database, stamp: str) -> list[str]:
    """Returns the names of what was passed over, since it holds no results."""
    with file.path.open("rb") as stream:
        header = stream.read(HEADER_BYTES)
    if is_sqlite(header) and holds_results(header):
        copy_results(file.path, str(file.path), database.conn, f"{stamp}/")
        return []
    members = [(str(file.path), header)] if is_sqlite(header) else contents(file.path)
    found = {
        name: _read_member(name, data, file.entry, database, f"{stamp}/{number}/")
        for number, (name, data) in enumerate(members)
    }
    if not any(found.values()) and not file.entry.path.expanduser().is_dir():
        raise InputError(file.path, f"holds no results of {_FORMATS}")
    return [name for name in found if not found[name]]


def _read_member(name: str, data: bytes, entry: Import, database: Database, prefix: str) -> bool:
    if not is_sqlite(data):
        try:
            batches = read_foreign(name, data, entry)
            _store(batches or (), database, prefix)
        except RecursionError:
            raise InputError(name, "is nested too deeply") from None
        return batches is not None
    if holds_results(data):
        with NamedTemporaryFile() as copy:
            copy.write(data)
            copy.flush()
            copy_results(Path(copy.name), name, database.conn, prefix)
    return holds_results(data)


def _store(batches: Iterable[Batch | ForeignKernel], database: Database, prefix: str) -> None:
    tables: defaultdict[str, list[dict[str, object]]] = defaultdict(list)

    def insert(table: str, **row: object) -> None:
        tables[table].append({column: _stored(value) for column, value in row.items()})

    described = set()
    for batch in batches:
        kernel = batch if isinstance(batch, ForeignKernel) else batch.kernel
        names = {"kernel": kernel.name, "version": kernel.version}
        if kernel.version not in described:
            described.add(kernel.version)
            facts = {"variant": kernel.variant, "details": kernel.details or None}
            insert("kernels_by_file", prefix=prefix, **names, **facts)
        if isinstance(batch, ForeignKernel):
            continue
        device, details = batch.device, batch.device_details
        label = prefix + digest([device.key, details])
        description = {"driver": device.driver, "description": device.model_dump_json()}
        insert("devices", device=label, **device.identity._asdict(), **description, details=details)
        case = {"device": label, **names, "size": canonical_json(batch.size)}
        if batch.choice is not None:
            insert("choices", **case, parameters=batch.choice)
        if batch.best:
            insert("best", **case, **batch.best)
        trials = ((*case.values(), canonical_json(each[0]), *each[1:]) for each in batch.trials)
        database.conn.executemany(_INSERT_TRIAL, trials)
    for table, rows in tables.items():
        database.table(table).insert_all(rows, ignore=True)


def _stored(value: object) -> object:
    return canonical_json(value) if isinstance(value, Mapping) else value
