"""One kernel at one size on one device: the unit that gets a budget and a winner."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tunesmith.devices.identity import Limits
from tunesmith.digests import canonical_json, digest
from tunesmith.expressions import Expression
from tunesmith.outcomes import PASSING_VERDICTS, Outcome, Unfit
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.specs.space import Configuration, EmptySpaceError, Space
from tunesmith.storage.journal import Final, Journal, Record, Round, Trial
from tunesmith.storage.results import MISCOMPUTED
from tunesmith.tuning.history import History

Parameters = Mapping[str, int]

_FINALISTS = 5
_WORK_GROUP_FINALISTS = 2  # of a kernel without a spec, whose leaders lie close together
_WITHIN_REACH = 1.2  # times the leading time: a search's timings are rough
_LEAST_GAIN = 0.01
_STANDARD_ERRORS = 3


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
        constraints = spec.constraints + _within(limits, self.problem)
        self.space = Space(spec.parameters, constraints, self.size)
        self.baseline: Parameters = spec.baseline
        try:
            if missing := sorted({*spec.requires} - {*limits.extensions}):
                raise Unfit("unsupported", f"the device lacks {', '.join(missing)}")
            self.baseline = self._valid_baseline()
        except Unfit as unfit:
            self.unfit = unfit
        self.baseline_key = canonical_json(self.baseline)
        if (refusal := self.refusal()) and refusal.verdict not in PASSING_VERDICTS:
            self.unfit = refusal

    def __str__(self) -> str:
        size = " ".join(f"{name}={value}" for name, value in self.size.items())
        return " ".join(filter(None, (self.problem.name, self.problem.variant, size)))

    @cached_property
    def search_key(self) -> str:
        """Another space, strategy or seed is another search, with a budget of its own."""
        space = [self.space.parameters, sorted(map(str, self.space.constraints))]
        return digest([space, self.settings.strategy, self.settings.seed, self.offered])

    @property
    def evaluations_left(self) -> int:
        allowed = self.settings.evaluations if self.offered is None else len(self.offered)
        return allowed - self.history.evaluations[self.search_key]

    @property
    def seconds_left(self) -> float:
        return self.settings.seconds - self.history.seconds[self.search_key]

    @property
    def needs_search(self) -> bool:
        if self.offered is not None and not self.untried_offers():
            return False
        return self.evaluations_left > 0 and self.seconds_left > 0

    @property
    def needs_device(self) -> bool:
        return not self.unfit and (self.needs_search or not self.final())

    def parameters(self, configuration: Configuration) -> dict[str, int]:
        return dict(zip(self.space.names, configuration, strict=True))

    def configuration(self, parameters: Parameters) -> Configuration:
        return tuple(parameters[name] for name in self.space.names)

    def untried_offers(self) -> list[Configuration]:
        untried = (p for p in self.offered or () if canonical_json(p) not in self.history.trials)
        offers = (self.configuration(p) for p in untried if p.keys() == {*self.space.names})
        return [offer for offer in offers if offer in self.space]

    def record(self, record: Record) -> None:
        self.journal.append(record)
        self.history.add(record)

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
        )

    def trials(self) -> list[Trial]:
        """Those of the baseline and of the space as it is now."""
        trials = list(self.history.trials.values())
        listed = [self.configuration(json.loads(trial.parameters)) for trial in trials]
        rows = np.array(listed, np.int64).reshape(len(trials), len(self.space.names))
        valid = self.space.allows(rows)
        for column, values in zip(rows.T, self.space.values, strict=True):
            valid = valid & np.isin(column, values)
        return [
            trial
            for trial, is_valid in zip(trials, valid, strict=True)
            if is_valid or trial.parameters == self.baseline_key
        ]

    def finalists(self) -> list[str]:
        """The baseline, then the leaders of each round."""
        timed = sorted(filter(_time_of, self.trials()), key=lambda t: (_time_of(t), t.parameters))
        most = _WORK_GROUP_FINALISTS if self.problem.inferred else _FINALISTS
        searched = _leaders((trial for trial in timed if trial.round == "search"), most)
        exchanged = [trial for trial in _leaders(timed, most) if trial.round == "exchange"]
        keys = (trial.parameters for trial in searched + exchanged)
        return list(dict.fromkeys([self.baseline_key, *keys]))

    def final(self) -> Final | None:
        return self.history.finals.get(digest(self.finalists()))

    def standing_final(self) -> Final | None:
        """While a search is unfinished, the last final whose entrants are all still sound."""
        if final := self.final():
            return final
        sound = {trial.parameters for trial in self.trials() if trial.status == "ok"}
        for final in reversed(self.history.finals.values()):
            entrants = [trial.parameters for trial in final.trials]
            if entrants[0] == self.baseline_key and sound.issuperset(entrants):
                return final
        return None

    def refusal(self) -> Unfit | None:
        found = self.history.refusals.get(self.baseline_key)
        return Unfit(found.verdict, found.reason) if found else None

    def size_dependence(self) -> Unfit | None:
        """Without a spec, one work-group size that changes the result discredits them all."""
        for trial in self.history.trials.values() if self.problem.inferred else ():
            if trial.status in MISCOMPUTED:
                shape = "x".join(map(str, json.loads(trial.parameters).values()))
                return Unfit("size_dependent", f"work-groups of {shape} change it: {trial.detail}")
        return None

    def _valid_baseline(self) -> Parameters:
        spec = self.problem.spec
        if all(each.holds({**self.size, **spec.baseline}) for each in self.space.constraints):
            return spec.baseline
        try:
            stand_in = self.parameters(self.space.first())
            first = self.parameters(Space(spec.parameters, spec.constraints, spec.sizes[0]).first())
        except EmptySpaceError as error:
            raise Unfit("empty_space", str(error)) from None
        if spec.reference or spec.baseline == first:
            return stand_in
        raise Unfit(
            "invalid_baseline",
            "the baseline breaks a constraint or a limit of the device here, and there is no "
            "`reference` to vouch for another configuration",
        )


def winner_of(final: Final) -> Trial:
    """A gain inside the noise is no gain, so the baseline keeps its place."""
    baseline = final.trials[0]
    clear = (trial for trial in final.trials if is_clear_gain(baseline, trial))
    return min(clear, key=_time_of, default=baseline)


def is_clear_gain(baseline: Trial | Outcome, other: Trial | Outcome) -> bool:
    noise = _STANDARD_ERRORS * math.hypot(baseline.spread_ms or 0, other.spread_ms or 0)
    return _time_of(baseline) - _time_of(other) > max(noise, _LEAST_GAIN * _time_of(baseline))


def histories_in(journal: Journal, last_round: Round) -> defaultdict[str, History]:
    """By size. The first round's results never depend on the second's."""
    histories: defaultdict[str, History] = defaultdict(History)
    for record in journal.records():
        if last_round == "exchange" or getattr(record, "round", "search") == "search":
            histories[record.size].add(record)
    return histories


def _time_of(trial: Trial | Outcome) -> float:
    return trial.time_ms or 0.0


def _leaders(fastest_first: Iterable[Trial], most: int) -> list[Trial]:
    front = list(fastest_first)[:most]
    return [trial for trial in front if _time_of(trial) <= _WITHIN_REACH * _time_of(front[0])]


def _within(limits: Limits, problem: Problem) -> tuple[Expression, ...]:
    """Constraints that drop, before any build, what the device could not launch."""
    texts = []
    for extents in filter(None, (launch.local_size for launch in problem.launches)):
        texts.append(" * ".join(f"({each})" for each in extents) + f" <= {limits.work_group_size}")
        widths = zip(extents, limits.work_item_sizes, strict=False)
        texts += [f"({each}) <= {most}" for each, most in widths if most < limits.work_group_size]
    if problem.spec.local_memory:
        texts.append(f"({problem.spec.local_memory}) <= {limits.local_memory}")
    return tuple(map(Expression, texts))
