"""What the rules need to start a step."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic_core import to_json

from tunesmith.digests import digest
from tunesmith.errors import TunesmithError
from tunesmith.storage.files import replace_text

_STATE = Path(".snakemake/tunesmith")


class Command:
    """The words that start a script.

    Snakemake records only parameters of built-in types, so moving the workflow or its
    environment changes this without making any job stale.
    """

    def __init__(self, script: Path, interpreter: list[str]) -> None:
        self._words = [*interpreter, str(script)]

    def __str__(self) -> str:
        return shlex.join(self._words)


def hand_over(settings: object) -> Path:
    """Settings too long for a command line, as a file. A path is not recorded either."""
    text = as_json(settings)
    path = _STATE / f"{digest(text)}.json"
    if not path.exists():
        replace_text(path, text)
    return path


def start_of_records() -> Path:
    """An input for the steps that have no other.

    Results that came without Snakemake's records of their parameters would pass for current,
    whatever was edited since. They are older than this file.
    """
    path = _STATE / "start"
    if not path.exists():
        replace_text(path, "")
    return path


def one_of(names: Iterable[str]) -> str:
    """A pattern for a wildcard, so that a misspelt target finds no rule."""
    return "|".join(map(re.escape, names)) or "(?!)"


def lock_folder() -> FileLock:
    """In place of Snakemake's lock, which outlives a killed run."""
    lock = FileLock(_STATE / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TunesmithError("another run is at work in this folder; wait for it") from None
    return lock


def as_json(settings: object) -> str:
    """Settings as one argument of a step."""
    return to_json(settings, by_alias=True, exclude_none=True).decode()
