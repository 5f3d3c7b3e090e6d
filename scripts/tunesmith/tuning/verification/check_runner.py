"""Run configurations at sizes that are not tuned, and put each result in the journal, once."""

import asyncio
from collections.abc import Sequence, Set
from dataclasses import replace

from tunesmith.digests import canonical_json
from tunesmith.outcomes import FAULTS, Failure, Outcome, Status, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.storage.journal import Check, Method
from tunesmith.tuning.cases import Case
from tunesmith.tuning.device_workers import DeviceWorkers
from tunesmith.tuning.programs import Candidate, Parameters
from tunesmith.tuning.running.kernel_runner import KernelRunner, Patience
from tunesmith.tuning.running.launcher import run_once
from tunesmith.tuning.running.services import ProgramBuilder
from tunesmith.tuning.verification.check_history import NO_SIMULATOR, rests_on_guesses
from tunesmith.tuning.verification.findings import STRAY_ACCESS
from tunesmith.tuning.verification.rules import Size, admits
from tunesmith.tuning.verification.simulator import TOO_SLOW, Simulation, Simulators
from tunesmith.tuning.verification.sizes import is_launchable
from tunesmith.workers.worker import Worker, WorkerLost

_SECONDS = 5.0  # for a launch at a derived size
_MOST_LANES = 4
_MOST_LOST_WORKERS = 3  # each costs a new process, and a rule can be guessed from these


class CheckRunner:
    """For one case. The journal's knowledge is that of all the kernel's sizes."""

    def __init__(self, case: Case, workers: DeviceWorkers, simulators: Simulators) -> None:
        self._case, self._workers, self._simulators = case, workers, simulators
        self._problem, self._checks = case.problem, case.history.checks
        self._baseline, self._baseline_key = case.baseline, case.baseline_key
        self._patience = replace(workers.patience(case), baseline_seconds=_SECONDS)

    async def simulate(self, parameters: Parameters, sizes: Sequence[Size], seconds: float) -> None:
        """The first size is also run without the optimiser, if that is quick."""

        async def simulate_at(size: Size) -> None:
            known = self._known(parameters, size, "simulator")
            if not known or known.baseline != self._baseline_key or known.detail == NO_SIMULATOR:
                await self._simulate(parameters, size, seconds, size is sizes[0])

        await asyncio.gather(*map(simulate_at, sizes))

    async def run(self, parameters: Parameters, sizes: Sequence[Size]) -> None:
        """On the device, and compared with the reference or else with the baseline."""
        fresh = [size for size in sizes if not self._known(parameters, size, "device")]
        built = await asyncio.gather(*(self._programs(parameters, size) for size in fresh))
        waiting, losses = zip(fresh, built, strict=True), list[Status]()

        async def lane() -> None:
            async with self._workers.compile_pool.workers.borrow() as worker:
                while len(losses) < _MOST_LOST_WORKERS and (work := next(waiting, None)):
                    status, detail = await self._compare(worker, work[0], *work[1])
                    self._record(parameters, work[0], "device", status, detail)
                    if status in ("crash", "timeout"):
                        losses.append(status)

        exclusion = self._workers.cpu_exclusion
        lanes = min(_MOST_LANES, self._workers.compile_pool.size, -(-len(fresh) // 8))
        if exclusion.alternate:
            async with exclusion.compiling():
                await asyncio.gather(*(lane() for _ in range(lanes)))
        elif lanes:
            async with exclusion.measuring():
                await asyncio.gather(*(lane() for _ in range(lanes)))

    async def _simulate(
        self,
        parameters: Parameters,
        size: Size,
        seconds: float,
        thoroughly: bool,
        again: bool = False,
    ) -> None:
        order = (self._problem, parameters, size, seconds)
        async with self._workers.cpu_exclusion.compiling():
            known = self._known(self._baseline, size, "simulator")
            if known and known.detail == TOO_SLOW:  # the others do the same work
                result = Simulation(obstacle=TOO_SLOW, ran=False)
            else:
                result = await self._simulators.simulate(*order, literally=False)
            found, was_literal = result.findings, thoroughly and (result.is_quick or again)
            if was_literal:
                found |= (await self._simulators.simulate(*order, literally=True)).findings
        status: Status | None = "ok" if result.ran else None
        check = self._record(parameters, size, "simulator", status, result.obstacle, found)
        if not result.ran and self._workers.slot.device.type == "cpu":
            check = await self._run_before_a_page(parameters, size)
        is_new = parameters != self._baseline and self._checks.new_findings(check)
        if is_new and self._launches_baseline(size):  # it may have the same fault at this size
            await self._simulate(self._baseline, size, seconds, was_literal, again=True)

    async def _run_before_a_page(self, parameters: Parameters, size: Size) -> Check:
        """Without the simulator, a stray read shows only as a crash."""
        built = await self._workers.compile_pool.build_alone(self._case, parameters, size)
        if isinstance(built, Outcome):
            return self._record(parameters, size, "page", None, built.detail)
        patience = self._workers.patience(self._case)
        pool, exclusion = self._workers.compile_pool.workers, self._workers.cpu_exclusion
        async with exclusion.compiling(), pool.borrow() as worker:
            try:
                await worker.call(_run_before_a_page, self._problem, size, built, patience)
            except (WorkerLost, Failure, Unfit) as error:
                if not (isinstance(error, WorkerLost) and _is_a_crash(error)):
                    return self._record(parameters, size, "page", None, "it cannot be run")
                return self._record(parameters, size, "page", "ok", "", {STRAY_ACCESS})
        return self._record(parameters, size, "page", "ok")

    async def _programs(
        self, parameters: Parameters, size: Size
    ) -> tuple[Candidate | Outcome, Candidate | None]:
        """Its own, and the baseline's if that can give answers at this size."""
        build = self._workers.compile_pool.build_alone
        at = size if self._problem.spec.size_macros else None
        own, baseline = build(self._case, parameters, at), None
        checks, key = self._checks, self._baseline_key
        is_right = key not in checks.evidence or admits(checks.evidence[key].rule, size)
        known = self._known(self._baseline, size, "device")
        is_right &= not known or known.status == "ok"
        if parameters != self._baseline and is_right and self._launches_baseline(size):
            baseline = await build(self._case, self._baseline, at)
        return await own, baseline if isinstance(baseline, Candidate) else None

    async def _compare(
        self,
        worker: Worker[ProgramBuilder],
        size: Size,
        own: Candidate | Outcome,
        baseline: Candidate | None,
    ) -> tuple[Status | None, str]:
        if isinstance(own, Outcome):
            return own.status if self._problem.spec.size_macros else None, own.detail
        if baseline:
            status, detail = await self._attempt(worker, size, baseline, own)
            if status == "ok":
                return status, detail
            # Whose fault it is shows only when the baseline runs alone.
            alone = await self._alone(worker, size, baseline)
            if alone[0] == "ok":
                return status, detail
            self._record(self._baseline, size, "device", *alone)
        status, detail = await self._alone(worker, size, own)
        has_answer = self._problem.spec.reference or own.parameters == self._baseline
        if status == "ok" and not has_answer:
            return None, "the baseline gives no answer at this size"
        return status, detail

    async def _alone(
        self, worker: Worker[ProgramBuilder], size: Size, candidate: Candidate
    ) -> tuple[Status | None, str]:
        status, detail = await self._attempt(worker, size, candidate, None)
        is_telling = status == "ok" or (status in FAULTS and not rests_on_guesses(self._problem))
        return status if is_telling else None, detail

    async def _attempt(
        self, worker: Worker[ProgramBuilder], size: Size, first: Candidate, second: Candidate | None
    ) -> tuple[Status | None, str]:
        for last_chance in (False, True):
            try:
                await worker.call(_compare, self._problem, size, first, second, self._patience)
            except Failure as failure:
                if failure.outcome.status == "launch_error":
                    worker.stop()  # a GPU's context does not survive an illegal address
                return failure.outcome.status, failure.outcome.detail
            except Unfit as unfit:
                return next((each for each in FAULTS if each == unfit.verdict), None), unfit.reason
            except WorkerLost as lost:
                if last_chance or not lost.killed_from_outside:
                    return None if lost.killed_from_outside else lost.status, str(lost)
            else:
                break
        return "ok", ""

    def _launches_baseline(self, size: Size) -> bool:
        return is_launchable(self._problem, self._baseline, size, self._case.journal.device.limits)

    def _known(self, parameters: Parameters, size: Size, method: Method) -> Check | None:
        return self._checks.known(canonical_json(parameters), canonical_json(size), method)

    def _record(
        self,
        parameters: Parameters,
        size: Size,
        method: Method,
        status: Status | None,
        detail: str = "",
        findings: Set[str] = frozenset(),
    ) -> Check:
        earlier = self._known(parameters, size, method)
        found = tuple(sorted({*findings, *(earlier.findings if earlier else ())}))
        where = canonical_json(size), canonical_json(parameters)
        check = Check(*where, method, status, detail, found, self._baseline_key, self._case.round)
        self._case.record(check)
        return check


def _is_a_crash(lost: WorkerLost) -> bool:
    return lost.status == "crash" and not lost.killed_from_outside


def _compare(
    builder: ProgramBuilder,
    problem: Problem,
    size: Size,
    first: Candidate,
    second: Candidate | None,
    patience: Patience,
) -> None:
    """In a worker. `first` is held against the reference, and `second` against both."""
    try:
        runner = KernelRunner(builder.queue, problem, size, first, patience, lenient=True)
    except Unfit as unfit:
        is_baseline = second or first.parameters == problem.spec.baseline
        if not (unfit.verdict == "bad_function" and problem.spec.reference and is_baseline):
            raise
        plain = problem.amended(reference=None)  # the reference was written for other sizes
        runner = KernelRunner(builder.queue, plain, size, first, patience, lenient=True)
    if second:
        runner.run_checked(runner.plan(second))


def _run_before_a_page(
    builder: ProgramBuilder, problem: Problem, size: Size, candidate: Candidate, patience: Patience
) -> None:
    seconds = patience.baseline_seconds
    run_once(builder.queue, problem, size, candidate, seconds, "page", patience.compile_seconds)
