"""`tunesmith trace`: from an entry of `tuning.hpp` to the trials behind it."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from tunesmith.documents import suggestion
from tunesmith.errors import TunesmithError
from tunesmith.headers.catalog import CatalogKernel, read_catalog
from tunesmith.headers.entries import SizeShortlist
from tunesmith.headers.groups import ShortlistGroup
from tunesmith.headers.provenance import pairs
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

_EVIDENCE = """
    SELECT device, driver, size, status, time_ms, runs, seed, tunesmith
    FROM trials JOIN devices USING (device) WHERE version = :version AND parameters = :parameters
    UNION ALL
    SELECT device, driver, size, 'stated', NULL, NULL, NULL, NULL
    FROM choices JOIN devices USING (device) WHERE version = :version AND parameters = :parameters
    ORDER BY device, size
"""


def trace(results: Path, key: str, entry: int | None = None, source: bool = False) -> str:
    """A kernel's entries, or one of them with its trials. With `source`, its text instead."""
    defaults = results / "defaults.db"
    catalog = read_catalog(defaults, sorted(results.glob("corpus/*.db")))
    if key not in catalog:
        remedy = suggestion(key, [*catalog]) if catalog else "there are none"
        raise TunesmithError(f"no kernel has the key `{key}`; {remedy}")
    kernel = catalog[key]
    entries = [each for each in _entries(kernel) if entry in (None, each[0])]
    if not entries and entry is not None:
        raise TunesmithError(f"`{key}` has no entry {entry}")
    if source:
        if kernel.code is None:
            raise TunesmithError(f"`{key}` was imported without its source")
        if entry is None:
            return kernel.code
        ((_, _, shortlist),) = entries
        row = kernel.rows[shortlist.rows[entry - shortlist.first_entry]]
        return kernel.recipes[row.recipe].rewritten or kernel.code
    lines = [f"{key}, version {kernel.version or '(not tuned)'}, from {kernel.claim.origin}"]
    for number, group, shortlist in entries:
        place = number - shortlist.first_entry
        index = shortlist.rows[place]
        who, size = " ".join(filter(None, group)), pairs(kernel.sizes[shortlist.size])
        values = pairs(kernel.parameters_of(kernel.rows[index]))
        lines.append(f"entry {number}: {who}, {size}, rank {place + 1}: {values}")
        if entry is not None:
            with read_database(defaults, RESULTS) as connection:
                lines.append(_evidence(connection, kernel.version, kernel.row_texts[index]))
    return "\n".join(lines) + "\n"


def _entries(kernel: CatalogKernel) -> Iterator[tuple[int, ShortlistGroup, SizeShortlist]]:
    for group, shortlists in kernel.shortlists.items():
        for shortlist in shortlists:
            for place in range(len(shortlist.rows)):
                yield shortlist.first_entry + place, group, shortlist


def _evidence(connection: sqlite3.Connection, version: str, parameters: str) -> str:
    found = connection.execute(_EVIDENCE, {"version": version, "parameters": parameters})
    rows = [dict(row) | {"size": pairs(json.loads(row["size"]))} for row in found]
    if not rows:
        return "It has no trial: it is the spec's baseline."
    return tabulate(rows, headers="keys", disable_numparse=True)
