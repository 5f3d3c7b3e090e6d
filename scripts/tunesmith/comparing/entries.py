"""What the results say of each entry that the tuned library may serve."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from tunesmith.headers.catalog import read_catalog
from tunesmith.record.observations import EntryName
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import Replacement, chosen_in
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS
from tunesmith.storage.withheld import Withheld, for_versions

_GAINS = """
    SELECT size, type, vendor, architecture, name,
           baseline_ms / iif(best.parameters = trials.parameters, best.time_ms, trials.time_ms)
    FROM trials JOIN best USING (device, version, size) JOIN devices USING (device)
    WHERE version = ? AND trials.parameters = ? AND status = 'ok'
"""


@dataclass(frozen=True)
class Entry:
    problem: Problem
    version: str
    parameters: str
    size: dict[str, int]
    group: tuple[str, str, str, str]

    @property
    def replacement(self) -> Replacement | None:
        return chosen_in(self.problem.spec.replacements, json.loads(self.parameters))

    @property
    def may_differ(self) -> bool:
        """The user has allowed that, as by a tolerance."""
        replacement = self.replacement
        return not self.problem.spec.is_bit_for_bit or bool(replacement and replacement.tolerance)


def read_entries(results: Path) -> dict[EntryName, Entry]:
    catalog = read_catalog(results / "defaults.db", sorted(results.glob("corpus/*.db")))
    return {
        EntryName(key, shortlist.first_entry + place): Entry(
            kernel.problem,
            kernel.version,
            kernel.row_texts[row],
            kernel.sizes[shortlist.size],
            (group.type, group.vendor, group.architecture, group.name),
        )
        for key, kernel in catalog.items()
        if kernel.problem and kernel.problem.spec.recorded
        for group, shortlists in kernel.shortlists.items()
        for shortlist in shortlists
        for place, row in enumerate(shortlist.rows)
    }


def covered(entries: Mapping[EntryName, Entry], withheld: Sequence[Withheld]) -> set[EntryName]:
    problems = {each.version: each.problem for each in entries.values()}
    return {
        name
        for each in for_versions(withheld, problems)
        for name, it in entries.items()
        if it.version == each.version and each.covers(it.parameters, it.size, it.group)
    }


def predicted_gain(results: Path, entry: Entry) -> float | None:
    """Over the program's own launch, as tuning measured it on the entry's devices."""
    with read_database(results / "defaults.db", RESULTS) as defaults:
        rows = defaults.execute(_GAINS, [entry.version, entry.parameters]).fetchall()
    gains = [
        gain
        for size, *identity, gain in rows
        if gain and json.loads(size) == entry.size
        if all(own in ("", its) for own, its in zip(entry.group, identity, strict=True))
    ]
    return geometric_mean(gains) if gains else None
