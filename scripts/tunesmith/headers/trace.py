"""`tunesmith trace`: from an entry of `tuning.hpp` to the trials behind it."""

import argparse
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from tunesmith.documents import suggestion
from tunesmith.errors import TunesmithError
from tunesmith.headers.catalog import CatalogKernel, Group, Shortlist, read_catalog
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


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("tunesmith trace", description=__doc__)
    parser.add_argument("kernel", help="its key in the headers")
    parser.add_argument("entry", type=int, nargs="?", help="Choice::entry; absent: list them all")
    parser.add_argument("--source", action="store_true", help="print the kernel's text instead")
    parser.add_argument("--results", type=Path, default=Path("results"))
    asked = parser.parse_args(arguments)
    defaults = asked.results / "defaults.db"
    catalog = read_catalog(defaults, sorted(asked.results.glob("corpus/*.db")))
    if asked.kernel not in catalog:
        remedy = suggestion(asked.kernel, [*catalog]) if catalog else "there are none"
        raise TunesmithError(f"no kernel has the key `{asked.kernel}`; {remedy}")
    kernel = catalog[asked.kernel]
    if asked.source:
        if kernel.code is None:
            raise TunesmithError(f"`{kernel.key}` was imported without its source")
        print(kernel.code, end="")
        return
    print(f"{kernel.key}, version {kernel.version or '(not tuned)'}, from {kernel.claim.origin}")
    entries = [each for each in _entries(kernel) if asked.entry in (None, each[0])]
    if not entries and asked.entry is not None:
        raise TunesmithError(f"`{kernel.key}` has no entry {asked.entry}")
    for entry, group, shortlist in entries:
        place = entry - shortlist.first_entry
        configuration = kernel.configurations[shortlist.configurations[place]]
        who, size = " ".join(filter(None, group)), pairs(kernel.sizes[shortlist.size])
        print(f"entry {entry}: {who}, {size}, rank {place + 1}: {pairs(configuration.parameters)}")
        if asked.entry is not None:
            with read_database(defaults, RESULTS) as connection:
                print(_evidence(connection, kernel.version, configuration.text))


def _entries(kernel: CatalogKernel) -> Iterator[tuple[int, Group, Shortlist]]:
    for group, shortlists in kernel.shortlists.items():
        for shortlist in shortlists:
            for place in range(len(shortlist.configurations)):
                yield shortlist.first_entry + place, group, shortlist


def _evidence(connection: sqlite3.Connection, version: str, parameters: str) -> str:
    found = connection.execute(_EVIDENCE, {"version": version, "parameters": parameters})
    rows = [dict(row) | {"size": pairs(json.loads(row["size"]))} for row in found]
    if not rows:
        return "It has no trial: it is the spec's baseline."
    return tabulate(rows, headers="keys", disable_numparse=True)
