"""Stable names for content."""

import hashlib
import json
from pathlib import Path

_HEX_DIGITS = 20


def canonical_json(value: object) -> str:
    """The one spelling of a value, so that equal values compare equal as text."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: object) -> str:
    """A digest of anything that JSON can hold."""
    return hashlib.sha256(canonical_json(value).encode()).hexdigest()[:_HEX_DIGITS]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_HEX_DIGITS]


def code_digest(*subpackages: str) -> str:
    """A digest of parts of this library, whose edits Snakemake cannot otherwise see."""
    library = Path(__file__).parent
    files = sorted(
        path
        for subpackage in subpackages
        for path in (library / subpackage).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    )
    return digest([file_digest(path) for path in files])
