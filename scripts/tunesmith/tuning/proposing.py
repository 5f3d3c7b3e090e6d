"""Choose which configurations of a case to try next, and when to stop."""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from tunesmith import rewrites
from tunesmith.search import Hints, Search, create_search
from tunesmith.search.stalling import Stall
from tunesmith.specs.space import Configuration
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Trial
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.cases import Case
from tunesmith.tuning.choosing import original_of
from tunesmith.tuning.programs import Parameters

_EARLIER_FILES = 4
_MOST_IMPORTED_TRIALS = 200_000


class Proposer:
    def __init__(self, case: Case, imported: Sequence[Path]) -> None:
        self._case, self._imported = case, imported
        self.is_guided = case.settings.strategy == "auto" and case.offered is None
        self._offers = iter(case.untried_offers())
        self._search: Search | None = None
        if self.is_guided:
            self._search = rewrites.search_for(case.problem, case.space, case.size)
        self._uses_model = self.is_guided and not self._search
        self._stall = Stall(case.settings.evaluations if self._uses_model else math.inf)
        self._unobserved: list[Trial] = [*case.history.trials.values()]
        for trial in case.trials():
            self._count(trial)

    @property
    def patience_spent(self) -> float:
        return self._stall.patience_spent

    def observe(self, trial: Trial) -> None:
        self._unobserved.append(trial)
        self._count(trial)

    async def propose(self, count: int) -> list[Parameters]:
        """One call at a time. A guided search that has none may have more after a result."""
        trials, self._unobserved = self._unobserved, []
        if self._case.offered is not None:
            proposed = list(islice(self._offers, count))
        elif self._uses_model:  # in a thread, so that results go on arriving
            proposed = await asyncio.to_thread(self._propose, trials, count)
        else:
            proposed = self._propose(trials, count)
        return [*map(self._case.space.parameters_of, proposed)]

    def _count(self, trial: Trial) -> None:
        if trial.search == self._case.search_key and original_of(trial) == trial.parameters:
            self._stall.count(trial.time_ms)

    def _propose(self, trials: list[Trial], count: int) -> list[Configuration]:
        case, settings = self._case, self._case.settings
        if not self._search:
            hints = _hints(case, self._imported) if self._uses_model else ()
            self._search = create_search(settings.strategy, case.space, settings.seed, hints)
        for trial in trials:
            configuration = case.space.configuration_of(json.loads(trial.parameters))
            self._search.observe(configuration, trial.time_ms)
        baseline = case.space.configuration_of(case.baseline)
        proposed = self._search.propose(count)
        # The baseline is measured apart, and its time may not have arrived yet.
        return [each for each in proposed if each != baseline] or (
            proposed and self._search.propose(count)
        )


def _hints(case: Case, imported: Sequence[Path]) -> Hints:
    """Related measurements, which tell a search where to look first. They are never results."""
    groups: defaultdict[Hashable, dict[Configuration, float | None]] = defaultdict(dict)
    for group, text, time_ms in _related_trials(case, imported):
        known = {k: v for k, v in json.loads(text).items() if k in case.baseline}
        if known and all(isinstance(value, int | float | str) for value in known.values()):
            # A parameter that did not exist then is taken to have had its baseline value.
            groups[group][case.space.configuration_of({**case.baseline, **known})] = time_ms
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
