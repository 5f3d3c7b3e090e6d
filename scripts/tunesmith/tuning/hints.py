"""Related measurements, which tell a search where to look first. They are never results."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from tunesmith.search import Hints
from tunesmith.specs.space import Configuration
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Trial
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.cases import Case

_EARLIER_FILES = 4
_MOST_IMPORTED_TRIALS = 200_000


def hints_for(case: Case, imported: Sequence[Path]) -> Hints:
    groups: defaultdict[Hashable, dict[Configuration, float | None]] = defaultdict(dict)
    for group, text, time_ms in _related_trials(case, imported):
        known = {k: v for k, v in json.loads(text).items() if k in case.baseline}
        if known and all(isinstance(value, int) for value in known.values()):
            # A parameter that did not exist then is taken to have had its baseline value.
            groups[group][case.configuration({**case.baseline, **known})] = time_ms
    return list(groups.values())


def _related_trials(
    case: Case, imported: Sequence[Path]
) -> Iterator[tuple[Hashable, str, float | None]]:
    for record in case.journal.records():
        if isinstance(record, Trial) and record.size != case.size_key:
            yield record.size, record.parameters, record.time_ms
    for version, record in case.journal.earlier_records(_EARLIER_FILES):
        if isinstance(record, Trial):
            yield (version, record.size), record.parameters, record.time_ms
    query = "SELECT device, version, size, parameters, time_ms FROM trials WHERE kernel = ? LIMIT ?"
    for path in imported:
        with read_database(path, RESULTS) as database:
            for row in database.execute(query, (case.problem.name, _MOST_IMPORTED_TRIALS)):
                yield (path, *row[:3]), row["parameters"], row["time_ms"]
