"""Where a step's messages go: everything to its log, warnings to the terminal as well."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tunesmith.errors import TunesmithError

logger = logging.getLogger("tunesmith")
DETAIL = logging.WARNING - 5  # for the terminal too, unless it is to be brief
BRIEF_VARIABLE = "TUNESMITH_BRIEF"  # how a run tells its steps so


@contextmanager
def log_to(path: Path | None, is_brief: bool = False) -> Iterator[None]:
    """Route the library's messages, and turn a user's mistake into a message and exit status 1.

    A brief terminal gets only warnings. Errors are then read from the log, when the run ends.
    """
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(DETAIL)
    if is_brief and path:
        terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    handlers: list[logging.Handler] = [terminal]
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handlers.append(file)
    logger.setLevel(logging.INFO)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield
    except (TunesmithError, OSError) as error:
        logger.error("error: %s", error)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        for handler in handlers:
            logger.removeHandler(handler)
