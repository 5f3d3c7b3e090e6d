"""Run a program plain and tuned in turns, and withhold the entries that differ or lose."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Literal, TypeVar

from tunesmith.comparing.differences import Blame, Evidence, weigh
from tunesmith.comparing.entries import covered, predicted_gain, read_entries
from tunesmith.comparing.findings import Comparison, Results, store_comparison
from tunesmith.comparing.losses import losers, shapes_by_entry
from tunesmith.comparing.runs import ProgramRuns, listing
from tunesmith.comparing.times import kernel_times, wall_times
from tunesmith.digests import file_digest
from tunesmith.errors import TunesmithError
from tunesmith.interposer.tuned_library import LIBRARY, WITHHELD
from tunesmith.record.observations import EntryName, Observation
from tunesmith.record.time_profile import combined
from tunesmith.storage.files import replace_text
from tunesmith.storage.withheld import (
    Withheld,
    code_digest_of,
    read_withheld,
    suspects_among,
    withheld_files,
    withhold,
)

_OBSERVED_PAIRS = 3  # so that a median leaves out a first run with cold caches
_Run = TypeVar("_Run")


class Withholding:
    """The journal says which entries are withheld, and `tunesmith run` reads a list of them."""

    def __init__(self, results: Path, program: str) -> None:
        self._results, self._program = results, program
        self.entries = read_entries(results)
        self.names = covered(self.entries, read_withheld(withheld_files(results / "journal")))
        self.added: list[Withheld] = []

    def add(self, name: EntryName, cause: Literal["differs", "loses"], detail: str) -> None:
        entry = self.entries[name]
        withheld = Withheld(
            kernel=entry.problem.name,
            version=entry.version,
            code=code_digest_of(entry.problem),
            parameters=entry.parameters,
            size=entry.size,
            group=entry.group,
            cause=cause,
            suspects=suspects_among(entry.parameters, entry.problem.spec.baseline),
            program=self._program,
            detail=detail,
        )
        withhold(self._results / "journal", withheld)
        self.added.append(withheld)
        self.names |= covered(self.entries, [withheld])
        replace_text(self._results / WITHHELD, listing(self.names))


def compare(
    runs: ProgramRuns, program: str, results: Path, pairs: int, tell: Callable[[str], None]
) -> Comparison:
    """The observed runs come first, so that they fill the caches for the timed ones."""
    withholding = Withholding(results, program)
    at_first = frozenset(withholding.names)
    observe_tuned = partial(runs.observed_tuned, at_first)

    tell("Checking the results and timing the kernels")
    plain = [runs.observed_plain()]
    if not plain[0].launches:
        ending = f" and ended with status {plain[0].status}" if plain[0].status else ""
        raise TunesmithError(
            f"the program launched no OpenCL kernel{ending}\n{runs.last_words()}".strip()
        )
    tuned = [observe_tuned()]
    more = _in_turns(runs.observed_plain, observe_tuned, _OBSERVED_PAIRS - 1)
    plain, tuned = plain + more[0], tuned + more[1]
    if not shapes_by_entry(tuned).keys() <= withholding.entries.keys():
        raise TunesmithError(f"{results / LIBRARY} is out of date; run `tunesmith --cores all`")
    evidence = weigh(plain, tuned, runs.observed_plain, observe_tuned)

    tell("Timing whole runs")
    endings = _in_turns(partial(runs.timed, None), partial(runs.timed, at_first), pairs)
    usual = {each.status for each in plain} | {each.status for each in endings[0]}
    statuses = [each.status for each in evidence.differing] + [each.status for each in endings[1]]
    odd_status = next((each for each in statuses if each not in usual), None)

    if evidence.differing:
        tell("Looking for the kernels that differ")
    found = _judge_results(evidence, plain[0], odd_status, runs, withholding)
    slower = losers(
        plain, tuned, runs.observed_with_all_forms, withholding.names, withholding.entries
    )
    for name, slowdown in slower:
        withholding.add(name, "loses", f"it took {slowdown:.2f} times as long as the baseline")

    gains = {it: predicted_gain(results, withholding.entries[it]) for it in shapes_by_entry(tuned)}
    kernels = kernel_times(plain, tuned, gains)
    before, after = (combined([each.profile for each in side], median) for side in (plain, tuned))
    seconds = [[each.seconds for each in side] for side in endings]
    replacements = (withholding.entries[name].replacement for name in gains)
    comparison = Comparison(
        program=program,
        library=file_digest(results / LIBRARY),
        wall=wall_times(seconds[0], seconds[1], kernels, before.waiting),
        kernels=tuple(kernels),
        results=found,
        withheld=tuple(withholding.added),
        waived=_distinct([each.label for each in replacements if each and each.conditions]),
        before=before,
        after=after,
    )
    store_comparison(results, comparison)
    return comparison


def _in_turns(
    plain: Callable[[], _Run], tuned: Callable[[], _Run], pairs: int
) -> tuple[list[_Run], list[_Run]]:
    """Each side goes first in every other pair, so that a drift favours neither."""
    sides: tuple[list[_Run], list[_Run]] = [], []
    for pair in range(pairs):
        for side in (pair % 2, 1 - pair % 2):
            sides[side].append((plain, tuned)[side]())
    return sides


def _judge_results(
    evidence: Evidence,
    plain: Observation,
    odd_status: int | None,
    runs: ProgramRuns,
    withholding: Withholding,
) -> Results:
    entries, set_aside = withholding.entries, {*withholding.names}
    blame = Blame(evidence, runs.observed_with_all_forms, entries)
    culprits = []
    for name in blame.culprits(set_aside) if evidence.differing else ():
        culprits.append(entries[name])
        if entries[name].may_differ:  # such entries would hide the ones that may not
            set_aside |= {each for each, entry in entries.items() if entry.may_differ}
        else:
            withholding.add(name, "differs", "it changed the results")
            set_aside |= withholding.names
    return Results(
        verdict=_verdict(evidence, plain, odd_status),
        reads=plain.reads.total(),
        bytes=sum(each.size for each in plain.reads.elements()),
        varying_reads=evidence.plain.varying,
        tuned_runs=evidence.tuned_runs,
        differing_runs=len(evidence.differing),
        tuned_status=odd_status,
        differing_kernels=_distinct([each.problem.name for each in culprits]),
        tolerated_kernels=_distinct([each.problem.name for each in culprits if each.may_differ]),
        differs_without_kernels=blame.differs_without_kernels,
    )


def _verdict(
    evidence: Evidence, plain: Observation, odd_status: int | None
) -> Literal["same", "changed", "varies", "nothing_read"]:
    if evidence.differing or odd_status is not None:
        return "changed"
    if not evidence.plain.is_steady:
        return "varies"
    return "same" if plain.reads else "nothing_read"


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))
