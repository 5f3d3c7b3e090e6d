"""Unpack a tar or zip archive into its own folder, and nowhere else."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from tunesmith.errors import InputError
from tunesmith.syntax import limits

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


def unpack(archive: Path, folder: Path) -> list[str]:
    """Only plain files are written, never links. Returns the names that point outside."""
    folder.mkdir(parents=True)
    outside, total = [], 0
    members = _zip_members if archive.suffix.lower() in (".zip", ".whl") else _tar_members
    try:
        for count, (name, size, data) in enumerate(members(archive), 1):
            total += size
            _check_size(archive, total, count)
            relative = PurePosixPath(name.replace("\\", "/"))
            if data is None or relative.is_absolute() or ".." in relative.parts:
                outside.append(name)
                continue
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            with data, (folder / relative).open("wb") as file:
                shutil.copyfileobj(data, file)
    except (*_DAMAGE, OSError) as error:
        raise InputError(archive, f"cannot be unpacked: {str(error).splitlines()[0]}") from None
    return outside


def _check_size(archive: Path, size: int, files: int) -> None:
    if size > limits.MAX_ARCHIVE_BYTES or files > limits.MAX_ARCHIVE_FILES:
        most = f"{limits.MAX_ARCHIVE_BYTES} bytes or {limits.MAX_ARCHIVE_FILES} files"
        raise InputError(archive, f"unpacks to more than the limit of {most}")


def _zip_members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with zipfile.ZipFile(archive) as opened:
        members = opened.infolist()  # unlike a tar, it can be refused before anything is written
        _check_size(archive, sum(each.file_size for each in members), len(members))
        for member in members:
            if not member.filename.endswith(("/", "\\")):
                yield member.filename, member.file_size, opened.open(member)


def _tar_members(archive: Path) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    with tarfile.open(archive) as opened:
        for member in opened:
            if member.isfile():
                yield member.name, member.size, opened.extractfile(member)
            elif member.issym() or member.islnk():
                data = None
                with suppress(KeyError, RecursionError):  # its target is not in the archive
                    data = opened.extractfile(member)
                size = data.seek(0, 2) if data else 0
                if data:
                    data.seek(0)
                yield member.name, size, data
