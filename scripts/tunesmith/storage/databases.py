"""Create and open versioned SQLite files. Each has one writer and appears whole or not at all."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from tunesmith.errors import InputError, TunesmithError

if TYPE_CHECKING:
    from sqlite_utils import Database


@dataclass(frozen=True)
class Format:
    """A kind of database. Its version is the number of its migrations, which are never edited."""

    name: str
    application_id: int
    migrations: tuple[Callable[["Database"], None], ...]


@contextmanager
def create_database(path: Path, kind: Format) -> Iterator["Database"]:
    """An empty database, which replaces `path` once the block has ended without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        # No other process knows the draft, so it needs no lock, which NFS may not have.
        with closing(sqlite3.connect(f"{draft.resolve().as_uri()}?nolock=1", uri=True)) as raw:
            raw.executescript("PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF;")
            database = _database_class()(raw)
            for migration in kind.migrations:
                migration(database)
            raw.execute(f"PRAGMA application_id={kind.application_id}")
            raw.execute(f"PRAGMA user_version={len(kind.migrations)}")
            yield database
            raw.commit()
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except sqlite3.OperationalError as error:
        raise TunesmithError(f"cannot write {path}: {error}") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def read_database(path: Path, kind: Format) -> Iterator[sqlite3.Connection]:
    """A read-only connection, whose rows can be addressed by column name."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as raw:
            if raw.execute("PRAGMA application_id").fetchone()[0] != kind.application_id:
                raise InputError(path, f"is not a tunesmith {kind.name} database")
            version = raw.execute("PRAGMA user_version").fetchone()[0]
            if version != len(kind.migrations):
                raise InputError(path, f"has format version {version}; upgrade tunesmith")
            raw.row_factory = sqlite3.Row
            yield raw
    except sqlite3.DatabaseError as error:
        raise InputError(path, f"cannot be read as a database: {error}") from None


def _database_class() -> type["Database"]:
    """sqlite-utils imports pandas if it can, only to guess column types: half a second a step."""
    hidden = [name for name in ("numpy", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        from sqlite_utils import Database
    finally:
        for name in hidden:
            del sys.modules[name]
    return Database
