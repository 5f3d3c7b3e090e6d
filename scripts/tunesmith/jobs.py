"""What the rules need to start a step."""

import shlex
import sys
from pathlib import Path

from pydantic_core import to_json


class Command:
    """The words that start a script.

    Snakemake records only parameters of built-in types, so moving the workflow or its
    environment changes this without making any job stale.
    """

    def __init__(self, script: Path, in_conda: bool) -> None:
        self._words = ["python" if in_conda else sys.executable, str(script)]

    def __str__(self) -> str:
        return shlex.join(self._words)


def as_json(settings: object) -> str:
    """Settings as one argument of a step."""
    return to_json(settings, by_alias=True, exclude_none=True).decode()
