"""The order of work on a batch of families: every file as it is, then specs, then siblings."""

from collections.abc import Iterator, Sequence

from tunesmith.extract.families import Family, Task, borrow, run
from tunesmith.extract.messy_text.salvage import salvage
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.records import FileRecord, KernelRecord
from tunesmith.extract.siblings import Siblings
from tunesmith.extract.spec_binding import SpecFile
from tunesmith.extract.specified import read_with_specs, records_of
from tunesmith.syntax.includes import Document


def extract_batch(
    families: Sequence[Family],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
    answers: Answerer,
) -> Iterator[KernelRecord | FileRecord]:
    for family in families:
        family.documents = [part for part in family.parts if isinstance(part, Document)]
    wants_all = not any(family.source.only_with_specs for family in families)
    must_search = wants_all or not all(file.spec.program for file in specs)
    plain = _survey(families, defines, answers) if must_search else []
    specified = read_with_specs(families, plain, specs, defines, answers) if specs else []
    plain = plain if wants_all else []
    borrow([*plain, *(task for _, tasks in specified for task in tasks)], answers)
    salvaged = salvage(plain, answers)
    for family in families:
        yield from (part for part in family.parts if not isinstance(part, Document))
    for file, tasks in specified:
        yield from records_of(file, tasks)
    for task in plain:
        yield from task.records.values()
    yield from salvaged


def _survey(families: Sequence[Family], defines: dict[str, str], answers: Answerer) -> list[Task]:
    tasks = {
        family: [Task(family, index, defines) for index in range(len(family.documents))]
        for family in families
    }
    flat = [task for each in tasks.values() for task in each]
    results = dict(zip(flat, run(flat, answers), strict=True))
    for family, own in tasks.items():
        if family.may_borrow:
            family.siblings = Siblings(family.documents, [results[task] for task in own])
    return flat
