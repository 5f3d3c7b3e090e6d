"""Progress bars that suit both a terminal and a log file."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm

tqdm.monitor_interval = 0  # its thread would make forking unsafe


def progress_bar(title: str, **options: Any) -> "tqdm[NoReturn]":
    """A terminal gets a moving bar, and a log file a line now and then."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=title, mininterval=interval, miniters=0, **options)
