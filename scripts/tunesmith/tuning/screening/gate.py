"""Let through to a device only the guessed launches that a CPU device has run without fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tunesmith.errors import DeviceError
from tunesmith.opencl.claims import claim
from tunesmith.opencl.discovery import listed_slots, slots_of, working_devices
from tunesmith.outcomes import PASSING_VERDICTS, Unfit
from tunesmith.tuning.assignments import in_shard
from tunesmith.tuning.screening.verdicts import Subject
from tunesmith.tuning.workload import Workload, sizes_of
from tunesmith.workers.fork_server import ForkServer


@dataclass(frozen=True)
class Gate:
    journals: Path
    server: ForkServer
    cores: int

    async def screen_all(self, workload: Workload) -> list[Subject]:
        subjects = [
            Subject(each, size, self.journals)
            for each in (*workload.guesses.values(), *workload.left_alone)
            for size in each.problem.spec.sizes
        ]
        await self._screen(subjects)
        return subjects

    async def screen_shard(
        self, workload: Workload, shard: tuple[int, int], only: list[str]
    ) -> None:
        """Screen one job's part of the work, and refuse in `workload` what may not be tuned."""
        cases = [
            (each.version, key, size)
            for each in workload.problems
            for key, size in sizes_of(each).items()
        ]
        guessed = {
            (version, key): Subject(workload.guesses[version], size, self.journals)
            for version, key, size in cases
            if version in workload.guesses
        }
        alone = [
            Subject(each, each.problem.spec.sizes[0], self.journals)
            for each in in_shard(workload.left_alone, shard)
        ]
        mine = [guessed[case[:2]] for case in in_shard(cases, shard) if case[:2] in guessed] + alone
        await self._screen([s for s in mine if not only or s.completion.problem.name in only])
        for subject in alone:
            unfit = _refusal(subject, only)
            assert unfit
            workload.left_out.append((subject.completion.problem, unfit))
        for case, subject in guessed.items():
            if unfit := _refusal(subject, only):
                workload.refused[case] = unfit

    async def _screen(self, subjects: Sequence[Subject]) -> None:
        """Screen those that have no verdict, if this machine has a working CPU device."""
        unsettled = [each for each in subjects if not each.verdict().holds_anywhere]
        if not unsettled:
            return
        cpus = (slot for slot in listed_slots() if slot.device.type == "cpu")
        device = next((slot.device for slot in cpus if working_devices([slot])), None)
        if not device or not any(_is_due(each, device.key) for each in unsettled):
            return
        from tunesmith.tuning.screening.judging import judge_all

        with claim(slots_of(device)) as slot:
            # Another job may have screened them while this one waited.
            due = [each for each in unsettled if _is_due(each, slot.device.key)]
            try:
                await judge_all(due, self.server, slot, self.cores)
            except DeviceError as error:
                raise DeviceError(
                    f"the CPU device that screens guessed launches ({slot.device.name}) does not "
                    f"work: {error}\nNo kernel is blamed. Mend the device and run again to resume"
                ) from None


def _is_due(subject: Subject, device_key: str) -> bool:
    verdicts = subject.verdicts()
    if any(each.holds_anywhere for each in verdicts.values()):
        return False
    return device_key not in verdicts or verdicts[device_key].verdict in PASSING_VERDICTS


def _refusal(subject: Subject, only: list[str]) -> Unfit | None:
    completion, found = subject.completion, subject.verdict()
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
