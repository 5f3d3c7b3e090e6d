"""One kernel at one size on one device: the unit that gets a budget and a winner."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json, digest
from tunesmith.outcomes import MISCOMPUTED, PASSING_VERDICTS, CacheState, Outcome, Unfit
from tunesmith.replacements.offering import configurations_of
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import REPLACEMENT
from tunesmith.specs.rewriting import WORK_GROUP, Reach, reach_of
from tunesmith.specs.space import Configuration
from tunesmith.storage.journal import Final, Journal, Record, Refusal, Round, Trial
from tunesmith.tuning.baselines import CANNOT_RUN, baselines, space_on
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.deciding.choosing import field_of, is_undecided, leaders, time_of
from tunesmith.tuning.deciding.twins import original_of
from tunesmith.tuning.history import History, histories_in
from tunesmith.tuning.timing.caches import RecordedTime
from tunesmith.tuning.workload import settings_for, sizes_of

_FINALISTS = 5
_WORK_GROUP_FINALISTS = 2  # where only the work-group size is tuned, the leaders lie close together
_LEAST_RECORDED_MS, _MOST_RECORDED_MS = 0.05, 100  # beyond them, a time says little of the caches
_MOST_ATTEMPTS = 3  # at one final, each in another run


@dataclass
class Case:
    problem: Problem
    size: Mapping[str, int]
    settings: TuneSettings
    journal: Journal
    history: History
    # For the second round: what the other devices found, most promising first.
    offered: list[Parameters] | None = None
    unfit: Unfit | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        spec, limits = self.problem.spec, self.journal.device.limits
        assert limits
        self.size_key = canonical_json(self.size)
        self.round: Round = "search" if self.offered is None else "exchange"
        self.space = space_on(limits, self.problem, self.size)
        self.baseline: Parameters = spec.baseline
        # As this run found them. One that it holds itself counts, however it goes.
        self._reopened = {key: self.history.finals[key] for key in self._undecided_fields()}
        self._reaches: dict[str, Reach | None] = {}  # of trials. None: outside the space
        try:
            if missing := sorted({*spec.requires} - {*limits.extensions}):
                raise Unfit("unsupported", f"the device lacks {', '.join(missing)}")
            self.baseline = self._first_baseline_not_ruled_out()
        except Unfit as unfit:
            self.unfit = unfit
        if (refusal := self.refusal()) and refusal.verdict not in PASSING_VERDICTS:
            self.unfit = refusal

    def __str__(self) -> str:
        size = " ".join(f"{name}={value}" for name, value in self.size.items())
        return " ".join(filter(None, (self.problem.name, self.problem.variant, size)))

    @property
    def baseline_key(self) -> str:
        return canonical_json(self.baseline)

    @cached_property
    def search_key(self) -> str:
        """Another space, strategy or seed is another search, with a budget of its own."""
        space = [self.space.parameters, sorted(map(str, self.space.constraints))]
        return digest([space, self.settings.strategy, self.settings.seed, self.offered])

    @property
    def stall_key(self) -> str:
        """Recorded when a search stops gaining. With a larger budget, it waits longer for gains."""
        return f"{self.search_key}/{self.settings.evaluations}/{self.settings.seconds:g}"

    @property
    def evaluations_left(self) -> int:
        allowed = self.settings.evaluations if self.offered is None else len(self.offered)
        return allowed - self.history.evaluations[self.search_key]

    @property
    def seconds_left(self) -> float:
        return self.settings.seconds - self.history.seconds[self.search_key]

    @property
    def share_spent(self) -> float:
        """Of the budget that is nearer its end."""
        seconds, evaluations = self.settings.seconds, self.settings.evaluations
        return 1 - max(0, min(self.seconds_left / seconds, self.evaluations_left / evaluations))

    @property
    def needs_search(self) -> bool:
        if self.offered is not None and not self.untried_offers():
            return False
        if self.untried_replacements():
            return True
        has_stalled = self.stall_key in self.history.seconds
        return self.evaluations_left > 0 and self.seconds_left > 0 and not has_stalled

    @property
    def needs_device(self) -> bool:
        return not self.unfit and (self.needs_search or not self.final())

    @property
    def awaits_calm(self) -> bool:
        """Whether the next run will hold its final again, since other work disturbed it."""
        undecided = [] if self.unfit else self._undecided_fields()
        return bool(undecided) and self.field_key(self.finalists()) in undecided

    @property
    def recorded_time(self) -> RecordedTime | None:
        """What one launch took in its program, if that ran on this device."""
        recorded = self.problem.spec.recorded
        launch = recorded.launch_at(self.size) if recorded else None
        if not (launch and launch.device_ms):
            return None
        if launch.device.strip() not in ("", self.journal.device.name):
            return None
        # The recorder slows the launches near those whose inputs it stores.
        undisturbed_ms = launch.quickest_ms or launch.device_ms / max(launch.launches, 1)
        return RecordedTime(undisturbed_ms, launch.launches > 1)

    @property
    def expected_ms(self) -> float:
        """The least that the baseline is known to take."""
        searched, recorded = self.history.trials.get(self.baseline_key), self.recorded_time
        known = (
            searched.time_ms if searched else None,
            recorded.milliseconds if recorded else None,
        )
        return min(filter(None, known), default=math.inf)

    @property
    def caches(self) -> CacheState | RecordedTime:
        """The state in which launches are timed, or the recorded time that is to choose it."""
        if state := self.problem.spec.caches or self.history.caches:
            return state
        recorded = None if self.history.trials else self.recorded_time
        if not recorded or recorded.milliseconds < _LEAST_RECORDED_MS:
            return "warm"
        if recorded.milliseconds > _MOST_RECORDED_MS:
            return "warm" if recorded.is_repeated else "cold"
        return recorded

    def untried_offers(self) -> list[Configuration]:
        untried = (p for p in self.offered or () if canonical_json(p) not in self.history.trials)
        names = {*self.space.names}
        offers = (self.space.configuration_of(p) for p in untried if p.keys() == names)
        return [offer for offer in offers if offer in self.space]

    def untried_replacements(self) -> list[Parameters]:
        """Each is measured in the first round, whatever the budget."""
        spec = self.problem.spec
        offered = (
            spec.replacements if REPLACEMENT in spec.parameters and self.offered is None else ()
        )
        listed = (each for replacement in offered for each in configurations_of(spec, replacement))
        untried = (each for each in listed if canonical_json(each) not in self.history.trials)
        return [each for each in untried if self.space.configuration_of(each) in self.space]

    def record(self, record: Record) -> None:
        self.journal.append(record)
        self.history.add(record)

    def refuse(self, unfit: Unfit) -> None:
        """Record that the baseline is unfit. So is the case, unless another can stand in."""
        self.record(Refusal(self.size_key, self.baseline_key, unfit.verdict, unfit.reason))
        self.baseline = self._first_baseline_not_ruled_out()
        self.unfit = self.refusal()

    def trial(self, parameters: Parameters, outcome: Outcome, seconds: float = 0) -> Trial:
        return Trial(
            size=self.size_key,
            parameters=canonical_json(parameters),
            status=outcome.status,
            time_ms=outcome.time_ms,
            spread_ms=outcome.spread_ms,
            runs=len(outcome.times_ms),
            local_memory=outcome.local_memory,
            detail=outcome.detail,
            round=self.round,
            search=self.search_key,
            seconds=round(seconds, 6),
            seed=self.settings.seed,
            energy_mj=outcome.energy_mj,
            energy_spread_mj=outcome.energy_spread_mj,
        )

    def trials(self) -> list[Trial]:
        """Those of the baseline and of the space as it is now."""
        new = {key: json.loads(key) for key in self.history.trials.keys() - self._reaches.keys()}
        if new:
            listed = [*map(self.space.configuration_of, new.values())]
            rows = np.array(listed, np.int64).reshape(len(new), len(self.space.names))
            valid = self.space.allows(rows)
            for column, values in zip(rows.T, self.space.values, strict=True):
                valid = valid & np.isin(column, values)
            for (key, parameters), is_valid in zip(new.items(), valid, strict=True):
                self._reaches[key] = reach_of(parameters) if is_valid else None
        baseline, trials = self.baseline_key, self.history.trials.items()
        return [t for key, t in trials if self._reaches[key] is not None or key == baseline]

    def contenders(self) -> list[Trial]:
        """The trials that could win, fastest first, and one for each distinct code and launch."""
        timed = (t for t in self.trials() if t.time_ms and not self._is_withheld(t.parameters))
        distinct: dict[str, Trial] = {}
        for trial in timed:
            distinct.setdefault(original_of(trial), trial)
        return sorted(distinct.values(), key=lambda trial: (time_of(trial), trial.parameters))

    def twins_of(self, key: str) -> list[str]:
        """The configurations that have the same code and launch, this one among them."""
        trials = self.history.trials
        original = original_of(trials[key]) if key in trials else key
        others = (each for each, trial in trials.items() if original_of(trial) == original)
        return [*dict.fromkeys([key, *others])]

    def finalists(self) -> list[str]:
        """The baseline, then the leaders of each round."""
        contenders = self.contenders()
        only_groups = self.problem.inferred and {*self.space.names} <= {*WORK_GROUP}
        most = _WORK_GROUP_FINALISTS if only_groups else _FINALISTS
        searched = [trial for trial in contenders if trial.round == "search"]
        seeded = [self.baseline_key, *self._leader_of_each_reach(searched)]
        entrants = field_of(seeded, searched, most, self._final_among)
        exchanged = (t.parameters for t in leaders(contenders, most) if t.round == "exchange")
        return list(dict.fromkeys([*entrants, *exchanged]))

    def field_key(self, entrants: Sequence[str]) -> str:
        objective = self.settings.objective
        return digest([*entrants] if objective == "time" else [*entrants, objective])

    def final(self) -> Final | None:
        final = self._final_among(self.finalists())
        return None if final and final is self._reopened.get(final.field) else final

    def standing_final(self) -> Final | None:
        """While a search is unfinished, the last final whose entrants are all still sound."""
        if final := self._final_among(self.finalists()):
            return final
        sound = {trial.parameters for trial in self.trials() if trial.status == "ok"}
        sound = {key for key in sound if not self._is_withheld(key)}
        for final in reversed(self.history.finals.values()):
            entrants = [trial.parameters for trial in final.trials]
            if entrants[0] == self.baseline_key and sound.issuperset(entrants):
                return final
        return None

    def retimed(self) -> dict[str, Trial]:
        """By configuration: its trial in a final, which is more exact than that of the search."""
        finals = filter(None, (*self.history.finals.values(), self.standing_final()))
        timed = {trial.parameters: trial for final in finals for trial in final.trials}
        sound = [trial for trial in self.trials() if trial.status == "ok"]
        return {
            first.parameters: replace(later, parameters=first.parameters, detail=first.detail)
            for first in sound
            if (later := timed.get(first.parameters) or timed.get(original_of(first)))
        }

    def refusal(self) -> Unfit | None:
        found = self.history.refusals.get(self.baseline_key)
        return Unfit(found.verdict, found.reason) if found else None

    def size_dependence(self) -> Unfit | None:
        """Without a spec, one work-group size that changes the result discredits them all."""
        for trial in self.history.trials.values() if self.problem.inferred else ():
            parameters = json.loads(trial.parameters) if trial.status in MISCOMPUTED else None
            if parameters and reach_of(parameters) == Reach.ANY_LAUNCH:
                shape = "x".join(str(parameters[name]) for name in WORK_GROUP if name in parameters)
                return Unfit("size_dependent", f"work-groups of {shape} change it: {trial.detail}")
        return None

    def _final_among(self, entrants: Sequence[str]) -> Final | None:
        return self.history.finals.get(self.field_key(entrants))

    def _undecided_fields(self) -> list[str]:
        """The second round follows the first in the same run, so it repeats none."""
        if self.round != "search" or os.environ.get("TUNESMITH_REMEASURE") == "0":
            return []
        undecided = (key for key, final in self.history.finals.items() if is_undecided(final))
        return [key for key in undecided if self.history.attempts[key] < _MOST_ATTEMPTS]

    def _is_withheld(self, key: str) -> bool:
        return self.history.withholds(key) and key != self.baseline_key

    def _leader_of_each_reach(self, fastest_first: list[Trial]) -> list[str]:
        """Even a slow one that beats the baseline: it serves launches that faster ones cannot."""
        found: dict[Reach | None, str] = {}
        baseline = self.baseline_key
        spec = self.problem.spec
        for trial in fastest_first if spec.rewriting or spec.replacements else ():
            if trial.parameters == baseline:
                break
            found.setdefault(self._reaches[trial.parameters], trial.parameters)
        return [*found.values()]

    def _first_baseline_not_ruled_out(self) -> Parameters:
        """If none can run, the first, whose failure is the one to report."""
        for each in baselines(self.problem, self.space):
            refusal = self.history.refusals.get(canonical_json(each))
            if not (refusal and refusal.verdict in CANNOT_RUN):
                return each
        return next(baselines(self.problem, self.space))


def cases_of(
    problem: Problem,
    settings: TuneSettings,
    device: Device,
    journals: Path,
    offers: Mapping[tuple[str, str], list[Parameters]] | None = None,
) -> list[Case]:
    """One for each size, with all that this device's `journals` know of it.

    `offers`, by version and size, make them cases of the second round.
    """
    journal = Journal(journals / problem.name, problem.version, device)
    histories = histories_in(journal, problem, "search" if offers is None else "exchange")
    cases = []
    for key, size in sizes_of(problem).items():
        offered = None if offers is None else offers[problem.version, key]
        own = settings_for(problem, settings, size)
        cases.append(Case(problem, size, own, journal, histories[key], offered))
    return cases
