"""The rows of `defaults`: which configurations each device and each group of devices gets."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, takewhile

from tunesmith.defaults.cases import CaseResults
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.evidence import Row
from tunesmith.defaults.groups import Fields, groups_of
from tunesmith.defaults.ranking import LEADERS, Ranking
from tunesmith.devices.identity import Identity
from tunesmith.storage.results import LEVELS
from tunesmith.tuning.verification.complements import with_complements
from tunesmith.tuning.verification.rules import admits

_LEVEL_OF_LENGTH = {length: level for level, length in LEVELS.items()}
_MOST_CONSIDERED = 300  # as complements

_ByDevice = Mapping[Identity, Sequence[str]]


def default_rows(case: CaseResults, winners: _ByDevice, choices: _ByDevice) -> Iterator[Row]:
    """`winners` are each device's rows of `best`, and `choices` its stated ones, by preference."""
    kernel = case.kernel
    given = sorted({*chain(*winners.values(), *choices.values(), filter(None, [kernel.baseline]))})
    allowed = {*kernel.allowed(case.size, given)}
    baseline = kernel.baseline if kernel.baseline in allowed else None
    own_best = {}
    for identity, rows in winners.items():
        if best := _standing_winner(case, identity, [c for c in rows if c in allowed]):
            own_best[identity] = best

    for identity in sorted({*case.timings, *choices}):
        stated = (c for c in choices.get(identity, ()) if c in allowed)
        ranked = _own_ranking(case, identity, own_best.get(identity), stated)
        last = None if baseline in case.failed.get(identity, ()) else baseline
        leaders = [*_before(last, ranked)][:LEADERS]
        yield from _rows(case, identity, _shortlist(case, identity, leaders, ranked, last))
    if case.timings:
        estimates = estimate(case, own_best, case.miscomputing | _unfit_for_groups(case))
        ranking = Ranking(estimates)
        fails_on = [identity for identity, failed in case.failed.items() if baseline in failed]
        for group in groups_of(case, estimates):
            members = (each[: len(group.fields)] == group.fields for each in fails_on)
            last = None if baseline in case.miscomputing or any(members) else baseline
            leaders, ranked = ranking.shortlist(group), ranking.by_worth(group)
            yield from _rows(case, group.fields, _shortlist(case, None, leaders, ranked, last))


def _standing_winner(case: CaseResults, identity: Identity, winners: Sequence[str]) -> str | None:
    wrong = case.miscomputing & case.failed.get(identity, set())
    passed = (c for c in winners if c not in case.failed_here.get(identity, ()) and c not in wrong)
    return next((c for c in passed if _may_list(case, c, identity)), None)


def _own_ranking(
    case: CaseResults, identity: Identity, best: str | None, stated: Iterable[str]
) -> list[str]:
    """Its winner, then the next fastest, then what it merely stated."""
    timings, failed = case.timings.get(identity), case.failed.get(identity, set())
    numbers = timings.configurations.tolist() if timings else ()
    measured = (case.configurations[number] for number in numbers)
    others = chain(measured, (c for c in stated if c not in case.miscomputing))
    ranked = dict.fromkeys(filter(None, [best]))
    for each in others:
        if each not in failed and _may_list(case, each, identity):
            ranked[each] = None
        if each == case.kernel.baseline or len(ranked) == _MOST_CONSIDERED:
            break
    return [*ranked]


def _may_list(case: CaseResults, parameters: str, identity: Identity) -> bool:
    """A device that checks configurations lists no others. Older and foreign results may."""
    evidence = case.evidence
    if identity in evidence.checking_devices and not evidence.is_checked(parameters):
        return False
    return parameters not in evidence.barred and _serves_here(case, parameters, identity)


def _unfit_for_groups(case: CaseResults) -> set[str]:
    evidence = case.evidence
    if not case.kernel.parsed:
        return set()
    unchecked = {*case.configurations}
    for identity, timings in case.timings.items():
        if identity not in evidence.checking_devices:
            unchecked -= {case.configurations[number] for number in timings.configurations.tolist()}
    return {
        each
        for each in case.configurations
        if (not _serves_here(case, each, None) if evidence.is_checked(each) else each in unchecked)
    }


def _serves_here(case: CaseResults, parameters: str, identity: Identity | None) -> bool:
    if not case.evidence.is_checked(parameters):
        return True
    return admits(case.evidence.serves(parameters, case.size, identity), json.loads(case.size))


def _shortlist(
    case: CaseResults,
    identity: Identity | None,
    leaders: Sequence[str],
    ranked: Sequence[str],
    baseline: str | None,
) -> dict[str, str | None]:
    """Each entry, with the sizes that it serves. The baseline comes last."""
    problem, evidence = case.kernel.parsed, case.evidence
    entries = [] if leaders[:1] == [baseline] else [c for c in leaders if c != baseline]
    if problem and entries:
        gaining = [*_before(baseline, ranked)][:_MOST_CONSIDERED]
        entries = with_complements(problem, json.loads(case.size), entries, gaining)
        if all(evidence.serves(each, case.size, identity) for each in entries):
            checked = filter(evidence.is_checked, gaining)
            entries += [c for c in checked if not evidence.serves(c, case.size, identity)][:1]
    entries += filter(None, [baseline])
    return {each: evidence.serves(each, case.size, identity) for each in entries}


def _before(baseline: str | None, ranked: Iterable[str]) -> Iterator[str]:
    return takewhile(lambda each: each != baseline, ranked)


def _rows(case: CaseResults, group: Fields, shortlist: Mapping[str, str | None]) -> Iterator[Row]:
    where = {"kernel": case.kernel.kernel, "version": case.kernel.version, "size": case.size}
    where["level"] = _LEVEL_OF_LENGTH[len(group)]
    where |= dict.fromkeys(Identity._fields, "") | dict(zip(Identity._fields, group, strict=False))
    for rank, (parameters, serves) in enumerate(shortlist.items(), 1):
        entry = {"rank": rank, "parameters": parameters, "serves": serves}
        yield {**where, **entry, "local_memory": case.local_memory.get(parameters)}
