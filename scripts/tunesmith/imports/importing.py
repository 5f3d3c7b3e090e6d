"""Keep one database of everything imported, and read only the files that have changed.

Each device's label there starts with the stamp of the file that it came from.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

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
from tunesmith.storage.results import DEVICE_TABLES, RESULTS

_FORMATS = "tunesmith, CLBlast, Kernel Tuner, KTT, T4 or the Arm Compute Library"
_NAMED_IN_WARNING = 3
_TRIAL_MARKS = ", ".join("?" * (4 + len(ForeignTrial._fields)))
_BOOKKEEPING = """
    CREATE TABLE IF NOT EXISTS files (stamp TEXT PRIMARY KEY, path TEXT);
    CREATE TABLE IF NOT EXISTS kernels_by_file AS SELECT '' AS prefix, * FROM kernels;
"""
_INDEXES = """
    PRAGMA threads=2;
    CREATE INDEX IF NOT EXISTS trials_by_kernel ON trials (kernel);
"""
# Of the descriptions of one version, the same one wins whatever the order of the files.
_CHOOSE_KERNELS = """
    DELETE FROM kernels;
    INSERT OR IGNORE INTO kernels
    SELECT version, kernel, variant, origin, problem, 0, details FROM kernels_by_file
    ORDER BY version, problem ISNULL, problem, origin, kernel, variant, details;
"""


def import_results(entries: tuple[Import, ...], target: Path, cache: Path, code: str) -> None:
    """Read every import. `cache` outlives the job, which `target` does not when a file is bad."""
    files = {digest([file.stamp, code]): file for file in imported_files(entries)}
    with write_database(cache, RESULTS) as database:
        connection = database.conn
        known = _resume(cache, connection)
        _forget(connection, known - files.keys())
        passed_over = []
        for stamp, file in files.items():
            if stamp not in known:
                passed_over += _read(file, connection, stamp)
                path = os.fsencode(file.path).decode(errors="replace")
                connection.execute("INSERT INTO files VALUES (?, ?)", [stamp, path])
        connection.executescript(_CHOOSE_KERNELS + _INDEXES)
        if not connection.execute("SELECT 1 FROM devices").fetchone():
            logger.warning("`imports` holds no results of %s", _FORMATS)
    shutil.copyfile(cache, target)
    if passed_over:
        more = " and more, listed in the log" if len(passed_over) > _NAMED_IN_WARNING else ""
        logger.warning(
            "no results to import in %s%s", ", ".join(passed_over[:_NAMED_IN_WARNING]), more
        )
        logger.info("passed over:\n%s", "\n".join(passed_over))
    logger.info("read %d of %d files", len(files.keys() - known), len(files))


class ImportedFrom(NamedTuple):
    """The files, as their entries spell them."""

    kernels: dict[str, list[str]]  # by version
    devices: dict[str, list[str]]  # by the name in their identity


def imported_from(imported: Path) -> ImportedFrom:
    found = ImportedFrom({}, {})
    tables = (("kernels_by_file", "version", "prefix"), ("devices", "name", "device"))
    with read_database(imported, RESULTS) as connection:
        for files, (table, key, label) in zip(found, tables, strict=True):
            for name, path in connection.execute(
                f"SELECT DISTINCT {key}, path FROM {table} JOIN files"
                f" ON stamp = substr({label}, 1, instr({label}, '/') - 1) ORDER BY path"
            ):
                files.setdefault(name, []).append(path)
    return found


def _resume(cache: Path, connection: sqlite3.Connection) -> set[str]:
    """Start from the last run's database if there is a sound one. Returns its files' stamps."""
    connection.executescript(_BOOKKEEPING)
    connection.commit()
    with suppress(InputError), read_database(cache, RESULTS) as previous:
        columns = "SELECT sql FROM sqlite_schema WHERE type = 'table'"
        if set(connection.execute(columns)) <= set(map(tuple, previous.execute(columns))):
            previous.backup(connection)
    return {stamp for (stamp,) in connection.execute("SELECT stamp FROM files")}


def _forget(connection: sqlite3.Connection, stamps: Iterable[str]) -> None:
    """All at once, since a checkout or a copy renews every file's stamp."""
    connection.executemany("DELETE FROM files WHERE stamp = ?", zip(stamps))
    gone = "substr({0}, 1, instr({0}, '/') - 1) NOT IN (SELECT stamp FROM files)".format
    labels = f"SELECT device FROM devices WHERE {gone('device')}"
    for table in DEVICE_TABLES:
        connection.execute(f"DELETE FROM {table} WHERE device IN ({labels})")
    connection.execute(f"DELETE FROM kernels_by_file WHERE {gone('prefix')}")


def _read(file: ImportedFile, connection: sqlite3.Connection, stamp: str) -> list[str]:
    """Returns the names of what was passed over, since it holds no results."""
    with file.path.open("rb") as stream:
        header = stream.read(HEADER_BYTES)
    if is_sqlite(header) and holds_results(header):
        copy_results(file.path, str(file.path), connection, f"{stamp}/")
        return []
    members = [(str(file.path), header)] if is_sqlite(header) else contents(file.path)
    found = {
        name: _read_member(name, data, file.entry, connection, f"{stamp}/{number}/")
        for number, (name, data) in enumerate(members)
    }
    if not any(found.values()) and not file.entry.path.expanduser().is_dir():
        raise InputError(file.path, f"holds no results of {_FORMATS}")
    return [name for name in found if not found[name]]


def _read_member(
    name: str, data: bytes, entry: Import, connection: sqlite3.Connection, prefix: str
) -> bool:
    if not is_sqlite(data):
        try:
            batches = read_foreign(name, data, entry)
            _store(batches or (), connection, prefix)
        except RecursionError:
            raise InputError(name, "is nested too deeply") from None
        return batches is not None
    if holds_results(data):
        with NamedTemporaryFile() as copy:
            copy.write(data)
            copy.flush()
            copy_results(Path(copy.name), name, connection, prefix)
    return holds_results(data)


def _store(
    batches: Iterable[Batch | ForeignKernel], connection: sqlite3.Connection, prefix: str
) -> None:
    def insert(table: str, **row: object) -> None:
        marks = ", ".join("?" * len(row))
        sql = f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})"
        connection.execute(sql, [_stored(value) for value in row.values()])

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
        columns = [*case, *ForeignTrial._fields]
        connection.executemany(
            f"INSERT INTO trials ({', '.join(columns)}) VALUES ({_TRIAL_MARKS})",
            ((*case.values(), canonical_json(each[0]), *each[1:]) for each in batch.trials),
        )


def _stored(value: object) -> object:
    return canonical_json(value) if isinstance(value, Mapping) else value
