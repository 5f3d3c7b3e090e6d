"""Keep each verdict in the device's journal: `<kernel>/verdicts/<time>-<writer>.json`."""

import time
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from tunesmith.authoring.verdicts import Verdict
from tunesmith.logs import logger
from tunesmith.storage.files import replace_text


def keep_verdict(journal: Path, verdict: Verdict) -> None:
    if verdict.kernel.isidentifier():
        name = f"{time.time_ns():020}-{uuid4().hex[:8]}.json"
        replace_text(journal / verdict.kernel / "verdicts" / name, verdict.model_dump_json())


def verdicts_of(journal: Path, kernel: str) -> Iterator[Verdict]:
    """The oldest first."""
    for path in sorted((journal / kernel / "verdicts").glob("*.json")):
        try:
            yield Verdict.model_validate_json(path.read_bytes())
        except ValueError:
            logger.warning("%s: skipping a verdict that is damaged, or of a newer format", path)
