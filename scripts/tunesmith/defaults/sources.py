"""The databases that are merged."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


class Source(NamedTuple):
    path: Path
    connection: sqlite3.Connection
    local: bool  # measured by this workflow, on the sources as they are now

    def frame(self, table: str) -> pd.DataFrame:
        """Cells stay Python objects, so that they are written again exactly as they were read."""
        cursor = self.connection.cursor()
        cursor.row_factory = None
        rows = cursor.execute(f"SELECT * FROM {table}").fetchall()
        return pd.DataFrame(rows, columns=[name for name, *_ in cursor.description], dtype=object)


@contextmanager
def open_sources(tuning: Sequence[Path], imported: Sequence[Path]) -> Iterator[list[Source]]:
    """Local ones first."""
    with ExitStack() as stack:
        yield [
            Source(path.resolve(), stack.enter_context(read_database(path, RESULTS)), local)
            for paths, local in ((tuning, True), (imported, False))
            for path in sorted(paths)
        ]
