"""Which of a kernel's operations round differently between its forms, and whether checks see them.

An operation counts as reached if nudging its value by two units in the last place changes a good
share of the results, on random data. Then a form that rounds it otherwise cannot pass unseen.
"""

import asyncio
import json
import re
from collections.abc import Sequence

from tunesmith.digests import canonical_json, digest
from tunesmith.outcomes import Unfit
from tunesmith.rewrites.printing import program_text
from tunesmith.storage.journal import Check, Journal
from tunesmith.tuning.cases import Case
from tunesmith.tuning.running.other_data import DataKind, OtherData
from tunesmith.tuning.verification import probes
from tunesmith.tuning.verification.comparers import Comparers
from tunesmith.tuning.verification.comparing import Comparer
from tunesmith.tuning.verification.dataflow import Dataflow
from tunesmith.tuning.verification.given_checks import ChecksOnGivenInputs
from tunesmith.tuning.verification.operations import Operation, nudged
from tunesmith.workers.worker import WorkerLost

RESCALED: tuple[DataKind, ...] = ("random", "large", "small", "signed")
VERDICT = "rounds_differently"

_FOLDER = "@rounding"  # beside the kernels' journals
_LEAST_SHARE = 0.1
_MOST_SITES = 48  # each costs a build
_PROBE_SECONDS = 120
_LOOSENS_ARITHMETIC = re.compile(
    r"-cl-(?:[\w-]*math[\w-]*|mad-enable|no-signed-zeros|denorms-are-zero|opt-disable|fp32[\w-]*)"
)


class DriverRounding:
    """Each operation is probed once for a driver and a set of options, and kept in the journal."""

    def __init__(self, comparers: Comparers) -> None:
        self._comparers, self._lock = comparers, asyncio.Lock()
        self._known: dict[str, dict[Operation, bool]] = {}  # by options

    def has_been_steady(self, case: Case) -> bool:
        """In all that was probed so far."""
        return not any(self._open(case)[2].values())

    def _open(self, case: Case) -> tuple[str, Journal, dict[Operation, bool]]:
        """The options that matter, their journal, and whether each operation in it is unsteady."""
        given = " ".join(case.problem.spec.options_with(case.baseline))
        options = " ".join(sorted({*_LOOSENS_ARITHMETIC.findall(given)}))
        folder, version = case.journal.folder.parent / _FOLDER, digest([probes.METHOD, options])
        journal = Journal(folder, version, case.journal.device)
        if options not in self._known:
            checks = (each for each in journal.records() if isinstance(each, Check))
            self._known[options] = {
                Operation(**json.loads(each.parameters)): each.status != "ok" for each in checks
            }
        return options, journal, self._known[options]

    async def unsteady(self, case: Case, operations: Sequence[Operation]) -> list[Operation]:
        """Those that this driver rounds differently from one form to another."""
        options, journal, known = self._open(case)
        async with self._lock:
            new = sorted({each for whole in operations for each in _stand_ins(whole)} - {*known})
            for each, found in zip(new, await self._probe(case, new, options), strict=True):
                name = canonical_json(each._asdict())
                journal.append(Check("{}", name, "device", "wrong" if found else "ok", found))
                known[each] = bool(found)
            journal.close()
        return [each for each in operations if any(map(known.get, _stand_ins(each)))]

    async def _probe(self, case: Case, operations: list[Operation], options: str) -> list[str]:
        if not operations:
            return []
        programs = [probes.program_for(operations, options)]
        try:
            async with self._comparers.borrow(case.problem, programs) as worker:
                return await worker.call(Comparer.probe, operations, options, _PROBE_SECONDS)
        except WorkerLost as lost:
            if lost.killed_from_outside:
                raise Unfit("killed", f"probing the driver's rounding ended in: {lost}") from None
            if len(operations) == 1:
                return [f"it could not be tried alone: {lost}"]
        return [(await self._probe(case, [each], options))[0] for each in operations]


def _stand_ins(operation: Operation) -> set[Operation]:
    """A driver may take a function of a vector apart, and then treat it as it treats scalars."""
    scalar = operation._replace(type=operation.scalar)
    takes_scalars = operation.name not in ("sum", "cross")
    return {operation, scalar} if takes_scalars else {operation}


def unsteady_in_words(operations: Sequence[Operation]) -> str:
    names = " and ".join(dict.fromkeys(map(str, operations)))
    return f"this driver rounds {names} differently from one form of a kernel to another"


async def data_that_reach(
    case: Case, flow: Dataflow, unsteady: Sequence[Operation], given: ChecksOnGivenInputs
) -> list[DataKind]:
    """A few kinds that together reach each use of these. Raises Unfit if some use stays hidden."""
    known = case.history.checks.known(case.baseline_key, case.size_key, "nudge")
    if not known:
        kinds, obstacle = await _search(flow, unsteady, given)
        if not (kinds or obstacle):
            return []  # the baseline fails, and the search will say how
        where, detail = (case.size_key, case.baseline_key), obstacle or " ".join(kinds)
        known = Check(*where, "nudge", None if obstacle else "ok", detail, round=case.round)
        case.record(known)
    if not known.status:
        raise Unfit(VERDICT, known.detail)
    return [kind for kind in RESCALED if kind in known.detail.split()]


async def _search(
    flow: Dataflow, unsteady: Sequence[Operation], given: ChecksOnGivenInputs
) -> tuple[list[DataKind], str]:
    """The kinds, or else the obstacle."""
    sums = [each for each in unsteady if each.name == "sum"]
    if sums and flow.loops_follow_data:
        return [], f"{unsteady_in_words(sums)}, and other data would give its loops other lengths"
    sites = [site for site in flow.sites if site.operation in unsteady]
    obscure = f"{unsteady_in_words(unsteady)}, and its uses cannot be checked one by one"
    if len(sites) > _MOST_SITES or not flow.kernel:
        return [], obscure
    control = await given.share_that_differs(program_text(flow.kernel), OtherData("random"))
    if control:  # then any nudge would seem to show
        return [], obscure
    if control is None and await given.share_that_differs(program_text(flow.kernel), None) is None:
        return [], ""
    kinds: list[DataKind] = []
    for site in sites:
        if not (text := nudged(flow.kernel, site)):
            return [], obscure
        for kind in dict.fromkeys([*kinds, *RESCALED]):
            if (await given.share_that_differs(text, OtherData(kind)) or 0) >= _LEAST_SHARE:
                kinds += {kind} - {*kinds}
                break
        else:
            code = str(site.value)
            return [], f"{unsteady_in_words([site.operation])}, and no check reached `{code:.80}`"
    return kinds, ""
