"""What the rules need to start a step."""

import re
import threading
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic_core import to_json

from tunesmith.digests import digest
from tunesmith.errors import TunesmithError
from tunesmith.settings.config import CONFIG_FILE, Config, load_config, read_config_files
from tunesmith.snakemake_glue.internals import config_sources, last_config_file
from tunesmith.snakemake_glue.locations import STATE
from tunesmith.storage.files import replace_text


def settings_of(workflow: Any, config: Mapping[str, Any]) -> Config:
    """Files are read anew, since Snakemake's reader changes values such as `016` and `on`."""
    if sources := config_sources(workflow, config):
        config = read_config_files(*sources)
    return load_config(config, last_config_file(workflow) or Path(CONFIG_FILE))


def hand_over(settings: object) -> Path:
    """Settings too long for a command line, as a file. A path is not recorded either."""
    text = as_json(settings)
    path = STATE / f"{digest(text)}.json"
    if not path.exists():
        replace_text(path, text)
    return path


def start_of_records() -> Path:
    """An input for the steps that have no other.

    Results that came without Snakemake's records of their parameters would pass for current,
    whatever was edited since. They are older than this file.
    """
    path = STATE / "start"
    if not path.exists():
        replace_text(path, "")
    return path


def one_of(names: Iterable[str]) -> str:
    """A pattern for a wildcard, so that a misspelt target finds no rule."""
    return "|".join(map(re.escape, names)) or "(?!)"


def lock_folder() -> FileLock:
    """In place of Snakemake's lock, which outlives a killed run."""
    lock = FileLock(STATE / "run.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TunesmithError("another run is at work in this folder; wait for it") from None
    return lock


def import_pandas_ahead() -> None:
    """Snakemake needs it to record the first job's parameters, while the second job waits."""
    threading.Thread(target=import_module, args=["pandas"]).start()


def as_json(settings: object) -> str:
    """Settings as one argument of a step."""
    return to_json(settings, by_alias=True, exclude_none=True).decode()
