"""CLgen's SQLite databases."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tunesmith.errors import InputError
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import Format, read_database, write_database

# Table, the columns of a row's name and text, and which rows hold code and not an error message.
_TABLES = [
    ("ContentFiles", "id", "contents", "1"),
    ("PreprocessedFiles", "id", "contents", "status = 0"),
    ("contentfiles", "id", "text", "1"),
    ("preprocessed_contentfiles", "id", "text", "preprocessing_succeeded"),
    ("Kernels", "id", "contents", "1"),
]
_GOOD, _UNCOMPILABLE = 0, 1
# CLgen inserts by position, so the order of the columns matters.
_SCHEMA = """
CREATE TABLE Meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE ContentFiles (id TEXT PRIMARY KEY, contents TEXT);
CREATE TABLE PreprocessedFiles (id TEXT PRIMARY KEY, status INTEGER, contents TEXT);
"""
_CLGEN = Format("CLgen", 0, (_SCHEMA,))


def read_contents(path: Path) -> Iterator[tuple[str, str]]:
    """Each stored file, as `table/id` and text."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            present = [each for each in _TABLES if each[2] in _columns(database, each[0])]
            if not present:
                raise InputError(path, "is not a CLgen database: it has no table ContentFiles")
            for table, key, text, is_code in present:
                query = f"SELECT {key}, CAST({text} AS TEXT) FROM {table} WHERE {is_code}"
                for name, contents in database.execute(query):
                    yield f"{table}/{name}", contents or ""
    except sqlite3.DatabaseError as error:
        raise InputError(path, f"cannot be read as a database: {error}") from None


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def export_clgen(corpus: Path, target: Path) -> None:
    """Write a corpus as a CLgen database, with one kernel in each file."""
    query = "SELECT code, status, reason, spec FROM kernels WHERE code != '' ORDER BY id"
    with read_database(corpus, CORPUS) as kernels, write_database(target, _CLGEN) as database:
        for code, status, reason, spec in kernels.execute(query):
            baseline = json.loads(spec or "{}").get("baseline", {})
            text = "".join(f"#define {name} {value}\n" for name, value in baseline.items()) + code
            key = hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()
            outcome = (_GOOD, text) if status == "ok" else (_UNCOMPILABLE, reason)
            database.execute("INSERT OR IGNORE INTO ContentFiles VALUES (?, ?)", (key, text))
            database.execute(
                "INSERT OR IGNORE INTO PreprocessedFiles VALUES (?, ?, ?)", (key, *outcome)
            )
        keys = "".join(
            key for (key,) in database.execute("SELECT id FROM ContentFiles ORDER BY id")
        )
        checksum = hashlib.md5(keys.encode(), usedforsecurity=False).hexdigest()
        database.execute("INSERT INTO Meta VALUES ('preprocessed_checksum', ?)", [checksum])
