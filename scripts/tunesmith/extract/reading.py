"""Turn one file, of whatever kind, into documents."""

from dataclasses import dataclass, field
from pathlib import Path

from tunesmith.extract.includes import Document, Headers, read_text
from tunesmith.extract.limits import RefusedError
from tunesmith.extract.records import KernelRecord


@dataclass
class Content:
    """A file or a sample."""

    origin: str
    text: str = ""
    documents: list[Document] = field(default_factory=list)
    rejected: list[KernelRecord] = field(default_factory=list)


def read_file(path: Path, origin: str, headers: Headers) -> Content:
    try:
        path = path.resolve()
        if not headers.origin(path):
            raise RefusedError("it links to a file outside the source; add that under `include:`")
        text = read_text(path)
    except (RefusedError, OSError) as error:
        reason = error.strerror or "" if isinstance(error, OSError) else str(error)
        return refused(origin, reason)
    return Content(origin, text, [Document(origin, text, 1, path)])


def refused(origin: str, reason: str) -> Content:
    record = KernelRecord(name="", origin=origin, status="refused", reason=reason)
    return Content(origin, rejected=[record])
