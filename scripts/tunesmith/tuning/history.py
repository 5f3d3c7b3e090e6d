"""What the journal knows about one kernel at one size."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tunesmith.storage.journal import Final, Launching, Record, Refusal, Searched, Trial

# One unfinished launch is a cancelled job. This many of one configuration are its doing.
_FATAL_LAUNCHES = 3


@dataclass
class History:
    trials: dict[str, Trial] = field(default_factory=dict)  # by parameters, in order of arrival
    finals: dict[str, Final] = field(default_factory=dict)
    refusals: dict[str, Refusal] = field(default_factory=dict)  # by baseline
    evaluations: Counter[str] = field(default_factory=Counter)  # spent, by search
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    _unfinished: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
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
                self.finals.setdefault(record.field, record)
            case Refusal():
                self.refusals[record.baseline] = record

    def kills_the_job(self, parameters: str) -> bool:
        return self._unfinished[parameters] >= _FATAL_LAUNCHES
