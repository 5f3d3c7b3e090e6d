"""Read zip, tar and gzip files, onto the disk or into memory."""

import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from tunesmith.errors import InputError

MAX_ARCHIVE_BYTES = 8 << 30  # of all that one archive holds
MAX_ARCHIVE_FILES = 500_000
MAX_BYTES = 1 << 30  # of one file that is read into memory
MAX_NESTING = 3

_GZIP, _ZIP, _TAR, _TAR_OFFSET = b"\x1f\x8b", b"PK\x03\x04", b"ustar", 257
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError),
)


class _Member(NamedTuple):
    name: str
    size: int
    data: IO[bytes] | None  # None for a link that leads out of the archive


def unpack(archive: Path, folder: Path) -> list[str]:
    """Only plain files are written, never links. Returns the names that point outside."""
    folder.mkdir(parents=True)
    outside = []
    with _reporting_damage(str(archive)), archive.open("rb") as file:
        is_zip = archive.suffix.lower() in (".zip", ".whl")
        for name, _, data in _members(str(archive), file, is_zip):
            relative = PurePosixPath(name.replace("\\", "/"))
            if data is None or relative.is_absolute() or ".." in relative.parts:
                outside.append(name)
                continue
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            with data, (folder / relative).open("wb") as target:
                shutil.copyfileobj(data, target)
    return outside


def contents(path: Path) -> Iterator[tuple[str, bytes]]:
    """The file itself, or else each visible file in it, with a name for messages."""
    total = 0
    with path.open("rb") as file:
        _check_file(str(path), path.stat().st_size)
        for count, (name, data) in enumerate(_contents(str(path), file, 0), 1):
            total += len(data)
            _check_archive(str(path), total, count)
            yield name, data


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db")


def _contents(
    name: str, file: IO[bytes] | gzip.GzipFile, depth: int
) -> Iterator[tuple[str, bytes]]:
    with _reporting_damage(name):
        data = file.read(MAX_BYTES + 1)
        _check_file(name, len(data))
        if not (data.startswith((_GZIP, _ZIP)) or data.startswith(_TAR, _TAR_OFFSET)):
            yield name, data
        elif depth == MAX_NESTING:
            raise InputError(name, f"has archives nested more than {MAX_NESTING} deep")
        elif data.startswith(_GZIP):
            yield from _contents(name, gzip.GzipFile(fileobj=io.BytesIO(data)), depth + 1)
        else:
            for member in _members(name, io.BytesIO(data), data.startswith(_ZIP)):
                parts = [part for part in member.name.split("/") if part not in (".", "..")]
                if member.data and not any(map(is_hidden, parts)):
                    _check_file(inner := f"{name}/{member.name}", member.size)
                    yield from _contents(inner, member.data, depth + 1)


def _members(name: str, file: IO[bytes], is_zip: bool) -> Iterator[_Member]:
    total = 0
    for count, member in enumerate(_zip_members(name, file) if is_zip else _tar_members(file), 1):
        total += member.size
        _check_archive(name, total, count)
        yield member


def _zip_members(name: str, file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as opened:
        members = opened.infolist()  # unlike a tar, it can be refused before anything is read
        _check_archive(name, sum(each.file_size for each in members), len(members))
        for member in members:
            if not member.filename.endswith(("/", "\\")):
                yield _Member(member.filename, member.file_size, opened.open(member))


def _tar_members(file: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=file) as opened:
        for member in opened:
            if member.isfile():
                yield _Member(member.name, member.size, opened.extractfile(member))
            elif member.issym() or member.islnk():
                data = None
                with suppress(KeyError, RecursionError):  # its target is not in the archive
                    data = opened.extractfile(member)
                size = data.seek(0, io.SEEK_END) if data else 0
                if data:
                    data.seek(0)
                yield _Member(member.name, size, data)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(name, f"cannot be unpacked: {str(error).partition(chr(10))[0]}") from None


def _check_archive(name: str, size: int, files: int) -> None:
    if size > MAX_ARCHIVE_BYTES or files > MAX_ARCHIVE_FILES:
        most = f"{MAX_ARCHIVE_BYTES >> 30} GiB or {MAX_ARCHIVE_FILES} files"
        raise InputError(name, f"unpacks to more than the limit of {most}")


def _check_file(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(name, f"is larger than the limit of {MAX_BYTES >> 20} MiB")
