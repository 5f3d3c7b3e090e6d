"""Answer requests from the last run's cache where it can, and by parsing where it cannot."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.digests import code_digest, digest
from tunesmith.extract.parsing.requests import Answer, Request
from tunesmith.extract.parsing.workers import Workers

_SELECT = "SELECT answer FROM answers WHERE key = ?"


class Answers:
    def __init__(self, workers: Workers, fresh: sqlite3.Connection, old: sqlite3.Connection | None):
        self._workers, self._fresh, self._old = workers, fresh, old
        self._version = code_digest("extract", "syntax")
        self.parsed = 0

    def to(self, requests: Sequence[Request]) -> list[Answer]:
        keys = [digest([self._version, request.model_dump()]) for request in requests]
        known = {key: answer for key in keys if (answer := self._cached(key))}
        unknown = {key: each for key, each in zip(keys, requests, strict=True) if key not in known}
        known.update(zip(unknown, self._workers.answer([*unknown.values()]), strict=True))
        self.parsed += len(unknown)
        self._fresh.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", known.items())
        return [Answer.model_validate_json(known[key]) for key in keys]

    def _cached(self, key: str) -> str | None:
        row = self._fresh.execute(_SELECT, [key]).fetchone()
        if not row and self._old:
            with suppress(sqlite3.DatabaseError):  # a damaged cache is an empty one
                row = self._old.execute(_SELECT, [key]).fetchone()
        return row[0] if row else None


@contextmanager
def open_answers(cache: Path, processes: int) -> Iterator[Answers]:
    """The cache is replaced by one that holds just this run's answers, so it never grows."""
    cache.parent.mkdir(parents=True, exist_ok=True)
    draft = cache.with_name(f".{cache.name}")
    draft.unlink(missing_ok=True)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="tunesmith-")))
        workers = stack.enter_context(closing(Workers(processes, scratch)))
        fresh = stack.enter_context(_connect(draft, "nolock=1"))
        old = stack.enter_context(_connect(cache, "immutable=1")) if cache.is_file() else None
        fresh.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
            "CREATE TABLE answers (key TEXT PRIMARY KEY, answer TEXT)"
        )
        yield Answers(workers, fresh, old)
        fresh.commit()
    draft.replace(cache)


def _connect(path: Path, mode: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True))
