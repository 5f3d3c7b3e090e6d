"""Choose which configurations of a case to try next, and when to stop."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from tunesmith import rewrites
from tunesmith.digests import canonical_json
from tunesmith.replacements.offering import without_replacements
from tunesmith.search import Hints, Search, create_search
from tunesmith.search.ending import Ending
from tunesmith.specs.replacement import REPLACEMENT
from tunesmith.specs.space import Configuration
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Trial
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.twins import original_of

_EARLIER_FILES = 4
_MOST_IMPORTED_TRIALS = 200_000
_MOST_OPENERS = 8
_FEWEST_REWRITES = 6
_CHOICES = "SELECT version, parameters, count(*) AS devices FROM choices GROUP BY 1, 2"
_OWN_CHOICES = "SELECT parameters FROM choices JOIN devices USING (device) WHERE name = ?"


class Proposer:
    def __init__(self, case: Case, imported: Sequence[Path]) -> None:
        self._case, self._imported = case, imported
        self.is_guided = case.settings.strategy == "auto" and case.offered is None
        self._offers = iter(case.untried_offers())
        self._space = without_replacements(case.space, case.problem.spec)
        self._rewriting = (
            rewrites.search_for(case.problem, self._space, case.size) if self.is_guided else None
        )
        self._search: Search | None = self._rewriting
        self.uses_model = self.is_guided and not self._search
        # A slow kernel has the most to gain from rewrites, and its budget may not last for one.
        self.fewest_trials = _FEWEST_REWRITES if self._search else 0
        self._openers: list[Configuration] = []
        self._apart = {case.space.configuration_of(case.baseline)}  # not the search's to propose
        self._modelled: set[Configuration] = set()  # those that the search has proposed
        self._ending = Ending(case.space, case.settings.evaluations, case.settings.seconds)
        self._unobserved: list[Trial] = [*case.history.trials.values()]
        for trial in case.trials():
            self._count(trial)

    @property
    def patience_spent(self) -> float:
        return self._ending.patience_spent if self.uses_model else 0

    def observe(self, trial: Trial) -> None:
        self._unobserved.append(trial)
        self._count(trial)

    async def propose(self, count: int) -> list[Parameters]:
        """One call at a time. A guided search that has none may have more after a result."""
        trials, self._unobserved = self._unobserved, []
        if self._case.offered is not None:
            proposed = list(islice(self._offers, count))
        elif self.uses_model:  # in a thread, so that results go on arriving
            proposed = await asyncio.to_thread(self._propose, trials, count, self._ending.due())
        else:
            proposed = self._propose(trials, count)
        return [*map(self._case.space.parameters_of, proposed)]

    def closing(self) -> list[Parameters]:
        """What must still be measured when the budget is spent."""
        if not self._rewriting:
            return []
        self._tell(self._rewriting, self._unobserved)
        wanted = (each for each in self._rewriting.closing() if each not in self._apart)
        return [*map(self._case.space.parameters_of, wanted)]

    def _count(self, trial: Trial) -> None:
        if not self.uses_model:
            return
        configuration = self._case.space.configuration_of(json.loads(trial.parameters))
        self._ending.observe(configuration, trial.time_ms)
        if trial.search == self._case.search_key and original_of(trial) == trial.parameters:
            self._ending.count(trial.time_ms, trial.seconds)

    def _propose(
        self, trials: list[Trial], count: int, neighbours: Sequence[Configuration] = ()
    ) -> list[Configuration]:
        case, settings = self._case, self._case.settings
        if not self._search:
            hints = _hints(case, self._imported) if self.uses_model else ()
            self._search = create_search(settings.strategy, self._space, settings.seed, hints)
            self._openers = _stated_for_this_device(case, self._imported) if hints else []
        self._tell(self._search, trials)
        first = dict.fromkeys([*self._openers, *(e for e in neighbours if e not in self._modelled)])
        if proposed := [each for each in first if each not in self._apart][:count]:
            self._apart.update(proposed)
            return proposed
        while proposed := self._search.propose(count):
            if new := [each for each in proposed if each not in self._apart]:
                self._modelled.update(new)
                return new
        return []

    def _tell(self, search: Search, trials: list[Trial]) -> None:
        for trial in trials:
            if not (parameters := json.loads(trial.parameters)).get(REPLACEMENT):
                search.observe(self._space.configuration_of(parameters), trial.time_ms)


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
            names = case.baseline.keys()
            for row in database.execute(_CHOICES):
                if names <= json.loads(row["parameters"]).keys():  # by whatever name of a kernel
                    # A choice has no time. One that more devices share counts as faster.
                    yield (path, row["version"]), row["parameters"], row["devices"] ** -0.25


def _stated_for_this_device(case: Case, imported: Sequence[Path]) -> list[Configuration]:
    """Such as a library's shipped parameters. They are measured first, so as to end no slower."""
    found = []
    for path in imported:
        with read_database(path, RESULTS) as database:
            rows = database.execute(_OWN_CHOICES, [case.journal.device.identity.name])
            found += [json.loads(text) for (text,) in rows]
    fitting = (each for each in found if case.baseline.keys() <= each.keys())
    untried = ({name: each[name] for name in case.baseline} for each in fitting)
    untried = (each for each in untried if canonical_json(each) not in case.history.trials)
    distinct = dict.fromkeys(map(case.space.configuration_of, untried))
    return [each for each in distinct if each in case.space][:_MOST_OPENERS]
