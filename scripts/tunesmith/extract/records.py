"""The lines of `extracted/<source>.jsonl`: a header, then one record for each finding."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.specs.signature import Signature

HEADER = '{"format":"tunesmith-extracted","version":1}\n'

Status = Literal["ok", "needs_defines", "compile_error", "disabled", "truncated", "refused"]


class Finding(Model):
    """A kernel, or with an empty name a whole file that gave none."""

    name: str
    status: Status = "ok"
    reason: str = ""
    line: int = 1
    code: str = ""
    shape: str = ""  # equal for kernels that differ only in comments, layout or local names
    missing: tuple[str, ...] = ()  # names that it uses and nothing defines
    signatures: dict[str, Signature] = {}
    symbols: tuple[str, ...] = ()
    types: dict[str, str] = {}  # the scalar or vector type behind each name that its spec uses


class KernelRecord(Finding):
    origin: str
    variant: str = ""
    spec: str | None = None  # as JSON


class FileRecord(Model):
    origin: str
    digest: str
    lines: int


class ProposalRecord(Model):
    """One round of a proposer: what it printed, and the verdict."""

    kernel: str
    round: int
    answer: str
    file: str
    accepted: bool
    status: str
    reason: str = ""
    gain: float | None = None


class Record(Model):
    kernel: KernelRecord | None = None
    file: FileRecord | None = None
    proposal: ProposalRecord | None = None


_KEYS = {KernelRecord: "kernel", FileRecord: "file", ProposalRecord: "proposal"}


def write_records(
    path: Path, records: Iterable[KernelRecord | FileRecord | ProposalRecord]
) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(HEADER)
        for each in records:
            record = Record.model_validate({_KEYS[type(each)]: each})
            file.write(record.model_dump_json(exclude_defaults=True) + "\n")


def read_records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf-8") as file:
        if file.readline() != HEADER:
            raise InputError(path, "is not in this version's format; delete it and run again")
        yield from map(Record.model_validate_json, file)
