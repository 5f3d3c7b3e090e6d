"""Extract the kernels of documents that are read together: a tree, or a run of samples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tunesmith.devices.macros import conditional_defines
from tunesmith.extract.parsing.requests import Answer, Answerer, Request, refusal
from tunesmith.extract.records import Finding, KernelRecord
from tunesmith.extract.siblings import Siblings
from tunesmith.extract.sources.programs import ProgramFiles
from tunesmith.extract.sources.reading import Part
from tunesmith.extract.spec_macros import defined_by, named_types, varying_macros
from tunesmith.settings.sources import Source
from tunesmith.specs.spec import Spec
from tunesmith.syntax import limits
from tunesmith.syntax.includes import Document, Headers, Inliner
from tunesmith.syntax.lexing import KERNEL_HEAD
from tunesmith.syntax.limits import RefusedError

_BYTES_AT_ONCE = 64 << 20
_MADE_NAME = re.compile(rf"{KERNEL_HEAD.pattern}[^()]*\)\s*\(")


@dataclass(eq=False)
class Family:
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
class Task:
    """One way of reading one document."""

    family: Family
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
        return self.family.documents[self.index]


def run(tasks: Sequence[Task], answers: Answerer) -> list[Answer]:
    """Fill in each task's records."""
    waiting = iter(tasks)
    results: list[Answer] = []
    while len(results) < len(tasks):
        results += _run_some(waiting, answers)
    return results


def _run_some(waiting: Iterator[Task], answers: Answerer) -> list[Answer]:
    """A thousand files that each include megabytes would not all fit in memory."""
    tasks, inliners, requests, results, size = [], {}, {}, {}, 0
    while size < _BYTES_AT_ONCE and (task := next(waiting, None)):
        tasks.append(task)
        try:
            inliners[task], requests[task] = request_of(task)
            size += len(requests[task].text)
        except (RefusedError, OSError) as error:
            results[task] = refusal(str(getattr(error, "strerror", error)))
    results.update(zip(requests, answers.to([*requests.values()]), strict=True))
    for task in tasks:
        task.is_garbled = results[task].is_garbled
        if not task.wanted:
            task.records.clear()
        for finding in results[task].findings:
            for name in [finding.name] if finding.name or not task.wanted else task.wanted:
                task.records[name] = _record(task, name, finding, inliners.get(task))
    return [results[task] for task in tasks]


def borrow(tasks: Sequence[Task], answers: Answerer) -> None:
    """Try each kernel that lacks something again, with the siblings that define it."""
    retries = tasks
    while retries := [retry for task in retries for retry in _retries(task)]:
        run(retries, answers)
    for task in tasks:
        for name, record in task.records.items():
            if record.missing:
                task.records[name] = _with_remedy(record, task)


def _retries(task: Task) -> Iterator[Task]:
    if task.document.parts:  # a program that is stated is whole
        return
    wanted = task.wanted or {name: (name,) for name in task.records}
    groups: dict[tuple[int, ...], dict[str, tuple[str, ...]]] = {}
    for name, entry_points in wanted.items():
        if missing := task.records[name].missing:
            borrowed = task.family.siblings.extended(task.borrowed, missing, task.index)
            if len(task.borrowed) < len(borrowed) <= limits.MAX_SIBLINGS:
                groups.setdefault(tuple(borrowed), {})[name] = entry_points
    for borrowed_now, group in groups.items():
        if not task.spec and any(_may_be_misnamed(task.records[name]) for name in group):
            yield replace(task, borrowed=borrowed_now, wanted=None)
            return
    for borrowed_now, group in groups.items():
        yield replace(task, borrowed=borrowed_now, wanted=group)


def _may_be_misnamed(record: KernelRecord) -> bool:
    """As in `kernel void NAME(add, T)(...)`, where what is borrowed decides the name."""
    return not record.name or _MADE_NAME.search(record.code) is not None


def request_of(task: Task) -> tuple[Inliner, Request]:
    spec, source = task.spec, task.family.source
    options = spec.options_with(spec.baseline) if spec else ()
    words = [word for option in options for word in option.split()]
    own_defines = (spec.defines if spec else {}) | defined_by(words)
    inliner = Inliner(task.family.headers, task.defines | own_defines)
    by_device = [source.device_defines, spec.device_defines if spec else {}]
    if lines := "".join(map(conditional_defines, by_device)):
        inliner.add(Document("device_defines", lines))
    for index in task.borrowed:
        inliner.add(task.family.documents[index])
    first_line = inliner.line_count + 1 + (task.document.borrowed_lines or 0)
    inliner.add(task.excerpt or task.document)
    return inliner, Request(
        text=inliner.text,
        first_line=first_line,
        defines=task.defines | own_defines,
        overriding=(*source.defines, *own_defines),
        by_device=tuple(
            sorted({n for table in by_device for each in table.values() for n in each})
        ),
        parameters=varying_macros(spec) if spec else {},
        options=tuple(words),
        wanted=task.wanted,
        types=named_types(spec) if spec else (),
    )


def _record(task: Task, name: str, finding: Finding, inliner: Inliner | None) -> KernelRecord:
    origin, line, reason = task.document.origin, task.document.line, finding.reason
    if inliner and finding.code:
        origin, line = inliner.place(finding.line)
    if inliner and (found := re.match(r"@(-?\d+)", reason)):
        reason = "{}:{}".format(*inliner.place(int(found[1]))) + reason[found.end() :]
    changes = {"name": name, "line": line, "reason": reason}
    return KernelRecord(**vars(finding) | changes, origin=origin, variant=task.variant)


def _with_remedy(record: KernelRecord, task: Task) -> KernelRecord:
    for name in () if task.document.parts else record.missing:
        if len(rivals := task.family.siblings.nearest(name, task.index)) > 1:
            files = ", ".join(task.family.documents[index].origin for index in rivals[:4])
            reason = f"{record.reason}; {files} define `{name}` differently: #include the right one"
            return record.model_copy(update={"reason": reason})
    if task.document.parts:
        reason = f"{record.reason}; add its file to `program`, or give it under `defines`"
        return record.model_copy(update={"status": "needs_defines", "reason": reason})
    code = record.code or task.document.text
    macros = [name for name in record.missing if not re.search(rf"\b{name}\s*\(", code)]
    if not macros:
        return record
    line = ", ".join(f"{name}: ..." for name in macros)
    reason = f"{record.reason}; if its host defines these, add to the source `defines: {{{line}}}`"
    return record.model_copy(update={"status": "needs_defines", "reason": reason})
