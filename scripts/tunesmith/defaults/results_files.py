"""The databases that are merged."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


class ResultsFile(NamedTuple):
    connection: sqlite3.Connection
    local: bool  # measured by this workflow, on the sources as they are now


@contextmanager
def open_results(tuning: Sequence[Path], imported: Sequence[Path]) -> Iterator[list[ResultsFile]]:
    """Local ones first."""
    with ExitStack() as stack:
        yield [
            ResultsFile(stack.enter_context(read_database(path, RESULTS)), local)
            for paths, local in ((tuning, True), (imported, False))
            for path in sorted(paths)
        ]
