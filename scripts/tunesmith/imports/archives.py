"""The contents of a file, with gzip and zip undone."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tunesmith.errors import InputError
from tunesmith.imports.files import is_hidden

MAX_BYTES = 1 << 30  # of one file or member, unpacked
MAX_ARCHIVE_BYTES = 8 << 30  # of all that one archive holds
MAX_NESTING = 3

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def unpacked(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each file in it, with a name for messages. Nothing is written to disk."""
    total = 0
    with path.open("rb") as file:
        _check_size(str(path), path.stat().st_size)
        for name, data in _members(str(path), file, 0):
            total += len(data)
            if total > MAX_ARCHIVE_BYTES:
                raise InputError(path, f"unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GiB")
            yield name, data


def _members(name: str, file: io.BufferedIOBase, depth: int) -> Iterator[tuple[str, bytes]]:
    try:
        data = file.read(MAX_BYTES + 1)
        _check_size(name, len(data))
        if not data.startswith((_GZIP, _ZIP)):
            yield name, data
        elif depth == MAX_NESTING:
            raise InputError(name, f"has archives nested more than {MAX_NESTING} deep")
        elif data.startswith(_GZIP):
            yield from _members(name, gzip.GzipFile(fileobj=io.BytesIO(data)), depth + 1)
        else:
            archive = zipfile.ZipFile(io.BytesIO(data))
            for member in archive.infolist():
                parts = [part for part in member.filename.split("/") if part not in (".", "..")]
                if not member.is_dir() and not any(map(is_hidden, parts)):
                    inner, stream = f"{name}/{member.filename}", archive.open(member)
                    assert isinstance(stream, io.BufferedIOBase)
                    _check_size(inner, member.file_size)
                    yield from _members(inner, stream, depth + 1)
    except _DAMAGE as error:
        raise InputError(name, f"cannot be unpacked: {error}") from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_BYTES >> 20} MiB")
