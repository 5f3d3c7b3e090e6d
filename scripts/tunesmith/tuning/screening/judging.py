"""Give each guessed launch a verdict, in processes that a kernel may take down."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tunesmith.devices.slots import Slot
from tunesmith.errors import DeviceError
from tunesmith.expressions import Expression, code_of
from tunesmith.logs import logger
from tunesmith.outcomes import MISCOMPUTED, Failure, Unfit
from tunesmith.progress_bars import progress_bar
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import WORK_GROUP
from tunesmith.specs.space import EmptySpaceError, Space
from tunesmith.specs.spec import Size
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.screening.service import Screener
from tunesmith.tuning.screening.verdicts import Subject, Verdict
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost

_MOST_WORKERS = 16  # each holds about 500 MB
_SECONDS, _SECONDS_WITH_SPEC = 10.0, 60.0  # for one launch
_PART_OF_EXTENT = 32
_MOST_VALUES = 8  # of each parameter
_IGNORES = "it writes the same whatever its arguments hold"
NO_INPUT = "it has no argument but its output, and always writes the same"
_HARMLESS = {"clean", "no_output", "input_insensitive", "compile_error"}


async def judge_all(
    subjects: Sequence[Subject], server: ForkServer, slot: Slot, cores: int
) -> None:
    """Each verdict is stored as soon as it is known."""
    waiting = iter(subjects)
    pool = WorkerPool(server, min(len(subjects), cores, _MOST_WORKERS), Screener, slot)
    title = f"screening on {slot.device.name}"

    async def lane(worker: Worker[Screener]) -> None:
        is_fresh = True
        for subject in waiting:
            verdict, reason = await _judge(worker, subject)
            if verdict in ("crash", "killed") and not is_fresh:
                worker.stop()  # an earlier kernel may have damaged the process unseen
                verdict, reason = await _judge(worker, subject)
            is_fresh = verdict not in _HARMLESS or worker.is_bloated()
            if is_fresh:
                worker.stop()
            if verdict in ("crash", "launch_error"):
                await _prove_device(worker)
            logger.info("%s: screened: %s %s", subject.completion.problem.name, verdict, reason)
            found = Verdict(verdict=verdict, reason=reason, device=slot.device.name)
            subject.store(slot.device.key, found)
            bar.update()

    with pool, progress_bar(title, total=len(subjects), unit="kernel") as bar:
        await asyncio.gather(*map(lane, pool.workers))


async def _judge(worker: Worker[Screener], subject: Subject) -> tuple[str, str]:
    completion, size = subject.completion, subject.size
    problem = completion.problem
    seconds = _SECONDS_WITH_SPEC if completion.has_spec else _SECONDS
    try:
        await worker.call(Screener.run_baseline, problem, size, seconds)
        if completion.varies_guessed_launch:
            await _check_work_per_item(worker, problem, size, seconds)
        elif completion.guessed_launch and not completion.left_alone:
            await _check_work_groups(worker, problem, size)
        if not (completion.has_spec or await _heeds_inputs(worker)):
            return "input_insensitive", NO_INPUT if _has_only_an_output(problem) else _IGNORES
    except Unfit as unfit:
        return unfit.verdict, unfit.reason.removeprefix("the baseline fails: ")
    except WorkerLost as lost:
        if lost.status == "timeout":
            return (
                "non_terminating",
                f"a launch ran past its deadline ({seconds:g} s for the first)",
            )
        cause = str(lost).partition("\n")[0]  # the rest is the driver's backtrace
        return "killed" if lost.killed_from_outside else "crash", f"its process died: {cause}"
    except Failure as failure:
        return failure.outcome.status, failure.outcome.detail
    return "clean", ""


def _has_only_an_output(problem: Problem) -> bool:
    parameters = problem.signatures[problem.spec.kernel].parameters
    return sum(each.kind != "local" for each in parameters) == 1


async def _heeds_inputs(worker: Worker[Screener]) -> bool:
    if await worker.call(Screener.heeds_buffers):
        return True
    try:
        return await worker.call(Screener.heeds_scalars)
    except (Failure, WorkerLost):  # nothing else is ever launched with those scalars
        worker.stop()
        return False


async def _check_work_groups(worker: Worker[Screener], problem: Problem, size: Size) -> None:
    """A race between work-items shows in no word of the text. Two unlike shapes may show it."""
    extents = [each.value(size) for each in problem.launches[0].global_size]
    for wanted in ((2, 16, 4), (64, 2, 1)):
        sides = [
            max(n for n in range(1, most + 1) if extent % n == 0)
            for extent, most in zip(extents, wanted, strict=False)
        ]
        parameters = problem.spec.baseline | dict(zip(WORK_GROUP, [*sides, 1, 1], strict=False))
        outcome = await worker.call(Screener.try_configuration, parameters)
        if outcome.status in MISCOMPUTED:
            shape = "x".join(map(str, sides))
            raise Unfit("size_dependent", f"work-groups of {shape} change it: {outcome.detail}")


async def _check_work_per_item(
    worker: Worker[Screener], problem: Problem, size: Size, seconds: float
) -> None:
    """A guessed global size ignores the parameters, so none may change what one item does.

    The whole grid would hide that, since its surplus items idle. A corner of it does not.
    """
    launch = problem.launches[0]
    corner = [max(1, each.value(size) // _PART_OF_EXTENT) for each in launch.global_size]
    extents = tuple(Expression(str(each)) for each in corner)
    narrowed = problem.amended(global_size=extents, local_size=None, reference=None)
    remedy = "add `global` to its spec"
    try:
        await worker.call(Screener.run_baseline, narrowed, size, seconds)
    except Unfit as unfit:
        raise Unfit("incomplete_spec", f"on part of its grid, {unfit.reason}; {remedy}") from None
    for name, parameters in _one_change_each(problem, size):
        try:
            status = (await worker.call(Screener.try_configuration, parameters)).status
        except WorkerLost as lost:
            if lost.killed_from_outside:
                raise
            status = lost.status
        if status not in ("ok", "compile_error"):
            change = f"{name}={parameters[name]} changes what one work-item does"
            raise Unfit("incomplete_spec", f"{change}, so its launch cannot be guessed; {remedy}")


def _one_change_each(problem: Problem, size: Size) -> Iterator[tuple[str, Parameters]]:
    """For each value of each macro: a valid configuration that is near the baseline."""
    spec = problem.spec
    nearest = {name: (value, *spec.parameters[name]) for name, value in spec.baseline.items()}
    nearest = {name: tuple(dict.fromkeys(values)) for name, values in nearest.items()}
    for name in spec.parameters:
        others = sorted(nearest[name][1:], key=code_of)
        if len(others) > _MOST_VALUES:
            others = others[: _MOST_VALUES // 2] + others[-_MOST_VALUES // 2 :]
        for value in others:
            with suppress(EmptySpaceError):
                space = Space(nearest | {name: (value,)}, spec.constraints_on(None), size)
                yield name, space.parameters_of(space.first())


async def _prove_device(worker: Worker[Screener]) -> None:
    try:
        await worker.call(Screener.prove_device)
    except WorkerLost as lost:
        raise DeviceError(f"a one-line kernel ended in: {lost}") from None
