"""Where broken syntax hides kernels from the compiler, read the document again as messy text."""

from collections.abc import Sequence

from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.readings import Reading, run
from tunesmith.extract.records import KernelRecord
from tunesmith.syntax.includes import Document


def salvage(readings: Sequence[Reading], answers: Answerer) -> list[KernelRecord]:
    """The kernels that are recovered. The failures that they replace leave their readings."""
    garbled = [
        reading
        for reading in readings
        if reading.is_garbled and reading.document.borrowed_lines is None
    ]
    if not garbled:
        return []
    from tunesmith.extract.messy_text.prose import recover  # its patterns are slow to compile

    found: dict[Reading, list[KernelRecord]] = {reading: [] for reading in garbled}
    retries: dict[Reading, Reading] = {}
    for reading in garbled:
        whole, documents = reading.document, reading.document_set.documents
        for part in recover(whole.origin, whole.text, whole.line, whole.path):
            if isinstance(part, Document):
                documents.append(part)
                retries[Reading(reading.document_set, len(documents) - 1, reading.defines)] = (
                    reading
                )
            else:
                found[reading].append(part)
    run(list(retries), answers)
    for retry, reading in retries.items():
        found[reading] += retry.records.values()
    return [record for reading in garbled for record in _adopted(reading, found[reading])]


def _adopted(reading: Reading, found: Sequence[KernelRecord]) -> list[KernelRecord]:
    gains = {each.name for each in found if each.status in ("ok", "truncated")}
    gains |= {each.name for each in found} - reading.records.keys()
    adopted = []
    for record in found:
        first = reading.records.get(record.name)
        is_known = first and first.status == "ok" and first.line == record.line
        if record.name and record.name in gains - reading.covered and not is_known:
            adopted.append(record)
    for name in {each.name for each in adopted} | ({""} if adopted else set()):
        if name in reading.records and reading.records[name].status != "ok":
            del reading.records[name]
    return adopted
