"""What a run left out or restricted, each with its remedy."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from tunesmith.documents import suggestion
from tunesmith.remedies import remedy_for
from tunesmith.report.wording import assignments, configuration, counted
from tunesmith.settings.config import Config
from tunesmith.snakemake_glue.gains import stored_problem
from tunesmith.snakemake_glue.locations import JOURNALS
from tunesmith.specs.basis import basis_of
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database
from tunesmith.storage.notes import Note, read_notes
from tunesmith.tuning.assignments import Assignment, device_of

_MOST_OF_A_KIND = 10
_LONGEST_REASON = 400
_OWN_REMEDY = re.compile(r"; [^;]*\b(add|give|remove|run|state|use) ")
_MOSTLY_FAILED = """
    SELECT trials.kernel, version, device, parameters, status, detail,
           count(*) AS tried, sum(status != 'ok') AS failed,
           max(status != 'ok')  -- which takes the other columns from a failed trial
    FROM trials JOIN kernels USING (version)
    WHERE local AND (version, device, size) IN (SELECT version, device, size FROM best)
    GROUP BY version, device HAVING failed AND 2 * failed >= tried ORDER BY trials.kernel, device
"""


def extraction_troubles(corpora: Iterable[Path]) -> Iterator[str]:
    """One with a spec or a journal is always named, since somebody expects it in the headers."""
    measured = {path.name for path in JOURNALS.glob("*/*/")}
    for corpus in corpora:
        with read_database(corpus, CORPUS) as database:
            rows = database.execute(
                """SELECT name, variant, origin, status, reason, spec NOTNULL FROM kernels
                   WHERE status != 'ok' ORDER BY status = 'disabled', origin, name"""
            ).fetchall()
        expected: list[str] = []
        others: list[str] = []
        for name, variant, origin, status, reason, has_spec in rows:
            title = " ".join(filter(None, [name or "a file", variant]))
            place = "" if reason.startswith(f"{origin}:") else f"{origin}: "
            lines = expected if has_spec or name in measured else others
            lines.append(_trouble(f"Left out {title}", place + reason, remedy_for(status).advice))
        yield from _first(expected + others, max(_MOST_OF_A_KIND, len(expected)))


def tuning_troubles(defaults: sqlite3.Connection) -> Iterator[str]:
    not_tuned = [*_not_tuned(defaults)]
    yield from not_tuned
    yield from _first([*_mostly_failed(defaults)])
    notes = read_notes(defaults)
    for kind, alike in groupby(notes, lambda note: note.kind):
        if kind == "Not simulated":
            kernels = counted(len({note.version for note in alike}), "kernel")
            yield f"Not simulated: {kernels}, so races and stray reads may hide; see the report."
        elif kind == "Refused":
            yield from _first([_refusal(note, "\n".join(not_tuned)) for note in alike])
        else:
            yield from _first([_printable(str(note)) for note in alike])


def config_troubles(defaults: sqlite3.Connection, settings: Config) -> Iterator[str]:
    known = {name for (name,) in defaults.execute("SELECT kernel FROM kernels")}
    for key, names in (("only", settings.only), ("tune.kernels", settings.tune.kernels)):
        for name in sorted({*names} - known):
            remedy = suggestion(name, sorted(known))
            yield f"`{key}` names `{name}`, which is no tunable kernel; {remedy:.300}"


def device_troubles(assigned: Mapping[str, Assignment]) -> Iterator[str]:
    for label, each in assigned.items():
        if each.is_elsewhere:
            drop = f"delete {each.journal}" if each.is_optional else "remove it from `devices`"
            yield f"Not here: {label}. Its earlier results are kept; to drop them, {drop}."
    used = {device.identity for each in assigned.values() if (device := device_of(each.journal))}
    for journal in sorted(JOURNALS.glob("*/")) if assigned else ():
        if (device := device_of(journal)) and device.identity not in used:
            entry = f'{journal.name}: {{match: "{device.name}"}}'
            yield _trouble(
                f"Not used: {journal}",
                "`devices` does not name it, so the headers lack its results",
                f"Add `{entry}` there, or delete the folder.",
            )


def _not_tuned(defaults: sqlite3.Connection) -> Iterator[str]:
    # Kernels that have a version got as far as the device, so their reasons matter most.
    rows = defaults.execute(
        """SELECT kernel, group_concat(DISTINCT device), reason, verdict, max(version),
                  CASE count(DISTINCT size) WHEN 1 THEN max(size) END
           FROM skipped WHERE verdict NOT IN ('not_measured', 'minor')
           GROUP BY kernel, reason ORDER BY max(version) ISNULL, kernel"""
    ).fetchall()
    for kernel, devices, reason, verdict, version, size in rows[:_MOST_OF_A_KIND]:
        basis = basis_of(stored_problem(defaults, version)) if version else "guess"
        advice = remedy_for(verdict, basis).advice
        where = " at ".join(filter(None, [devices, assignments(size)]))
        yield _trouble(f"Not tuned: {kernel} on {where}", reason, advice)
    if rest := rows[_MOST_OF_A_KIND:]:
        names = ", ".join(dict.fromkeys(row["kernel"] for row in rest))
        yield f"... and {len(rest)} more, which the report explains: {_printable(names):.2000}"


def _mostly_failed(defaults: sqlite3.Connection) -> Iterator[str]:
    """A slip in a spec often leaves only the baseline, which looks like a kernel at its best."""
    for row in defaults.execute(_MOSTLY_FAILED).fetchall():
        if basis_of(stored_problem(defaults, row["version"])) == "spec":
            example = f"{configuration(row['parameters'])} ({row['status']}): {row['detail']}"
            yield _trouble(
                f"Mostly failed: {row['kernel']} on {row['device']}",
                f"{row['failed']} of {row['tried']} trials, such as {example}",
                "Check that the launch and the code agree on each parameter, or add a constraint.",
            )


def _refusal(note: Note, said: str) -> str:
    """Its reason has often been given already, as why that size was not tuned."""
    where, _, reason = _printable(note.text).partition(": ")
    if reason[:_LONGEST_REASON] in said:
        alike = 0 if "at any size" in where else note.alike
        text = f"the headers allow {where}, since the baseline fails"
        return _printable(str(note._replace(text=text, alike=alike)))
    return f"{_printable(str(note))}\n    {remedy_for('wrong').advice}"


def _trouble(subject: str, reason: str, advice: str) -> str:
    line = f"{_printable(subject)}: {_printable(reason):.{_LONGEST_REASON}}"
    return f"{line}\n    {advice}" if advice and not _OWN_REMEDY.search(line) else line


def _printable(text: str) -> str:
    """On one line, and without a source's control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", " ".join(text.split()))


def _first(lines: Sequence[str], most: int = _MOST_OF_A_KIND) -> Iterator[str]:
    yield from lines[:most]
    if len(lines) > most:
        yield f"... and {len(lines) - most} more; the report has them all."
