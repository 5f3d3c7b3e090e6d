"""The workflow's steps that use a device. Each measures what the journal lacks, and exports."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.errors import DeviceError
from tunesmith.logs import logger
from tunesmith.opencl.claims import claim
from tunesmith.outcomes import Unfit
from tunesmith.settings.tuning import TuneSettings
from tunesmith.tuning.assignments import Assignment, in_shard, mark_changed
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case, cases_of
from tunesmith.tuning.engine import needs_device, tune_cases
from tunesmith.tuning.export import export_results
from tunesmith.tuning.processes.device_workers import workers_for
from tunesmith.tuning.screening.export import export_verdicts
from tunesmith.tuning.screening.gate import Gate
from tunesmith.tuning.workload import Workload, workload_of
from tunesmith.workers.confinement import lack_of_confinement
from tunesmith.workers.fork_server import ForkServer

_Offers = Mapping[tuple[str, str], list[Parameters]]
_ABSENT = Unfit(
    "device_absent",
    "the device is not on this machine, and its journal lacks this version or size; "
    "run where it is",
)


async def tune_kernels(
    corpus: Path,
    target: Path,
    hardware: Path,
    settings: TuneSettings,
    cores: int,
    only: list[str],
    imported: list[Path],
    shard: tuple[int, int],
    candidates: Path | None = None,
    *,
    server: ForkServer,
) -> None:
    """Search each kernel and size or, given `candidates`, measure the other devices' leaders."""
    workload = workload_of(corpus, settings)
    offers = _read_offers(candidates) if candidates else None
    assignment = Assignment.model_validate_json(hardware.read_bytes())
    device = assignment.device()

    def read_cases(offers: _Offers | None) -> tuple[list[Case], list[Case]]:
        cases = in_shard(_cases(workload, assignment.journal, device, settings, offers), shard)
        asked_for = [case for case in cases if not only or case.problem.name in only]
        if assignment.is_elsewhere:
            return cases, [c for c in asked_for if _cannot_do_without(c, assignment.is_optional)]
        return cases, [case for case in asked_for if needs_device(case)]

    async def finish(offers: _Offers | None) -> list[Case]:
        cases, unfinished = read_cases(offers)
        if not unfinished:
            return cases
        with claim(assignment.slots()) as slot:
            cases, unfinished = read_cases(offers)  # the run that we waited for may be our twin
            if any(case.problem.spec.replacements for case in unfinished):
                slot = slot.confined()
                if slot.is_confined and (lack := lack_of_confinement()):
                    logger.warning("Take care: %s.", lack)
            try:
                async with workers_for(server, slot, cores) as workers:
                    await tune_cases(unfinished, workers, imported)
            except DeviceError as error:
                raise DeviceError(
                    f"the device `{assignment.label}` ({device.name}) is lost or does not work: "
                    f"{error}\nNo configuration is blamed. Mend the device and run again to resume"
                ) from None
        return cases

    await Gate(assignment.journals, server, cores).screen_shard(workload, shard, only)
    if offers is not None and assignment.on_cluster:
        await finish(None)  # this node's driver may be newer than the one that the search ran under
    cases = await finish(offers)
    export_results(target, assignment.label, device, workload, cases)
    if not assignment.is_elsewhere and any(case.awaits_calm for case in cases):
        mark_changed(assignment.journal)  # so that Snakemake runs this step again


async def measure_candidates(
    corpora: list[Path],
    targets: list[Path],
    hardware: Path,
    settings: TuneSettings,
    cores: int,
    only: list[str],
    candidates: Path,
    *,
    server: ForkServer,
) -> None:
    """The second round. It is short, so one job does all of a device's sources and queues once."""
    for corpus, target in zip(corpora, targets, strict=True):
        await tune_kernels(
            corpus, target, hardware, settings, cores, only, [], (0, 1), candidates, server=server
        )


async def screen_kernels(
    corpus: Path,
    target: Path,
    settings: TuneSettings,
    cores: int,
    journals: Path,
    *,
    server: ForkServer,
) -> None:
    """Give a verdict to each kernel that rests on guesses. Tuning reuses them."""
    workload = workload_of(corpus, settings)
    subjects = await Gate(journals, server, cores).screen_all(workload)
    export_verdicts(target, workload, subjects)


def _cannot_do_without(case: Case, is_optional: bool) -> bool:
    """An absent device neither tries a case again, nor takes part in the second round."""
    if not case.needs_device:
        return False
    if case.standing_final():
        return case.needs_search and case.round == "search" and not is_optional
    case.unfit = case.refusal() or (_ABSENT if is_optional else None)
    return not case.unfit and case.round == "search"


def _cases(
    workload: Workload, folder: Path, device: Device, settings: TuneSettings, offers: _Offers | None
) -> list[Case]:
    cases = []
    for problem in workload.problems:
        for case in cases_of(problem, settings, device, folder, offers):
            case.unfit = workload.refused.get((problem.version, case.size_key), case.unfit)
            cases.append(case)
    return cases


def _read_offers(path: Path) -> _Offers:
    entries = json.loads(path.read_bytes())["candidates"]
    return defaultdict(
        list, {(e["version"], canonical_json(e["size"])): e["parameters"] for e in entries}
    )
