"""What a device's journal keeps of a kernel's replacements, beside its trials.

<kernel>/verdicts/<time>-<writer>.json    each verdict, for the next brief
<kernel>/rounds/<key>-<number>.json       each answer of a proposer, with its verdict
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from uuid import uuid4

from tunesmith.authoring.verdicts import Verdict
from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.logs import logger
from tunesmith.storage.files import replace_text


class Round(Model):
    format: Literal[1] = 1
    kernel: str
    number: int
    answer: str
    verdict: Verdict | None = None  # None until it has been judged


def round_file(journal: Path, kernel: str, key: str, number: int) -> Path:
    return journal / kernel / "rounds" / f"{key}-{number}.json"


def read_round(file: Path) -> Round | None:
    try:
        return Round.model_validate_json(file.read_bytes()) if file.exists() else None
    except ValueError:
        raise InputError(file, "is damaged, or of a newer format; delete it to ask again") from None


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
