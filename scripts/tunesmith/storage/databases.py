"""Create and open versioned SQLite files. Each has one writer and appears whole or not at all.

sqlite-utils imports pandas, which takes half a second. So it is loaded only to write or upgrade.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tunesmith.errors import InputError, TunesmithError
from tunesmith.storage.files import replacing

if TYPE_CHECKING:
    from sqlite_utils import Database


@dataclass(frozen=True)
class Format:
    """A kind of database. Its version is the number of its migrations.

    A released migration is never edited.
    """

    name: str
    application_id: int
    migrations: tuple[Callable[["Database"], None], ...]


@contextmanager
def write_database(path: Path, kind: Format) -> Iterator["Database"]:
    """An empty database, which replaces `path` once the block has ended without an error."""
    try:
        with replacing(path) as draft:
            with _migrate(draft, kind, 0) as database:
                yield database
                database.commit()
            with draft.open("rb") as file:
                os.fsync(file.fileno())
    except sqlite3.OperationalError as error:
        raise TunesmithError(f"cannot write {path}: {error}") from error


@contextmanager
def read_database(path: Path, kind: Format) -> Iterator[sqlite3.Connection]:
    """A read-only connection, whose rows can be addressed by column name.

    A file of an older version is read through an upgraded copy, and is itself left as it is.
    """
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(_opened(path))
            if connection.execute("PRAGMA application_id").fetchone()[0] != kind.application_id:
                raise InputError(path, f"is not a tunesmith {kind.name} database")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if not 1 <= version <= len(kind.migrations):
                raise InputError(path, f"has format version {version}; upgrade tunesmith")
            if version < len(kind.migrations):
                copy = Path(stack.enter_context(TemporaryDirectory(prefix="tunesmith-")), "copy.db")
                shutil.copyfile(path, copy)
                _migrate(copy, kind, version).close()
                connection = stack.enter_context(_opened(copy))
            connection.row_factory = sqlite3.Row
            yield connection
    except sqlite3.DatabaseError as error:
        raise InputError(path, f"cannot be read as a database: {error}") from None


def file_of(connection: sqlite3.Connection) -> Path:
    """The file that it reads, which may be an upgraded copy."""
    return Path(connection.execute("PRAGMA database_list").fetchone()[2])


@contextmanager
def attached(source: sqlite3.Connection, target: sqlite3.Connection) -> Iterator[None]:
    """Let `target` read, as `source.<table>`, what `read_database` has opened."""
    target.commit()
    target.execute("ATTACH ? AS source", [_immutable(file_of(source))])
    yield
    target.commit()
    target.execute("DETACH source")


def _immutable(path: Path) -> str:
    return f"{path.resolve().as_uri()}?immutable=1"


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(_immutable(path), uri=True))


def _migrate(draft: Path, kind: Format, version: int) -> "Database":
    from sqlite_utils import Database, Migrations

    # No other process knows the draft, so it needs no lock, which NFS may not have.
    connection = sqlite3.connect(f"{draft.resolve().as_uri()}?nolock=1", uri=True)
    database = Database(connection, execute_plugins=False)
    database.executescript("PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF;")
    pending = Migrations(kind.name)
    for migration in kind.migrations[version:]:
        pending()(migration)
    pending.apply(database)
    # The header holds the version. The log of migrations has dates, so equal files would differ.
    database.execute("PRAGMA secure_delete=ON")
    database.table(pending.migrations_table).drop()
    database.execute("PRAGMA secure_delete=OFF")
    database.execute(f"PRAGMA application_id={kind.application_id}")
    database.execute(f"PRAGMA user_version={len(kind.migrations)}")
    return database
