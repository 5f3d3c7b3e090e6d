"""Where one file has many specs, parse only a small part of it for each.

Each spec has macros of its own, and so needs a parse of its own. Parsing the whole file for each
would take time in proportion to the square of its size.
"""

from collections.abc import Sequence
from contextlib import suppress

from tunesmith.extract.families import Task, request_of
from tunesmith.extract.parsing.requests import Answerer, Wish
from tunesmith.extract.spec_macros import defined_by, named_types, varying_macros
from tunesmith.syntax.includes import Document
from tunesmith.syntax.limits import RefusedError

_WORTHWHILE = 16  # readings of one file


def narrow(host: Task, tasks: Sequence[Task], answers: Answerer) -> None:
    """Give each of the tasks, which read `host`'s document with a spec, its excerpt."""
    plain = [task for task in tasks if _is_plain_c(task)]
    if len(plain) < _WORTHWHILE:
        return
    with suppress(RefusedError, OSError):  # each task will meet it again, and report it
        inliner, request = request_of(host)
        if inliner.has_computed_include:  # a spec's defines may choose another file
            return
        (answer,) = answers.to([request.model_copy(update={"wishes": tuple(map(_wish, plain))})])
        for task, pieces in zip(plain, answer.excerpts, strict=False):
            parts = [
                Document(inliner.place(line)[0], text, inliner.place(line)[1])
                for line, text in pieces
                if line >= request.first_line
            ]
            task.excerpt = Document.joining(parts) if parts else None


def _is_plain_c(task: Task) -> bool:
    """In C++, code is reached without being named."""
    return task.spec is not None and "++" not in str([task.spec.options, task.spec.parameters])


def _wish(task: Task) -> Wish:
    spec = task.spec
    assert spec
    tables = [spec.defines, defined_by(spec.options), *spec.device_defines.values()]
    tables += task.family.source.device_defines.values()
    values = {name: named_types(spec) for name in spec.entry_points} | varying_macros(spec)
    for name, value in (pair for table in tables for pair in table.items()):
        values[name] = (*values.get(name, ()), value)
    return Wish(entry_points=spec.entry_points, values=values)
