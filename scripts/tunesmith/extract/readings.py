"""Read documents with given macros, and again with the siblings that define what they lack."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tunesmith.build_options import defined_by, definitions
from tunesmith.devices.macros import conditional_defines
from tunesmith.extract.parsing.requests import Answer, Answerer, Request, refusal
from tunesmith.extract.records import Finding, KernelRecord
from tunesmith.extract.siblings import Siblings
from tunesmith.extract.sources.documents import Part
from tunesmith.extract.sources.programs import ProgramFiles
from tunesmith.extract.with_specs.macros import named_types, varying_macros
from tunesmith.settings.sources import Source
from tunesmith.specs.spec import Spec
from tunesmith.syntax import limits
from tunesmith.syntax.includes import Document, Headers, Inliner
from tunesmith.syntax.lexing import KERNEL_HEAD
from tunesmith.syntax.limits import RefusedError

_BYTES_AT_ONCE = 64 << 20
_MADE_NAME = re.compile(rf"{KERNEL_HEAD.pattern}[^()]*\)\s*\(")


@dataclass(eq=False)
class DocumentSet:
    """Documents that are read together: a tree, or a run of samples."""

    parts: list[Part]
    headers: Headers
    may_borrow: bool
    documents: list[Document] = field(default_factory=list)
    siblings: Siblings = field(default_factory=lambda: Siblings([], []))

    @property
    def source(self) -> Source:
        return self.headers.source

    @cached_property
    def program_files(self) -> ProgramFiles:
        return ProgramFiles(self.headers)


@dataclass(eq=False)
class Reading:
    """One way of reading one document."""

    document_set: DocumentSet
    index: int
    defines: dict[str, str]
    spec: Spec | None = None
    variant: str = ""
    wanted: dict[str, tuple[str, ...]] | None = None
    borrowed: tuple[int, ...] = ()
    records: dict[str, KernelRecord] = field(default_factory=dict)  # shared with its retries
    covered: set[str] = field(default_factory=set)  # the kernels that a spec has taken over
    is_garbled: bool = False
    excerpt: Document | None = None  # all of the document that matters to the spec

    @property
    def document(self) -> Document:
        return self.document_set.documents[self.index]


def run(readings: Sequence[Reading], answers: Answerer) -> list[Answer]:
    """Fill in each reading's records."""
    waiting = iter(readings)
    results: list[Answer] = []
    while len(results) < len(readings):
        results += _run_some(waiting, answers)
    return results


def _run_some(waiting: Iterator[Reading], answers: Answerer) -> list[Answer]:
    """A thousand files that each include megabytes would not all fit in memory."""
    readings, inliners, requests, results, size = [], {}, {}, {}, 0
    while size < _BYTES_AT_ONCE and (reading := next(waiting, None)):
        readings.append(reading)
        try:
            inliners[reading], requests[reading] = request_of(reading)
            size += len(requests[reading].text)
        except (RefusedError, OSError) as error:
            results[reading] = refusal(str(getattr(error, "strerror", error)))
    results.update(zip(requests, answers.to([*requests.values()]), strict=True))
    for reading in readings:
        reading.is_garbled = results[reading].is_garbled
        if not reading.wanted:
            reading.records.clear()
        for finding in results[reading].findings:
            for name in [finding.name] if finding.name or not reading.wanted else reading.wanted:
                reading.records[name] = _record(reading, name, finding, inliners.get(reading))
    return [results[reading] for reading in readings]


def borrow(readings: Sequence[Reading], answers: Answerer) -> None:
    """Try each kernel that lacks something again, with the siblings that define it."""
    retries = readings
    while retries := [retry for reading in retries for retry in _retries(reading)]:
        run(retries, answers)
    for reading in readings:
        for name, record in reading.records.items():
            if record.missing:
                reading.records[name] = _with_remedy(record, reading)


def _retries(reading: Reading) -> Iterator[Reading]:
    if reading.document.parts:  # a program that is stated is whole
        return
    wanted = reading.wanted or {name: (name,) for name in reading.records}
    groups: dict[tuple[int, ...], dict[str, tuple[str, ...]]] = {}
    for name, entry_points in wanted.items():
        if missing := reading.records[name].missing:
            borrowed = reading.document_set.siblings.extended(
                reading.borrowed, missing, reading.index
            )
            if len(reading.borrowed) < len(borrowed) <= limits.MAX_SIBLINGS:
                groups.setdefault(tuple(borrowed), {})[name] = entry_points
    for borrowed_now, group in groups.items():
        if not reading.spec and any(_may_be_misnamed(reading.records[name]) for name in group):
            yield replace(reading, borrowed=borrowed_now, wanted=None)
            return
    for borrowed_now, group in groups.items():
        yield replace(reading, borrowed=borrowed_now, wanted=group)


def _may_be_misnamed(record: KernelRecord) -> bool:
    """As in `kernel void NAME(add, T)(...)`, where what is borrowed decides the name."""
    return not record.name or _MADE_NAME.search(record.code) is not None


def request_of(reading: Reading) -> tuple[Inliner, Request]:
    spec, source = reading.spec, reading.document_set.source
    options = spec.options_with(spec.baseline) if spec else ()
    words = [word for option in options for word in option.split()]
    own_defines = (spec.defines if spec else {}) | defined_by(options)
    # These stay undefined in the code, so that each driver's own reading of them holds.
    unportable = {each.head: (each.body,) for each in definitions(options) if not each.is_portable}
    inliner = Inliner(reading.document_set.headers, reading.defines | own_defines)
    by_device = [source.device_defines, spec.device_defines if spec else {}]
    if lines := "".join(map(conditional_defines, by_device)):
        inliner.add(Document("device_defines", lines))
    for index in reading.borrowed:
        inliner.add(reading.document_set.documents[index])
    first_line = inliner.line_count + 1 + (reading.document.borrowed_lines or 0)
    inliner.add(reading.excerpt or reading.document)
    return inliner, Request(
        text=inliner.text,
        first_line=first_line,
        defines=reading.defines | own_defines,
        overriding=(*source.defines, *own_defines),
        by_device=tuple(
            sorted({n for table in by_device for each in table.values() for n in each})
        ),
        parameters=unportable | (varying_macros(spec) if spec else {}),
        options=tuple(words),
        wanted=reading.wanted,
        types=named_types(spec) if spec else (),
    )


def _record(reading: Reading, name: str, finding: Finding, inliner: Inliner | None) -> KernelRecord:
    origin, line, reason = reading.document.origin, reading.document.line, finding.reason
    if inliner and finding.code:
        origin, line = inliner.place(finding.line)
    if inliner and (found := re.match(r"@(-?\d+)", reason)):
        reason = "{}:{}".format(*inliner.place(int(found[1]))) + reason[found.end() :]
    changes = {"name": name, "line": line, "reason": reason}
    return KernelRecord(**vars(finding) | changes, origin=origin, variant=reading.variant)


def _with_remedy(record: KernelRecord, reading: Reading) -> KernelRecord:
    for name in () if reading.document.parts else record.missing:
        if len(rivals := reading.document_set.siblings.nearest(name, reading.index)) > 1:
            files = ", ".join(reading.document_set.documents[index].origin for index in rivals[:4])
            reason = f"{record.reason}; {files} define `{name}` differently: #include the right one"
            return record.model_copy(update={"reason": reason})
    if reading.document.parts:
        reason = f"{record.reason}; add its file to `program`, or give it under `defines`"
        return record.model_copy(update={"status": "needs_defines", "reason": reason})
    code = record.code or reading.document.text
    macros = [name for name in record.missing if not re.search(rf"\b{name}\s*\(", code)]
    if not macros:
        return record
    line = ", ".join(f"{name}: ..." for name in macros)
    reason = f"{record.reason}; if its host defines these, add to the source `defines: {{{line}}}`"
    siblings, own = reading.document_set.siblings, reading.document.origin
    if others := [origin for name in macros for origin in siblings.defining(name, own)]:
        reason += f"; or, if its host joins it with {others[0]}, list its files under `program`"
    return record.model_copy(update={"status": "needs_defines", "reason": reason})
