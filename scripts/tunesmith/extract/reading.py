"""Turn a file or a text, of whatever kind, into documents and rejections."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tunesmith.digests import digest
from tunesmith.extract import limits
from tunesmith.extract.includes import Document, Headers, read_text
from tunesmith.extract.inventory import Kind, kind_of
from tunesmith.extract.lexing import KERNEL_HEAD, normalise
from tunesmith.extract.limits import RefusedError
from tunesmith.extract.literals import c_strings, is_quoted, outside_literals, python_strings
from tunesmith.extract.records import FileRecord, KernelRecord

Part = Document | KernelRecord | FileRecord
_DEFINES_SOMETHING = re.compile(r"#\s*define\s+\w|\btypedef\s.*[;{]|\)\s*\{[^}]*;|__constant\s")


def read_file(path: Path, origin: str, headers: Headers) -> Iterator[Part]:
    kind = kind_of(path)
    try:
        path = path.resolve()
        if not headers.origin(path):
            raise RefusedError("it links to a file outside the source; add that under `include:`")
        most = limits.MAX_PROSE_BYTES if kind == "prose" else limits.MAX_FILE_BYTES
        yield from read(origin, read_text(path, most), kind, path)
    except RefusedError as error:
        yield refused(origin, str(error))
    except OSError as error:
        yield refused(origin, f"it cannot be read: {error.strerror}")


def read(origin: str, text: str, kind: Kind, path: Path | None = None) -> Iterator[Part]:
    text = normalise(text)
    lines = text.count("\n") + (not text.endswith("\n") and text != "")
    yield FileRecord(origin=origin, digest=digest(text), lines=lines)
    if kind == "python":
        yield from _documents(origin, python_strings(text), path)
    elif kind in ("c", "header") or (kind == "opencl" and is_quoted(text)):
        yield from _documents(origin, c_strings(text), path)
        if KERNEL_HEAD.search(outside_literals(text)):  # OpenCL C, or a STRINGIFY(...) of it
            yield from _unquoted(origin, text, "opencl" if kind == "header" else "prose", path)
    else:
        yield from _unquoted(origin, text, kind, path)


def refused(origin: str, reason: str) -> KernelRecord:
    return KernelRecord(name="", origin=origin, status="refused", reason=reason)


def _unquoted(origin: str, text: str, kind: Kind, path: Path | None) -> Iterator[Part]:
    if kind == "opencl":
        yield Document(origin, text, 1, path)
    else:
        from tunesmith.extract.prose import recover  # its patterns are slow to compile

        yield from recover(origin, text, 1, path, keep_system_includes=False)


def _documents(
    origin: str, strings: Iterable[tuple[int, str]], path: Path | None
) -> Iterator[Part]:
    for line, string in sorted(strings, key=lambda each: each[0]):
        if KERNEL_HEAD.search(string) or _DEFINES_SOMETHING.search(string):
            yield Document(origin, normalise(string), line, path)
