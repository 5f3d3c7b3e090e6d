"""Tune a list of cases on one device, with one set of workers."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

from tunesmith.devices.slots import Slot
from tunesmith.logs import logger
from tunesmith.outcomes import Unfit
from tunesmith.storage.journal import Refusal
from tunesmith.tuning.cases import Case
from tunesmith.tuning.compile_pool import Built
from tunesmith.tuning.device_workers import DeviceWorkers, start_workers
from tunesmith.tuning.finals import hold_final
from tunesmith.tuning.hints import hints_for
from tunesmith.tuning.progress import Progress
from tunesmith.tuning.searching import Searching


async def tune_cases(
    cases: Sequence[Case], slot: Slot, scratch: Path, cores: int, imported: Sequence[Path]
) -> None:
    with (
        start_workers(slot, scratch, cores) as rig,
        closing(Progress(slot.device.name, cases)) as progress,
    ):
        for index, case in enumerate(cases):
            building = rig.pool.build_alone(case, case.baseline)
            # With many small kernels, building the next ones' baselines is most of the work.
            for earlier, later in pairwise(cases[index : index + rig.pool.size]):
                if later.problem is not earlier.problem:
                    rig.pool.build_alone(later, later.baseline)
            [baseline] = await building
            with closing(case.journal):
                await _tune(case, baseline, rig, imported, progress)
            progress.finish_case()


async def _tune(
    case: Case, baseline: Built, rig: DeviceWorkers, imported: Sequence[Path], progress: Progress
) -> None:
    try:
        logger.info("%s: starting", case)
        if case.needs_search:
            await Searching(case, rig, partial(hints_for, case, imported), progress).run(baseline)
        else:
            await rig.prepare(case, baseline)
        logger.info("%s: %d trials; holding the final", case, len(case.history.trials))
        await hold_final(case, rig)
        logger.info("%s: done", case)
    except Unfit as unfit:
        logger.info("%s: not tuned: %s", case, unfit.reason)
        case.unfit = unfit
        case.record(Refusal(case.size_key, case.baseline_key, unfit.verdict, unfit.reason))
