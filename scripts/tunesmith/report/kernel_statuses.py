"""What became of each source's kernels."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tunesmith.report.contents import Contents
from tunesmith.report.wording import assignments, counted, shortened
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database

MOST_ROWS = 3000  # shared among the sources
_MOST_REASONS = 3
_CHARACTERS, _MOST_CHARACTERS = 600_000, 4000  # in all, and for one reason

# In the order of listing: what needs a look comes first.
FATES = ("not tuned", "partly tuned", "not extracted", "tuned", "embedded only")


class Reason(NamedTuple):
    verdict: str
    where: str
    text: str


class Entry(NamedTuple):
    kernel: str  # empty where a whole file was refused
    origin: str
    fate: str
    reasons: list[Reason]


@dataclass(frozen=True)
class Fates:
    source: str
    files: int
    counts: dict[str, int]  # by fate
    entries: list[Entry]


def fates_of(contents: Contents, corpora: Sequence[Path], untuned: Collection[str]) -> list[Fates]:
    """`untuned` names the sources with `tune: false`."""
    skipped = _skipped(contents.connection)
    versions = {key.version for key in contents.best if contents.is_local(key)}
    tuned = {contents.kernels[version] for version in versions}
    tuned_ids = {kernel.parsed.id for kernel in tuned if kernel.parsed}

    def entry(row: sqlite3.Row, source: str) -> Entry:
        reasons = []
        if row["status"] != "ok":
            fate, reasons = "not extracted", [Reason(row["status"], "", row["reason"] or "")]
        elif source in untuned:
            fate = "embedded only"
        elif reasons := skipped.get(row["id"], []):
            fate = "partly tuned" if row["id"] in tuned_ids else "not tuned"
        else:
            fate = "tuned"  # tuning gives each kernel a winner or a reason
        name = " ".join(filter(None, [row["name"], row["variant"]]))
        return Entry(name, row["origin"], fate, reasons)

    sources = []
    for path in corpora:
        with read_database(path, CORPUS) as corpus:
            [(files,)] = corpus.execute("SELECT count(*) FROM files")
            rows = corpus.execute("SELECT id, name, variant, origin, status, reason FROM kernels")
            entries = [entry(row, path.stem) for row in rows]
        entries.sort(key=lambda each: (FATES.index(each.fate), each))
        counts = Counter(each.fate for each in entries)
        listed = _abridged(entries[: MOST_ROWS // len(corpora)], _CHARACTERS // len(corpora))
        sources.append(Fates(path.stem, files, counts, listed))
    return sources


def _skipped(connection: sqlite3.Connection) -> dict[str, list[Reason]]:
    """By the corpus's id. One reason for many devices or sizes is given once."""
    rows = connection.execute(
        """SELECT kernel_id, verdict, reason, min(device), count(DISTINCT device),
                  min(size), count(DISTINCT size)
           FROM skipped GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
    )
    reasons: dict[str, list[Reason]] = {}
    for kernel_id, verdict, text, device, devices, size, sizes in rows:
        on = device if devices == 1 else counted(devices, "device")
        at = assignments(size) if sizes <= 1 else counted(sizes, "size")
        where = f"on {on} at {at}" if at else f"on {on}"
        reasons.setdefault(kernel_id, []).append(Reason(verdict, where, text or ""))
    return reasons


def _abridged(entries: Sequence[Entry], characters: int) -> list[Entry]:
    count = sum(min(len(each.reasons), _MOST_REASONS) for each in entries)
    length = min(_MOST_CHARACTERS, characters // max(1, count))

    def few(reasons: list[Reason]) -> list[Reason]:
        kept = [
            each._replace(text=shortened(each.text, length)) for each in reasons[:_MOST_REASONS]
        ]
        if more := len(reasons) - len(kept):
            kept.append(Reason("", f"and {counted(more, 'more reason')} in the table skipped", ""))
        return kept

    return [each._replace(reasons=few(each.reasons)) for each in entries]
