"""Turn a file or a text, of whatever kind, into documents and rejections."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tunesmith.digests import digest
from tunesmith.extract.records import FileRecord, KernelRecord
from tunesmith.extract.sources.inventory import Kind, kind_of
from tunesmith.extract.sources.literals import (
    c_strings,
    is_quoted,
    outside_literals,
    python_strings,
)
from tunesmith.syntax import limits
from tunesmith.syntax.includes import Document, Headers, read_text
from tunesmith.syntax.lexing import KERNEL_HEAD, is_opencl, normalise
from tunesmith.syntax.limits import RefusedError

Part = Document | KernelRecord | FileRecord
_DEFINES_SOMETHING = re.compile(r"#\s*define\s+\w|\btypedef\s.*[;{]|\)\s*\{[^}]*;|__constant\s")
_CUDA = re.compile(r"__(?:device|global)__")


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
            whole = Document(origin, text, 1, path)
            yield from [whole] if kind == "header" else _recovered(origin, text, path, False)
        elif kind == "header" and is_opencl(text) and not is_quoted(text):
            yield Document(origin, text, 1, path)
    elif kind == "opencl":
        yield Document(origin, text, 1, path)
    else:
        yield from _recovered(origin, text, path, True)


def refused(origin: str, reason: str) -> KernelRecord:
    return KernelRecord(name="", origin=origin, status="refused", reason=reason)


def _recovered(origin: str, text: str, path: Path | None, with_strings: bool) -> Iterator[Part]:
    from tunesmith.extract.messy_text.prose import (  # their patterns are slow to compile
        quoted_code,
        recover,
    )

    for line, code in [(1, text), *(quoted_code(text) if with_strings else ())]:
        yield from recover(origin, code, line, path, keep_system_includes=False)


def _documents(
    origin: str, strings: Iterable[tuple[int, str]], path: Path | None
) -> Iterator[Part]:
    for line, string in sorted(strings, key=lambda each: each[0]):
        if KERNEL_HEAD.search(string) or _has_definitions(string):
            yield Document(origin, normalise(string), line, path)


def _has_definitions(string: str) -> bool:
    """The rest of a kernel that began in another literal has none, and CUDA's are of no use."""
    is_cuda = _CUDA.search(string) and not re.search(r"#\s*if", string)
    is_whole = string.count("}") <= string.count("{")
    return bool(_DEFINES_SOMETHING.search(string)) and is_whole and not is_cuda
