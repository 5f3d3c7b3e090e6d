"""Where broken syntax hides kernels from the compiler, read the document again as messy text."""

from collections.abc import Sequence

from tunesmith.extract.families import Task, run
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.records import KernelRecord
from tunesmith.syntax.includes import Document


def salvage(tasks: Sequence[Task], answers: Answerer) -> list[KernelRecord]:
    """The kernels that are recovered. The failures that they replace leave their tasks."""
    garbled = [task for task in tasks if task.is_garbled and task.document.borrowed_lines is None]
    if not garbled:
        return []
    from tunesmith.extract.messy_text.prose import recover  # its patterns are slow to compile

    found: dict[Task, list[KernelRecord]] = {task: [] for task in garbled}
    retries: dict[Task, Task] = {}
    for task in garbled:
        whole, documents = task.document, task.family.documents
        for part in recover(whole.origin, whole.text, whole.line, whole.path):
            if isinstance(part, Document):
                documents.append(part)
                retries[Task(task.family, len(documents) - 1, task.defines)] = task
            else:
                found[task].append(part)
    run(list(retries), answers)
    for retry, task in retries.items():
        found[task] += retry.records.values()
    return [record for task in garbled for record in _adopted(task, found[task])]


def _adopted(task: Task, found: Sequence[KernelRecord]) -> list[KernelRecord]:
    gains = {each.name for each in found if each.status in ("ok", "truncated")}
    gains |= {each.name for each in found} - task.records.keys()
    adopted = []
    for record in found:
        first = task.records.get(record.name)
        is_known = first and first.status == "ok" and first.line == record.line
        if record.name and record.name in gains - task.covered and not is_known:
            adopted.append(record)
    for name in {each.name for each in adopted} | ({""} if adopted else set()):
        if name in task.records and task.records[name].status != "ok":
            del task.records[name]
    return adopted
