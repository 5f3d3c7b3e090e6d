"""What became of each source's kernels."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tunesmith.remedies import remedy_for
from tunesmith.report.contents import ReportedResults
from tunesmith.report.wording import assignments, counted, shortened
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database

MOST_ROWS = 3000  # shared among the sources
_MOST_REASONS = 3
_CHARACTERS, _MOST_CHARACTERS = 600_000, 4000  # in all, and for one reason

# In the order of listing: what needs a look comes first.
OUTCOMES = ("not tuned", "partly tuned", "not extracted", "tuned", "embedded only")


class Reason(NamedTuple):
    meaning: str
    where: str
    text: str
    advice: str


class KernelStatus(NamedTuple):
    kernel: str  # empty where a whole file was refused
    origin: str
    outcome: str
    reasons: list[Reason]


@dataclass(frozen=True)
class SourceStatus:
    source: str
    files: int
    counts: dict[str, int]  # by outcome
    entries: list[KernelStatus]


def statuses_of(
    contents: ReportedResults, corpora: Sequence[Path], untuned: Collection[str]
) -> list[SourceStatus]:
    """`untuned` names the sources with `tune: false`."""
    skipped = _skipped(contents)
    versions = {key.version for key in contents.best if contents.is_local(key)}
    tuned = {contents.kernels[version] for version in versions}
    tuned_ids = {kernel.parsed.id for kernel in tuned if kernel.parsed}

    def entry(row: sqlite3.Row, source: str) -> KernelStatus:
        reasons = []
        if row["status"] != "ok":
            meaning, advice = remedy_for(row["status"])
            outcome, reasons = "not extracted", [Reason(meaning, "", row["reason"] or "", advice)]
        elif source in untuned:
            outcome = "embedded only"
        elif reasons := skipped.get(row["id"], []):
            outcome = "partly tuned" if row["id"] in tuned_ids else "not tuned"
        else:
            outcome = "tuned"  # tuning gives each kernel a winner or a reason
        name = " ".join(filter(None, [row["name"], row["variant"]]))
        return KernelStatus(name, row["origin"], outcome, reasons)

    sources = []
    for path in corpora:
        with read_database(path, CORPUS) as corpus:
            [(files,)] = corpus.execute("SELECT count(*) FROM files")
            rows = corpus.execute("SELECT id, name, variant, origin, status, reason FROM kernels")
            entries = [entry(row, path.stem) for row in rows]
        entries.sort(key=lambda each: (OUTCOMES.index(each.outcome), each))
        counts = Counter(each.outcome for each in entries)
        listed = _abridged(entries[: MOST_ROWS // len(corpora)], _CHARACTERS // len(corpora))
        sources.append(SourceStatus(path.stem, files, counts, listed))
    return sources


def _skipped(contents: ReportedResults) -> dict[str, list[Reason]]:
    """By the corpus's id. One reason for many devices or sizes is given once."""
    rows = contents.connection.execute(
        """SELECT kernel_id, verdict, reason, min(device), count(DISTINCT device),
                  min(size), count(DISTINCT size), min(version)
           FROM skipped GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
    )
    reasons: dict[str, list[Reason]] = {}
    for kernel_id, verdict, text, device, devices, size, sizes, version in rows:
        on = device if devices == 1 else counted(devices, "device")
        at = assignments(size) if sizes <= 1 else counted(sizes, "size")
        where = f"on {on} at {at}" if at else f"on {on}"
        basis = contents.basis(version) if version in contents.kernels else "guess"
        meaning, advice = remedy_for(verdict, basis)
        reasons.setdefault(kernel_id, []).append(Reason(meaning, where, text or "", advice))
    return reasons


def _abridged(entries: Sequence[KernelStatus], characters: int) -> list[KernelStatus]:
    count = sum(min(len(each.reasons), _MOST_REASONS) for each in entries)
    length = min(_MOST_CHARACTERS, characters // max(1, count))

    def few(reasons: list[Reason]) -> list[Reason]:
        kept = [
            each._replace(text=shortened(each.text, length)) for each in reasons[:_MOST_REASONS]
        ]
        if more := len(reasons) - len(kept):
            where = f"and {counted(more, 'more reason')} in the table skipped"
            kept.append(Reason("", where, "", ""))
        return kept

    return [each._replace(reasons=few(each.reasons)) for each in entries]
