"""Let through to a device only the guessed launches that a CPU device has run without fault."""

import asyncio
from collections.abc import Sequence

from tunesmith.errors import DeviceError
from tunesmith.opencl.claims import claim
from tunesmith.opencl.discovery import listed_slots, slots_of, working_devices
from tunesmith.opencl.drivers import how_to_get_a_device
from tunesmith.outcomes import PASSING_VERDICTS, Unfit
from tunesmith.tuning.screening.verdicts import Subject, Verdict
from tunesmith.tuning.shards import share_of
from tunesmith.tuning.workload import Workload, sizes_of
from tunesmith.workers.fork_server import start_server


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
    from tunesmith.tuning.screening.judging import judge_all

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


def screen_share(workload: Workload, shard: tuple[int, int], only: list[str], cores: int) -> None:
    """Screen one job's part of the work, and refuse in `workload` what may not be tuned."""
    cases = [
        (each.version, key, size)
        for each in workload.problems
        for key, size in sizes_of(each).items()
    ]
    guessed = {
        (version, key): Subject(workload.guesses[version], size)
        for version, key, size in cases
        if version in workload.guesses
    }
    alone = [
        Subject(each, each.problem.spec.sizes[0]) for each in share_of(workload.left_alone, shard)
    ]
    mine = [guessed[case[:2]] for case in share_of(cases, shard) if case[:2] in guessed] + alone
    screen([each for each in mine if not only or each.completion.problem.name in only], cores)
    for subject in alone:
        unfit = _refusal(subject, only)
        assert unfit
        workload.left_out.append((subject.completion.problem, unfit))
    for case, subject in guessed.items():
        if unfit := _refusal(subject, only):
            workload.refused[case] = unfit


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
