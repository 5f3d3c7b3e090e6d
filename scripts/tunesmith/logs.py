"""Where a step's messages go: everything to its log, warnings to the terminal as well."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tunesmith.errors import TunesmithError

logger = logging.getLogger("tunesmith")


@contextmanager
def log_to(path: Path | None) -> Iterator[None]:
    """Route the library's messages, and turn a user's mistake into a message and exit status 1."""
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(logging.WARNING)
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
