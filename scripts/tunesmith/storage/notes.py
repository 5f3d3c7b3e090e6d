"""What the checks found, in sentences for the closing message and the report."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, get_args

from tunesmith.outcomes import FAULTS
from tunesmith.specs.recorded import GLOBAL_SIZES
from tunesmith.specs.replacement import REPLACEMENT, is_replacement_parameter
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP
from tunesmith.storage.results import NO_SIZE, withheld_winners

Kind = Literal[
    "Refused", "Rejected", "Barred", "Withheld", "Restricted", "Waived", "Baseline", "Not simulated"
]

_PLAIN = NEUTRAL | dict.fromkeys(WORK_GROUP, 0)  # values that leave a kernel as it was
_NAME = "trim(kernels.kernel || ' ' || ifnull(variant, ''))"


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
    """The gravest first, and one for each kind and kernel."""
    grouped: dict[tuple[str, str], list[Note]] = {}
    for note in (
        *_refusals(defaults),
        *_evidence(defaults),
        *_unchecked_winners(defaults),
        *_withheld(defaults),
        *_replacements(defaults),
    ):
        grouped.setdefault((note.kind, note.version), []).append(note)
    notes = (alike[0]._replace(alike=len(set(alike)) - 1) for alike in grouped.values())
    return sorted(notes, key=lambda note: (get_args(Kind).index(note.kind), note.kernel))


def _refusals(defaults: sqlite3.Connection) -> Iterator[Note]:
    for kernel, version, size, device, reason in defaults.execute(
        f"""SELECT {_NAME}, version, size, name, reason FROM refusals JOIN kernels USING (version)
            WHERE level = 'device' ORDER BY size NOTNULL, size, name"""
    ):
        where = f"at {_spelt(size)}" if size else "at any size"
        yield Note("Refused", kernel, version, f"no launch {where} on {device}: {_short(reason)}")


def _evidence(defaults: sqlite3.Connection) -> Iterator[Note]:
    rows = defaults.execute(
        f"""SELECT {_NAME}, version, parameters, serves, failing_size, reason, suggestion,
                   iif(simulated, NULL, simulation), finding
            FROM evidence JOIN kernels USING (version)
            ORDER BY suggestion ISNULL, length(suggestion), parameters, device"""
    )
    for kernel, version, parameters, serves, size, reason, suggestion, obstacle, finding in rows:
        name = _spelt(parameters, _PLAIN) or "it"
        where = f" at {_spelt(size)}" if size and _spelt(size) else ""
        failure = f"{name} fails{where} ({_short(reason)})"
        if size and serves == NO_SIZE:
            yield Note("Barred", kernel, version, failure)
        elif suggestion:
            text = f"{failure}, and serves only `{serves}`; add the constraint `{suggestion}`"
            yield Note("Restricted", kernel, version, text)
        elif size:
            text = f"{failure}, and serves only sizes at which it passed"
            remedy = "add a constraint that says which sizes it suits"
            yield Note("Restricted", kernel, version, f"{text}; {remedy}")
        elif reason and "; " in reason:  # it names its own remedy, and holds for all forms alike
            yield Note("Restricted", kernel, version, reason)
        elif serves and reason:
            text = f"{name} serves only `{_short(serves)}`, since {reason}"
            remedy = "record other sizes too" if GLOBAL_SIZES[0] in serves else "list more `sizes`"
            yield Note("Restricted", kernel, version, f"{text}; {remedy}")
        if finding:
            text = f"its checks show {finding}, which bars no configuration that shares it"
            yield Note("Baseline", kernel, version, text)
        if obstacle:
            yield Note("Not simulated", kernel, version, obstacle)


def _withheld(defaults: sqlite3.Connection) -> Iterator[Note]:
    for kernel, version, parameters, program, detail in defaults.execute(
        f"""SELECT {_NAME}, version, parameters, program, detail
            FROM withheld JOIN kernels USING (version) ORDER BY cause, parameters"""
    ):
        text = f"{changed_parameters(parameters)}, since {detail} (compared in {program})"
        yield Note("Withheld", kernel, version, text)


def _replacements(defaults: sqlite3.Connection) -> Iterator[Note]:
    """Those that failed a trial, and the winners whose user has waived a check."""
    label = f"json_extract(parameters, '$.{REPLACEMENT}')"
    for kernel, version, name, size, detail in defaults.execute(
        f"""SELECT {_NAME}, version, {label}, size, max(iif(status = 'ok', '', detail))
            FROM trials JOIN kernels USING (version)
            WHERE local AND typeof({label}) = 'text' GROUP BY version, 3, size, device
            HAVING NOT max(status = 'ok') OR max(status IN {FAULTS}) ORDER BY 3"""
    ):
        yield Note("Rejected", kernel, version, f"{name} at {_spelt(size)}: {_short(detail)}")
    for kernel, version, name in defaults.execute(
        f"""SELECT DISTINCT {_NAME}, version, {label} FROM defaults JOIN kernels USING (version)
            WHERE {label} LIKE '% (%' ORDER BY 3"""
    ):
        yield Note("Waived", kernel, version, f"its results rest on {name}")


def _unchecked_winners(defaults: sqlite3.Connection) -> Iterator[Note]:
    """Winners of older files, which were not checked, and of devices that others contradict."""
    compared = "SELECT version, size, device FROM best JOIN withheld USING (version, parameters)"
    explained = {(version, size, device) for version, size, device in defaults.execute(compared)}
    for version, size, device in sorted(withheld_winners(defaults) - explained):
        named = f"SELECT {_NAME} FROM kernels WHERE version = ?"
        [kernel] = defaults.execute(named, [version]).fetchone()
        text = (
            f"the winner at {_spelt(size)} on {device} fails at another size or on another device"
        )
        yield Note("Barred", kernel, version, text)


def changed_parameters(parameters: str) -> str:
    """Without those that leave the kernel as it was."""
    return _spelt(parameters, _PLAIN) or _spelt(parameters)


def _spelt(assignments: str, unsaid: Mapping[str, int] | None = None) -> str:
    pairs = json.loads(assignments).items()
    pairs = [(k, v) for k, v in pairs if v or not is_replacement_parameter(k)]
    return " ".join(f"{k}={value}" for k, value in pairs if (unsaid or {}).get(k) != value)


def _short(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0][:300]
