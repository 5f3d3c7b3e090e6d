"""The rows of `defaults`: which configurations each device and each group of devices gets."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress

from tunesmith.defaults.cases import Case
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.groups import Fields, groups_of
from tunesmith.defaults.parameter_tables import parameter_table
from tunesmith.defaults.ranking import SHORTLIST, Ranking
from tunesmith.devices.identity import Identity
from tunesmith.logs import logger
from tunesmith.storage.results import LEVELS

_LEVEL_OF_LENGTH = {length: level for level, length in LEVELS.items()}


def default_rows(
    case: Case, winners: Mapping[Identity, Sequence[str]], choices: Mapping[Identity, Sequence[str]]
) -> Iterator[tuple[object, ...]]:
    """`winners` are each device's rows of `best`, and `choices` its stated ones, by preference."""
    kernel = case.kernel
    given = sorted({*chain(*winners.values(), *choices.values(), filter(None, [kernel.baseline]))})
    allowed = set(compress(given, kernel.allows(case.size, parameter_table(given))))
    baseline = kernel.baseline if kernel.baseline in allowed else None
    own_best = {}
    for identity, rows in winners.items():
        # The lookup gives a winner to sizes that nobody checked, so it may be wrong at none.
        wrong = case.miscomputing & case.failed.get(identity, set())
        passed = [c for c in rows if c in allowed and c not in case.failed_here.get(identity, ())]
        for each in sorted(wrong.intersection(passed)):
            logger.warning(
                "%s is not used for `%s` on %s: it wins at %s, but miscomputes at another size;"
                " add a constraint to the spec that says which sizes it suits",
                *(each, kernel.kernel, identity.name, case.size),
            )
        if standing := [c for c in passed if c not in wrong]:
            own_best[identity] = standing[0]

    shortlists: list[tuple[Fields, list[str]]] = []
    for identity in sorted({*case.timings, *choices}):
        stated = [
            c for c in choices.get(identity, ()) if c in allowed and c not in case.miscomputing
        ]
        leading = _own_leaders(case, identity, own_best.get(identity), stated)
        failing = baseline in case.failed.get(identity, ())
        shortlists.append((identity, _ended(leading, None if failing else baseline)))
    if case.timings:
        estimates = estimate(case, own_best)
        ranking = Ranking(estimates)
        fails_on = [identity for identity, failed in case.failed.items() if baseline in failed]
        for group in groups_of(case, estimates):
            members = (each[: len(group.fields)] == group.fields for each in fails_on)
            last = None if baseline in case.miscomputing or any(members) else baseline
            shortlists.append((group.fields, _ended(ranking.shortlist(group), last)))

    for named, shortlist in shortlists:
        fields = (*named, *[""] * (len(Identity._fields) - len(named)))
        where = (kernel.kernel, kernel.version, case.size, _LEVEL_OF_LENGTH[len(named)], *fields)
        for rank, parameters in enumerate(shortlist, 1):
            yield (*where, rank, parameters, case.local_memory.get(parameters), None)


def _own_leaders(case: Case, identity: Identity, best: str | None, stated: list[str]) -> list[str]:
    """Its winner, then the next fastest down to the baseline, then what it merely stated."""
    timings, failed = case.timings.get(identity), case.failed.get(identity, set())
    measured = map(case.configurations.__getitem__, timings.configurations if timings else ())
    leading: dict[str, None] = {}
    for each in chain(
        filter(None, [best]), (c for c in chain(measured, stated) if c not in failed)
    ):
        leading[each] = None
        if each == case.kernel.baseline or len(leading) == SHORTLIST:
            break
    return list(leading)


def _ended(leading: list[str], baseline: str | None) -> list[str]:
    if baseline is None:
        return leading
    if leading[:1] == [baseline]:
        return [baseline]
    return [*(each for each in leading if each != baseline), baseline]
