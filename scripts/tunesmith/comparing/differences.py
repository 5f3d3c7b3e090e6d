"""Whether tuning changes what a program reads, and which entries do that.

An entry is blamed by experiment: the results change with it, and are the plain ones without it.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from tunesmith.record.observations import EntryName, Observation

ObserveTuned = Callable[[Collection[EntryName]], Observation]  # without these entries

_RUNS_TO_BE_SURE = 8
_MOST_CULPRITS = 12


class PlainResults:
    """What all plain runs agree on. Of a program that differs from itself, that is only a part."""

    def __init__(self, runs: Sequence[Observation], tuned: Sequence[Observation]) -> None:
        self._statuses = {each.status for each in runs}
        self._first = runs[0].reads
        self.is_steady = all(each.reads == self._first for each in runs)
        runs_with = Counter(read for each in runs for read in each.reads)
        steady = self._watched = {read for read, count in runs_with.items() if count == len(runs)}
        # Where one run alone lacks a read, chance may also spoil those that all plain runs share.
        self.is_erratic = len(runs) - 1 in runs_with.values()
        if self.is_erratic:
            self._watched = steady.difference(*(each.reads for each in tuned))
            steady = steady.intersection(*(each.reads for each in tuned)) | self._watched
        self.varying = self._first.total() - sum(self._first[read] for read in steady)

    def differ_from(self, run: Observation) -> bool:
        if run.status not in self._statuses:
            return True
        return run.reads != self._first if self.is_steady else not self._watched <= {*run.reads}


@dataclass(frozen=True)
class Evidence:
    plain: PlainResults
    tuned_runs: int
    differing: list[Observation]


def weigh(
    plain: Sequence[Observation],
    tuned: Sequence[Observation],
    observe_plain: Callable[[], Observation],
    observe_tuned: Callable[[], Observation],
) -> Evidence:
    """At any difference there are more runs, since the program may only vary now and then."""
    plain, tuned = [*plain], [*tuned]
    while True:
        results = PlainResults(plain, tuned)
        differing = [*filter(results.differ_from, tuned)]
        is_constant = len(differing) == len(tuned) >= 3 and not results.is_erratic
        if differing and len(plain) < _RUNS_TO_BE_SURE:
            plain.append(observe_plain())
        elif differing and not is_constant and len(tuned) < _RUNS_TO_BE_SURE:
            tuned.append(observe_tuned())
        else:
            return Evidence(results, len(tuned), differing)


class Blame:
    def __init__(
        self, evidence: Evidence, observe: ObserveTuned, entries: Collection[EntryName]
    ) -> None:
        self._evidence, self._observe, self._all = evidence, observe, {*entries}
        self._is_constant = len(evidence.differing) == evidence.tuned_runs
        self.differs_without_kernels = False

    def culprits(self, withheld: set[EntryName]) -> Iterator[EntryName]:
        """In the order of their first launches. The caller adds each to `withheld`."""
        run: Observation | None = self._evidence.differing[0]
        for _ in range(_MOST_CULPRITS):
            if not run or not (culprit := self._first_culprit(run)):
                return
            yield culprit
            run = self._differing_run(withheld)  # the entry that stands in may differ too

    def _first_culprit(self, run: Observation) -> EntryName | None:
        used = [*dict.fromkeys(each.entry for each in run.launches if each.entry)]

        def all_but_first(count: int) -> set[EntryName]:
            return self._all - {*used[:count]}

        count = bisect_left(
            range(len(used)), True, key=lambda n: bool(self._differing_run(all_but_first(n)))
        )
        if count == 0:
            self.differs_without_kernels = True
            return None
        # The search has picked what it saw, so only new runs can confirm it.
        runs, needed = (2, 2) if self._is_constant else (6, 3)
        if any(self._verdicts(all_but_first(count - 1), runs)):
            return None
        is_confirmed = sum(self._verdicts(all_but_first(count), runs)) >= needed
        return used[count - 1] if is_confirmed else None

    def _verdicts(self, withheld: Collection[EntryName], runs: int) -> Iterator[bool]:
        return (self._evidence.plain.differ_from(self._observe(withheld)) for _ in range(runs))

    def _differing_run(self, withheld: Collection[EntryName]) -> Observation | None:
        runs = (self._observe(withheld) for _ in range(1 if self._is_constant else 4))
        return next(filter(self._evidence.plain.differ_from, runs), None)
