"""The step that turns extracted kernels into `corpus/<source>.db`."""

import sqlite3
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic_core import to_json

from tunesmith.corpus.features import features_of
from tunesmith.corpus.summary import describe, describe_rejections
from tunesmith.digests import digest
from tunesmith.extract.records import FileRecord, KernelRecord, read_records
from tunesmith.logs import DETAIL, logger
from tunesmith.settings.sources import Labels
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import insert_rows, write_database

_LABEL_KERNELS = """
UPDATE kernels SET (benchmark, oracle) = (
    SELECT min(benchmark), max(oracle) FROM origins WHERE kernel_id = kernels.id
)"""
_INDEX_TEXT = """
CREATE VIRTUAL TABLE kernels_fts USING FTS5 (name, code, content=kernels);
INSERT INTO kernels_fts (kernels_fts) VALUES ('rebuild');
"""


def build_corpus(extracted: Path, target: Path, labels: tuple[Labels, ...] = ()) -> None:
    """Merge duplicates, keep every origin, and print a summary."""
    with write_database(target, CORPUS) as connection:
        for record in read_records(extracted):
            if record.file:
                _add_file(connection, record.file)
            if record.kernel:
                _add_kernel(connection, record.kernel, labels)
        connection.execute(_LABEL_KERNELS)
        connection.executescript(_INDEX_TEXT)
        summary = describe(connection, target), describe_rejections(connection, target)
    logger.log(DETAIL, "%s", "\n".join(filter(None, summary)))


def _add_file(connection: sqlite3.Connection, file: FileRecord) -> None:
    row = (file.origin, file.digest, file.lines)
    connection.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", row)


def _add_kernel(
    connection: sqlite3.Connection, kernel: KernelRecord, labels: Sequence[Labels]
) -> None:
    # A spec names arguments, so under one their names do matter.
    content = kernel.code if kernel.spec else kernel.shape or kernel.code
    key = digest(
        [kernel.name, kernel.variant, kernel.status, content or kernel.origin, kernel.spec]
    )
    if not connection.execute("SELECT 1 FROM kernels WHERE id = ?", [key]).fetchone():
        row = {
            "id": key,
            **kernel.model_dump(
                include={"name", "variant", "origin", "code", "status", "reason", "spec"}
            ),
            "missing": _json(kernel.missing),
            "signatures": _json(kernel.signatures),
            "symbols": _json(kernel.symbols),
            "features": _json(features_of(kernel.code)) if kernel.status == "ok" else None,
        }
        insert_rows(connection, "kernels", [row])
    matching = [
        each
        for each in labels
        if fnmatchcase(kernel.origin, each.files) and fnmatchcase(kernel.name, each.kernel)
    ]
    benchmark = next((each.benchmark for each in matching if each.benchmark), None)
    origin = (key, kernel.origin, kernel.line, benchmark, any(each.oracle for each in matching))
    connection.execute("INSERT OR IGNORE INTO origins VALUES (?, ?, ?, ?, ?)", origin)


def _json(value: object) -> str:
    return to_json(value).decode()
