"""Stable names for content."""

import hashlib
import json
import os
from functools import cache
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


@cache
def code_digest(*subpackages: str) -> str:
    """A digest of this library, or of the named parts of it."""
    library = Path(__file__).parent
    files = []
    for part in subpackages or ("",):
        for folder, subfolders, names in os.walk(library / part):
            subfolders[:] = (name for name in subfolders if name != "__pycache__")
            files += [Path(folder, name) for name in names if not name.startswith(".")]
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(files)])
