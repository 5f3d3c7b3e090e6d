"""The step that tunes one source on one device: it measures what the journal lacks, and exports."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.errors import DeviceError
from tunesmith.opencl.claims import claim
from tunesmith.settings.tuning import TuneSettings
from tunesmith.storage.journal import Journal
from tunesmith.tuning.assignments import Assignment
from tunesmith.tuning.cases import Case, Parameters, histories_in
from tunesmith.tuning.export import export_results
from tunesmith.tuning.shards import share_of
from tunesmith.tuning.workload import Workload, settings_for, sizes_of, workload_of
from tunesmith.workers.worker import die_with_parent

_Offers = Mapping[tuple[str, str], list[Parameters]]


def tune_kernels(
    corpus: Path,
    target: Path,
    hardware: Path,
    settings: TuneSettings,
    cores: int,
    only: list[str],
    imported: list[Path],
    shard: tuple[int, int],
    candidates: Path | None = None,
) -> None:
    """Search each kernel and size or, given `candidates`, measure the other devices' leaders."""
    die_with_parent()
    workload = workload_of(corpus, settings)
    offers = _read_offers(candidates) if candidates else None
    assignment = Assignment.model_validate_json(hardware.read_bytes())
    device = assignment.device()

    def read_cases(offers: _Offers | None) -> tuple[list[Case], list[Case]]:
        cases = share_of(_cases(workload, assignment.journal, device, settings, offers), shard)
        asked_for = (case for case in cases if not only or case.problem.name in only)
        return cases, [case for case in asked_for if case.needs_device]

    def finish(offers: _Offers | None) -> list[Case]:
        cases, unfinished = read_cases(offers)
        if assignment.is_elsewhere:  # it neither tries again nor takes part in the second round
            for case in unfinished:
                case.unfit = None if case.standing_final() else case.refusal()
            unfinished = [case for case in unfinished if offers is None and not case.unfit]
        if not unfinished:
            return cases
        # A job that only exports never imports OpenCL.
        from tunesmith.tuning.engine import tune_cases

        with claim(assignment.slots()) as (slot, scratch):
            cases, unfinished = read_cases(offers)  # the run that we waited for may be our twin
            try:
                asyncio.run(tune_cases(unfinished, slot, scratch, cores, imported))
            except DeviceError as error:
                raise DeviceError(
                    f"the device `{assignment.label}` ({device.name}) is lost or does not work: "
                    f"{error}\nNo configuration is blamed. Mend the device and run again to resume"
                ) from None
        return cases

    if workload.guesses or workload.left_alone:
        from tunesmith.tuning.screening.gate import screen_share

        screen_share(workload, shard, only, cores)
    if offers is not None and assignment.on_cluster:
        finish(None)  # this node's driver may be newer than the one that the search ran under
    cases = finish(offers)
    export_results(target, assignment.label, device, workload, cases)


def _cases(
    workload: Workload, folder: Path, device: Device, settings: TuneSettings, offers: _Offers | None
) -> list[Case]:
    cases = []
    for problem in workload.problems:
        journal = Journal(folder / problem.name, problem.version, device)
        histories = histories_in(journal, "search" if offers is None else "exchange")
        own = settings_for(problem, settings)
        for key, size in sizes_of(problem).items():
            offered = None if offers is None else offers[problem.version, key]
            cases.append(Case(problem, size, own, journal, histories[key], offered))
            cases[-1].unfit = workload.refused.get((problem.version, key), cases[-1].unfit)
    return cases


def _read_offers(path: Path) -> _Offers:
    entries = json.loads(path.read_bytes())["candidates"]
    return defaultdict(
        list, {(e["version"], canonical_json(e["size"])): e["parameters"] for e in entries}
    )
