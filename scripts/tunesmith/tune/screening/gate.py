"""Let through to a device only the guessed launches that a CPU device has run without fault."""

import asyncio
from collections.abc import Sequence

from tunesmith.devices.claims import claim
from tunesmith.devices.discovery import listed_slots, slots_of, working_devices
from tunesmith.devices.drivers import how_to_get_a_device
from tunesmith.errors import DeviceError
from tunesmith.tune.cases import Case
from tunesmith.tune.outcomes import PASSING_VERDICTS, Unfit
from tunesmith.tune.problems import Workload
from tunesmith.tune.screening.verdicts import Subject, Verdict
from tunesmith.tune.server import start_server


def screen(subjects: Sequence[Subject], cores: int) -> None:
    """Screen those that have no verdict, if this machine has a working CPU device."""
    unsettled = [each for each in subjects if not verdict_of(each).holds_anywhere]
    if not unsettled:
        return
    cpus = (slot for slot in listed_slots() if slot.device.type == "cpu")
    device = next((slot.device for slot in cpus if working_devices([slot])), None)
    if not device or not any(_is_due(each, device.key) for each in unsettled):
        return
    start_server()
    from tunesmith.tune.screening.judging import judge_all

    with claim(slots_of(device)) as (slot, scratch):
        # Another job may have screened them while this one waited.
        due = [each for each in unsettled if _is_due(each, slot.device.key)]
        try:
            asyncio.run(judge_all(due, slot, scratch, cores))
        except DeviceError as error:
            raise DeviceError(
                f"the CPU device that screens guessed launches ({slot.device.name}) does not "
                f"work: {error}\nNo kernel is blamed. Mend the device and run again to resume"
            ) from None


def verdict_of(subject: Subject) -> Verdict:
    reason = f"a working CPU device must run it first, and there is none; {how_to_get_a_device()}"
    return next(iter(subject.verdicts().values()), Verdict(verdict="not_screened", reason=reason))


def screen_share(
    workload: Workload, cases: Sequence[Case], shard: tuple[int, int], only: list[str], cores: int
) -> None:
    """Screen one job's part of the work, and refuse in `workload` what may not be tuned."""
    tuned = [*filter(None, (_subject(workload, case) for case in cases[shard[0] :: shard[1]]))]
    alone = [Subject(each, each.problem.spec.sizes[0]) for each in workload.left_alone]
    mine = tuned + alone[shard[0] :: shard[1]]
    screen([each for each in mine if not only or each.completion.problem.name in only], cores)
    for subject in alone:
        unfit = _refusal(subject, only)
        assert unfit
        workload.left_out.append((subject.completion.problem, unfit))
    for case in cases:
        if (guessed := _subject(workload, case)) and (unfit := _refusal(guessed, only)):
            workload.refused[case.problem.version, case.size_key] = unfit


def _subject(workload: Workload, case: Case) -> Subject | None:
    completion = workload.guesses.get(case.problem.version)
    return Subject(completion, dict(case.size)) if completion and not case.unfit else None


def _is_due(subject: Subject, device_key: str) -> bool:
    verdicts = subject.verdicts()
    if any(each.holds_anywhere for each in verdicts.values()):
        return False
    return device_key not in verdicts or verdicts[device_key].verdict in PASSING_VERDICTS


def _refusal(subject: Subject, only: list[str]) -> Unfit | None:
    completion, found = subject.completion, verdict_of(subject)
    alone = completion.left_alone
    if found.verdict == "clean":
        return Unfit("left_alone", f"{alone}; a spec can tune it") if alone else None
    if found.verdict == "not_screened" and only and completion.problem.name not in only:
        return Unfit("not_measured", "`only` names other kernels")
    reason = found.reason
    if found.verdict not in ("not_screened", "incomplete_spec"):
        names = completion.problem.guessed
        keys = f" ({', '.join(names)})" if completion.has_spec and names else ""
        reason = f"screened on {found.device} with guessed arguments{keys}: {reason}"
    return Unfit(found.verdict, f"{alone}. Also, {reason}" if alone else reason)
