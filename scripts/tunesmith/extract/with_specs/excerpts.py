"""Where one file has many specs, parse only a small part of it for each.

Each spec has macros of its own, and so needs a parse of its own. Parsing the whole file for each
would take time in proportion to the square of its size.
"""

from collections.abc import Sequence
from contextlib import suppress

from tunesmith.build_options import defined_by
from tunesmith.extract.parsing.requests import Answerer, Wish
from tunesmith.extract.readings import Reading, request_of
from tunesmith.extract.with_specs.macros import named_types, varying_macros
from tunesmith.syntax.includes import Document
from tunesmith.syntax.limits import RefusedError

_WORTHWHILE = 16  # readings of one file


def narrow(host: Reading, readings: Sequence[Reading], answers: Answerer) -> None:
    """Give each of the readings, which read `host`'s document with a spec, its excerpt."""
    plain = [reading for reading in readings if _is_plain_c(reading)]
    if len(plain) < _WORTHWHILE:
        return
    with suppress(RefusedError, OSError):  # each reading will meet it again, and report it
        inliner, request = request_of(host)
        if inliner.has_computed_include:  # a spec's defines may choose another file
            return
        (answer,) = answers.to([request.model_copy(update={"wishes": tuple(map(_wish, plain))})])
        for reading, pieces in zip(plain, answer.excerpts, strict=False):
            parts = [
                Document(inliner.place(line)[0], text, inliner.place(line)[1])
                for line, text in pieces
                if line >= request.first_line
            ]
            reading.excerpt = Document.joining(parts) if parts else None


def _is_plain_c(reading: Reading) -> bool:
    """In C++, code is reached without being named."""
    spec = reading.spec
    return spec is not None and "CLC++" not in " ".join(spec.options_with(spec.baseline)).upper()


def _wish(reading: Reading) -> Wish:
    spec = reading.spec
    assert spec
    tables = [spec.defines, defined_by(spec.options), *spec.device_defines.values()]
    tables += reading.document_set.source.device_defines.values()
    values = {name: named_types(spec) for name in spec.entry_points} | varying_macros(spec)
    for name, value in (pair for table in tables for pair in table.items()):
        values[name] = (*values.get(name, ()), value)
    return Wish(entry_points=spec.entry_points, values=values)
