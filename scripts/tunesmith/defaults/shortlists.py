"""The rows of `defaults`: which configurations each device and each group of devices gets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from tunesmith.defaults.cases import Case
from tunesmith.defaults.estimates import estimate
from tunesmith.defaults.ranking import SHORTLIST, Group, group_shortlists
from tunesmith.devices.identity import Identity
from tunesmith.storage.results import LEVELS

_LEVEL_OF_LENGTH = {length: level for level, length in LEVELS.items()}


def default_rows(
    case: Case, winners: Mapping[Identity, Sequence[str]], choices: Mapping[Identity, Sequence[str]]
) -> Iterator[tuple[object, ...]]:
    """`winners` are each device's rows of `best`, and `choices` its stated ones, by preference."""
    kernel = case.kernel
    given = sorted({*chain(*winners.values(), *choices.values(), filter(None, [kernel.baseline]))})
    allowed = {c for c, fits in zip(given, kernel.allows(case.size, given), strict=True) if fits}
    baseline = kernel.baseline if kernel.baseline in allowed else None
    shortlists: list[tuple[Group, list[str]]] = []
    for identity in sorted({*case.timings, *choices}):
        failed = case.failed.get(identity, set())
        excluded = case.failed_here.get(identity, set())
        timings = case.timings.get(identity)
        measured = map(case.configurations.__getitem__, timings.configurations if timings else ())
        ranked = chain(
            islice((c for c in winners.get(identity, ()) if c in allowed and c not in excluded), 1),
            (c for c in measured if c not in failed),
            (c for c in choices.get(identity, ()) if c in allowed - failed - case.miscomputing),
        )
        # What comes after the baseline is slower than the baseline.
        leading = _until(ranked, baseline)
        shortlists.append((identity, _ended(leading, None if baseline in failed else baseline)))
    if case.timings:
        for group, leading in group_shortlists(estimate(case)):
            members = (c for each, c in case.failed.items() if each[: len(group)] == group)
            failing = baseline in case.miscomputing or any(baseline in each for each in members)
            shortlists.append((group, _ended(leading, None if failing else baseline)))
    for group, shortlist in shortlists:
        fields = (*group, *[""] * (len(Identity._fields) - len(group)))
        where = (kernel.kernel, kernel.version, case.size, _LEVEL_OF_LENGTH[len(group)], *fields)
        for rank, parameters in enumerate(shortlist, 1):
            yield (*where, rank, parameters, case.local_memory.get(parameters))


def _until(ranked: Iterable[str], last: str | None) -> list[str]:
    leading: dict[str, None] = {}
    for configuration in ranked:
        leading[configuration] = None
        if configuration == last or len(leading) == SHORTLIST:
            break
    return list(leading)


def _ended(leading: list[str], baseline: str | None) -> list[str]:
    if baseline is None:
        return leading
    if leading[:1] == [baseline]:
        return [baseline]
    return [*(each for each in leading if each != baseline), baseline]
