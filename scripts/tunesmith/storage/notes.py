"""What the checks found, in sentences for the closing message and the report."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from tunesmith.storage.results import NO_SIZE

Kind = Literal["Refused", "Barred", "Restricted", "Baseline", "Not simulated"]


class Note(NamedTuple):
    kind: Kind
    kernel: str  # with its variant
    version: str
    text: str
    alike: int = 0  # further sizes or configurations of which the same can be said

    def __str__(self) -> str:
        more = f" ({self.alike} more like it)" if self.alike else ""
        return f"{self.kind}: {self.kernel}: {self.text}{more}"


def read_notes(defaults: sqlite3.Connection) -> list[Note]:
    """The gravest first, and one for each kind, kernel and suggested constraint."""
    grouped: dict[tuple[str, str, str], list[Note]] = {}
    for note, suggestion in (*_refusals(defaults), *_evidence(defaults)):
        grouped.setdefault((note.kind, note.version, suggestion), []).append(note)
    notes = (alike[0]._replace(alike=len(set(alike)) - 1) for alike in grouped.values())
    return sorted(notes, key=lambda note: (get_args(Kind).index(note.kind), note.kernel))


_NAME = "trim(kernels.kernel || ' ' || ifnull(variant, ''))"


def _refusals(defaults: sqlite3.Connection) -> Iterator[tuple[Note, str]]:
    for kernel, version, size, device, reason in defaults.execute(
        f"""SELECT {_NAME}, version, size, name, reason FROM refusals JOIN kernels USING (version)
            WHERE level = 'device' ORDER BY size NOTNULL, size, name"""
    ):
        where = f"at {_spelt(size)}" if size else "at any size"
        yield Note("Refused", kernel, version, f"no launch {where} on {device}: {reason}"), ""


def _evidence(defaults: sqlite3.Connection) -> Iterator[tuple[Note, str]]:
    rows = defaults.execute(
        f"""SELECT {_NAME}, version, parameters, serves, failing_size, reason, suggestion,
                   simulated, simulation
            FROM evidence JOIN kernels USING (version) ORDER BY parameters, device"""
    )
    for kernel, version, parameters, serves, size, reason, suggestion, simulated, remark in rows:
        if size:
            text = f"{_spelt(parameters) or 'it'} fails at {_spelt(size) or 'its size'}: {reason}"
            if serves == NO_SIZE:
                yield Note("Barred", kernel, version, text), ""
                continue
            if suggestion:
                text += f". It serves sizes with `{serves}`; add the constraint `{suggestion}`"
            else:
                text += ". It serves only sizes at which it passed; a constraint can allow more"
            yield Note("Restricted", kernel, version, text), suggestion or ""
        if remark:
            yield Note("Baseline" if simulated else "Not simulated", kernel, version, remark), ""


def _spelt(assignments: str) -> str:
    return " ".join(f"{name}={value}" for name, value in json.loads(assignments).items())
