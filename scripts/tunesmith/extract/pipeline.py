"""The order of work: every document as it is, then with specs, then with siblings."""

from collections.abc import Iterator, Sequence

from tunesmith.extract.messy_text.salvage import salvage
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.readings import DocumentSet, Reading, borrow, run
from tunesmith.extract.records import FileRecord, KernelRecord
from tunesmith.extract.siblings import Siblings
from tunesmith.extract.with_specs.files import SpecFile
from tunesmith.extract.with_specs.variants import read_with_specs, records_of
from tunesmith.syntax.includes import Document


def extract_batch(
    document_sets: Sequence[DocumentSet],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
    answers: Answerer,
) -> Iterator[KernelRecord | FileRecord]:
    for document_set in document_sets:
        document_set.documents = [part for part in document_set.parts if isinstance(part, Document)]
    wants_all = not any(document_set.source.only_with_specs for document_set in document_sets)
    must_search = wants_all or not all(file.spec.program for file in specs)
    plain = _survey(document_sets, defines, answers) if must_search else []
    specified = read_with_specs(document_sets, plain, specs, defines, answers) if specs else []
    plain = plain if wants_all else []
    borrow([*plain, *(reading for _, readings in specified for reading in readings)], answers)
    salvaged = salvage(plain, answers)
    for document_set in document_sets:
        yield from (part for part in document_set.parts if not isinstance(part, Document))
    for file, readings in specified:
        yield from records_of(file, readings)
    for reading in plain:
        yield from reading.records.values()
    yield from salvaged


def _survey(
    document_sets: Sequence[DocumentSet], defines: dict[str, str], answers: Answerer
) -> list[Reading]:
    readings = {
        document_set: [
            Reading(document_set, index, defines) for index in range(len(document_set.documents))
        ]
        for document_set in document_sets
    }
    flat = [reading for each in readings.values() for reading in each]
    results = dict(zip(flat, run(flat, answers), strict=True))
    for document_set, own in readings.items():
        if document_set.may_borrow:
            document_set.siblings = Siblings(
                document_set.documents, [results[reading] for reading in own]
            )
    return flat
