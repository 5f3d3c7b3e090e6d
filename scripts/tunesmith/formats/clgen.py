"""CLgen's SQLite databases."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.errors import InputError
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import Format, read_database, write_database

if TYPE_CHECKING:
    from sqlite_utils import Database

# Table, the columns of a row's name and text, and which rows hold code and not an error message.
_TABLES = [
    ("ContentFiles", "id", "contents", "1"),
    ("PreprocessedFiles", "id", "contents", "status = 0"),
    ("contentfiles", "id", "text", "1"),
    ("preprocessed_contentfiles", "id", "text", "preprocessing_succeeded"),
    ("Kernels", "id", "contents", "1"),
]
_GOOD, _UNCOMPILABLE = 0, 1


def _create_tables(database: "Database") -> None:
    """CLgen inserts by position, so the order of the columns matters."""
    database.table("Meta").create({"key": str, "value": str}, pk="key")
    database.table("ContentFiles").create({"id": str, "contents": str}, pk="id")
    database.table("PreprocessedFiles").create({"id": str, "status": int, "contents": str}, pk="id")


_CLGEN = Format("CLgen", 0, (_create_tables,))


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
    files, outcomes = {}, []
    with read_database(corpus, CORPUS) as kernels:
        for code, status, reason, spec in kernels.execute(query):
            baseline = json.loads(spec or "{}").get("baseline", {})
            text = "".join(f"#define {name} {value}\n" for name, value in baseline.items()) + code
            key = hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()
            files[key] = text
            outcomes.append((key, _GOOD, text) if status == "ok" else (key, _UNCOMPILABLE, reason))
    checksum = hashlib.md5("".join(sorted(files)).encode(), usedforsecurity=False).hexdigest()
    with write_database(target, _CLGEN) as database:
        database.table("ContentFiles").insert_all([("id", "contents"), *files.items()])
        preprocessed = [("id", "status", "contents"), *outcomes]
        database.table("PreprocessedFiles").insert_all(preprocessed, ignore=True)
        database.table("Meta").insert({"key": "preprocessed_checksum", "value": checksum})
