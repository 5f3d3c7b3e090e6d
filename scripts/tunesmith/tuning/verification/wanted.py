"""Which configurations of a case need evidence: all that `defaults` may shortlist."""

import json
import re
from collections.abc import Sequence

from tunesmith.digests import canonical_json
from tunesmith.opencl.drivers import simulator_environment
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.choosing import time_of, winner_of
from tunesmith.tuning.verification.check_history import NO_SIMULATOR, CheckHistory
from tunesmith.tuning.verification.complements import with_complements

_LEADERS = 3
_LEAST_GAIN = 1.05  # for which a recorded launch's runner-up is worth its checks
_OFFERS = 8  # of the second round's, which come most promising first
_MOST_RESTRICTED = _LEADERS + 4


def is_verified(case: Case) -> bool:
    return not wanted(case)


def wanted(case: Case) -> list[str]:
    """Those that lack it. Once they have it, others may be wanted in their place."""
    checks = case.history.checks
    retimed = case.retimed()
    times = {
        t.parameters: time_of(retimed.get(t.parameters, t)) for t in case.trials() if t.time_ms
    }
    usable = {trial.parameters for trial in case.contenders()}
    # The finalists go first, since their checks have begun and their times are exact.
    ranked = sorted(usable, key=lambda each: (each not in retimed, times[each], each))
    final = case.final()
    winner = [winner_of(final).parameters] if final else []
    limit = times.get(case.baseline_key, 0) / (_LEAST_GAIN if case.problem.spec.recorded else 1)
    gaining = [each for each in ranked if times[each] < limit]
    if winner == [case.baseline_key]:
        gaining = []  # their gains are noise, and the baseline ends a shortlist
    # A running program takes the first entry that fits, so an equal runner-up would never serve.
    leaders = gaining[: 1 if case.problem.spec.recorded else _LEADERS]
    offers = [each for each in map(canonical_json, case.offered or ()) if each in times]
    offers = [each for each in offers if not case.history.withholds(each)]
    shortlist = [
        case.baseline_key,
        *winner,
        *with_complements(case.problem, case.size, leaders, gaining),
        *_for_other_sizes(case, leaders, gaining),
        *offers[:_OFFERS],
    ]
    return [each for each in dict.fromkeys(shortlist) if needs_evidence(checks, each)]


def needs_evidence(checks: CheckHistory, parameters: str) -> bool:
    if not checks.is_settled(parameters):
        return True
    lacked_it = checks.simulation(parameters)[1].startswith(NO_SIMULATOR)
    return lacked_it and simulator_environment() is not None


def _for_other_sizes(case: Case, leaders: Sequence[str], gaining: Sequence[str]) -> list[str]:
    """Where all the leaders fail at some size: the fastest that lacks what they are blamed for."""
    checks = case.history.checks
    failing = [each for each in gaining if each in checks.evidence and checks.failures(each)]
    is_needed = {*leaders} <= {*failing} and not checks.failures(case.baseline_key)
    if not is_needed or len(failing) >= _MOST_RESTRICTED:
        return []
    blamed: set[str] = set()
    for each in failing:
        changed = {name for name, value in json.loads(each).items() if value != case.baseline[name]}
        named = changed & {*re.findall(r"\w+", checks.evidence[each].suggestion)}
        blamed |= named or changed

    def blame(parameters: str) -> int:
        return sum(json.loads(parameters)[name] != case.baseline[name] for name in blamed)

    return sorted((each for each in gaining if each not in failing), key=blame)[:1]
