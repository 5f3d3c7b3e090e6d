"""Progress bars that suit both a terminal and a log file."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm

tqdm.monitor_interval = 0  # its thread would make forking unsafe

_SECONDS_BETWEEN_LINES = 10


class _Lines:
    """Gives each state of a bar a line of its own, where a terminal would redraw it."""

    def write(self, text: str) -> None:
        if text.strip():
            sys.stderr.write(f"{text.strip()}\n")

    def flush(self) -> None:
        sys.stderr.flush()


def progress_bar(title: str, **options: Any) -> "tqdm[NoReturn]":
    """A terminal gets a moving bar, and a log file a line now and then."""
    style: dict[str, Any] = {"desc": title, "miniters": 0, "mininterval": 0.2, "leave": False}
    if not sys.stderr.isatty():
        pause = _SECONDS_BETWEEN_LINES
        style |= {"mininterval": pause, "delay": pause, "file": _Lines()}
    return tqdm(**style | options)
