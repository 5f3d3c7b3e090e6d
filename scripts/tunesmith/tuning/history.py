"""What the journal knows about one kernel at one size."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tunesmith.outcomes import FAULTS, CacheState
from tunesmith.specs.problem import Problem
from tunesmith.storage.journal import (
    Conditions,
    Evidence,
    Final,
    Journal,
    Launching,
    Record,
    Refusal,
    Round,
    Saving,
    Searched,
    Trial,
)
from tunesmith.tuning.deciding.choosing import is_undecided
from tunesmith.tuning.verification.check_history import CheckHistory

# One unfinished launch is a cancelled job. This many of one configuration are its doing.
_FATAL_LAUNCHES = 3


@dataclass
class History:
    size: str
    checks: CheckHistory  # shared by all the sizes of a kernel
    trials: dict[str, Trial] = field(default_factory=dict)  # by parameters, in order of arrival
    finals: dict[str, Final] = field(default_factory=dict)
    attempts: Counter[str] = field(default_factory=Counter)  # finals held, by field
    caches: CacheState | None = None  # as chosen for a recorded launch
    refusals: dict[str, Refusal] = field(default_factory=dict)  # by baseline
    evaluations: Counter[str] = field(default_factory=Counter)  # spent, by search
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    _unfinished: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        self.checks.add(record)
        match record:
            case Launching():
                self._unfinished[record.parameters] += 1
            case Trial():
                self._unfinished.pop(record.parameters, None)
                known = self.trials.get(record.parameters)
                if not known or (known.status == "ok" and record.status != "ok"):
                    self.trials[record.parameters] = record
                self.evaluations[record.search] += not known
                self.seconds[record.search] += record.seconds
            case Searched():
                self.seconds[record.search] = max(self.seconds[record.search], record.seconds)
            case Final():
                self.attempts[record.field] += 1
                if record.field not in self.finals or is_undecided(self.finals[record.field]):
                    self.finals[record.field] = record
            case Conditions():
                self.caches = self.caches or record.caches
            case Refusal():
                self.refusals[record.baseline] = record

    def kills_the_job(self, parameters: str) -> bool:
        return self._unfinished[parameters] >= _FATAL_LAUNCHES

    def withholds(self, parameters: str) -> bool:
        """Whether checks have shown that a configuration may not be used at this size."""
        again = self.checks.known(parameters, self.size, "device")
        has_failed = bool(again and again.status in FAULTS)
        return has_failed or self.checks.rules_out(parameters, json.loads(self.size))


class Histories(dict[str, History]):
    """By size. Any size has one."""

    def __init__(self, problem: Problem) -> None:
        self.checks = CheckHistory(problem)

    def __missing__(self, size: str) -> History:
        return self.setdefault(size, History(size, self.checks))


def histories_in(journal: Journal, problem: Problem, last_round: Round) -> Histories:
    """The first round's results never depend on the second's."""
    histories = Histories(problem)
    for record in journal.records():
        if isinstance(record, Saving):  # those have a journal of their own
            continue
        if last_round == "exchange" or getattr(record, "round", "search") == "search":
            (histories.checks if isinstance(record, Evidence) else histories[record.size]).add(
                record
            )
    return histories
