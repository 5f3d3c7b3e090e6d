"""Judge one replacement with the engine's own builds, checks and timing, and ship nothing."""

import asyncio
import json
import math
import re
from collections.abc import Awaitable, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.authoring.launches import scalars_of
from tunesmith.authoring.verdicts import ServedLaunch, Verdict, spelt
from tunesmith.cores import usable_cores
from tunesmith.digests import canonical_json
from tunesmith.errors import InputError, KernelError
from tunesmith.outcomes import Outcome, Unfit
from tunesmith.replacements.files import CompilerMessage, Submission
from tunesmith.replacements.programs import text_of
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import parameter_name
from tunesmith.tuning.building.programs import Candidate, Parameters
from tunesmith.tuning.cases import Case, cases_of
from tunesmith.tuning.deciding.choosing import time_of
from tunesmith.tuning.deciding.finals import time_in_rounds
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.replacement_runner import ReplacementRunner
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.verification.replacement_simulation import simulate_replacement
from tunesmith.tuning.verification.simulated_checks import ChecksInSimulator
from tunesmith.tuning.verification.simulator import Simulators
from tunesmith.workers.confinement import lack_of_confinement

_SIMULATED_SECONDS = 1.0  # of processor time, for each configuration and launch
_TIMED_SECONDS, _TURN_SECONDS = 0.15, 0.001
_COMPILER_PLACE = re.compile(r":(\d+):\d+: (?:fatal )?error: (.*)")


def rejection(error: InputError, kernel: str = "") -> Verdict:
    """For a mistake that shows before anything runs."""
    status = "compile_error" if isinstance(error, CompilerMessage) else "invalid"
    place = {"file": str(error.file), "line": error.line}
    return Verdict(**place, kernel=kernel, accepted=False, status=status, reason=error.cause)


async def judge(
    submission: Submission, problems: Sequence[Problem], workers: DeviceWorkers
) -> Verdict:
    """Raises KernelError if the original itself fails, so that nothing can be compared with it."""
    simulators = Simulators(workers.server, usable_cores(), workers.slot.is_confined)
    with closing(simulators), TemporaryDirectory(prefix="tunesmith-") as journals:
        device = workers.slot.device
        cases = [
            case
            for problem in problems
            for case in cases_of(problem, TuneSettings(), device, Path(journals))
        ]
        trial = _Trial(submission, workers, simulators)
        try:
            verdict = await trial.of(cases)
        finally:
            trial.cancel()
            for case in cases:
                case.journal.close()
    lack = lack_of_confinement() if device.type == "cpu" else None
    notes = dict.fromkeys(filter(None, [*verdict.notes, lack]))
    conditions = problems[0].spec.replacements[0].conditions
    about = {"kernel": problems[0].name, "device": device.name, "conditions": tuple(conditions)}
    return verdict.model_copy(update={**about, "notes": tuple(notes)})


class _Trial:
    def __init__(self, submission: Submission, workers: DeviceWorkers, simulators: Simulators):
        self._submission, self._workers, self._simulators = submission, workers, simulators
        self._simulations: list[tuple[Case, Parameters, asyncio.Task[None]]] = []
        self._notes: list[str] = []

    def cancel(self) -> None:
        for _, _, task in self._simulations:
            task.cancel()

    async def of(self, cases: Sequence[Case]) -> Verdict:
        file = str(self._submission.path)
        work = [(case, case.untried_replacements()) for case in cases]
        work = [(case, configurations) for case, configurations in work if configurations]
        if not work:
            reason = "its constraints, the device's limits or a global offset rule out every launch"
            return Verdict(file=file, accepted=False, status="invalid", reason=reason)
        for case, configurations in work:
            self._start(case, configurations)
        try:
            served = [await self._measured(*each) for each in work]
            await self._await_simulations()
        except _RejectionError as failure:
            return failure.verdict
        if not (launches := tuple(filter(None, served))):
            unfit = next(case.unfit for case in cases if case.unfit)
            raise KernelError(unfit.verdict, f"`{cases[0].problem.name}` itself: {unfit.reason}")
        before = sum(each.original_ms * each.launches for each in launches)
        gain = before / sum(each.time_ms * each.launches for each in launches)
        return Verdict(file=file, accepted=True, gain=gain, launches=launches, notes=self._notes)

    def _start(self, case: Case, configurations: Sequence[Parameters]) -> None:
        for parameters in (case.baseline, *configurations):
            self._workers.compile_pool.build_alone(case, parameters)
        if (
            not self._workers.cpu_exclusion.alternate
        ):  # on a CPU they would only hold up a rejection
            self._simulate(case, configurations)

    def _simulate(self, case: Case, configurations: Sequence[Parameters]) -> None:
        simulated = ChecksInSimulator(case, self._simulators, self._workers.cpu_exclusion)
        for each in configurations:
            work = simulate_replacement(case, each, [case.size], simulated, _SIMULATED_SECONDS)
            self._simulations.append((case, each, asyncio.create_task(work)))

    async def _measured(
        self, case: Case, configurations: Sequence[Parameters]
    ) -> ServedLaunch | None:
        """None if the original gives nothing to compare with at this launch."""
        workers, build = self._workers, self._workers.compile_pool.build_alone
        try:
            if case.unfit:
                raise case.unfit
            await workers.prepare(case, baseline := await build(case, case.baseline))
        except Unfit as unfit:
            case.unfit = unfit
            self._notes.append(f"it does not serve {spelt(case.size)}: {unfit.reason}")
            return None
        timed, refused = [], []
        for parameters in configurations:
            outcome = built = await build(case, parameters)
            if isinstance(built, Candidate):
                async with workers.cpu_exclusion.measuring():
                    outcome = await workers.measurer.run(Measurer.measure, built, math.inf)
            assert isinstance(outcome, Outcome)
            if outcome.status == "ok" and isinstance(built, Candidate):
                timed.append((time_of(outcome), built))
            elif outcome.status in ("launch_error", "compile_error"):  # too much for this device
                refused.append(self._rejection(case, parameters, outcome))
            else:
                raise self._rejection(case, parameters, outcome)
        if not timed:
            raise refused[0]
        self._notes += (f"left out: {each.verdict.reason}" for each in refused)
        self._notes += await workers.measurer.worker.call(_gaps)
        assert isinstance(baseline, Candidate)
        served = await self._timed(case, baseline, min(timed, key=lambda each: each[0])[1])
        if workers.cpu_exclusion.alternate:
            self._simulate(case, [candidate.parameters for _, candidate in timed])
        return served

    async def _timed(self, case: Case, baseline: Candidate, fastest: Candidate) -> ServedLaunch:
        def turn(index: int) -> Awaitable[Outcome]:
            candidate = (baseline, fastest)[index]
            return self._workers.measurer.run(Measurer.check_and_time, candidate, _TURN_SECONDS)

        async with self._workers.cpu_exclusion.measuring():
            original, own = await time_in_rounds(turn, 2, _TIMED_SECONDS)
        if own.status != "ok":
            raise self._rejection(case, fastest.parameters, own)
        if original.status != "ok":
            raise KernelError(original.status, original.as_baseline_fault().reason)
        recorded = case.problem.spec.recorded
        launch = recorded.launch_at(case.size) if recorded else None
        return ServedLaunch(
            variant=case.problem.variant,
            size={**case.size},
            scalars=scalars_of(case.problem, case.size),
            parameters=self._own(fastest.parameters),
            original_ms=time_of(original),
            time_ms=time_of(own),
            gain=time_of(original) / time_of(own),
            launches=launch.launches if launch else 1,
        )

    async def _await_simulations(self) -> None:
        for case, parameters, task in self._simulations:
            await task
            key, checks = canonical_json(parameters), case.history.checks
            for failure in checks.failures(key):
                assert failure.status
                at = [each for each in (case.size,) if each == json.loads(failure.size)]
                if at and not case.unfit:
                    raise self._rejection(
                        case, parameters, Outcome(failure.status, detail=failure.detail)
                    )
            if remark := checks.simulation(key)[1]:
                self._notes.append(remark)

    def _own(self, parameters: Parameters) -> dict[str, int | float | str]:
        return {name: parameters[parameter_name(name)] for name in self._submission.spec.parameters}

    def _rejection(self, case: Case, parameters: Parameters, outcome: Outcome) -> "_RejectionError":
        reason, line = outcome.detail, None
        if outcome.status == "compile_error" and (found := _COMPILER_PLACE.search(reason)):
            built = text_of(case.problem, parameters, case.size).splitlines()
            reason, line = found[2], self._line_of("".join(built[int(found[1]) - 1 :][:1]))
        elif quoted := re.search("`(.+?)`", reason.partition(" at ")[2]):
            line = self._line_of(quoted[1])
        elif outcome.status in ("crash", "timeout"):
            reason = f"it {'crashes' if outcome.status == 'crash' else 'does not end'}: {reason}"
        where = [case.problem.variant, spelt(case.size), spelt(self._own(parameters))]
        return _RejectionError(
            Verdict(
                file=str(self._submission.path),
                accepted=False,
                status=outcome.status,
                reason=f"{reason} ({' '.join(filter(None, where))})".removesuffix(" ()"),
                line=line,
            )
        )

    def _line_of(self, code: str) -> int | None:
        """The built text has the author's lines, but not their numbers."""
        lines = enumerate(self._submission.text.split("\n"), 1)
        words = " ".join(code.split())
        return next(
            (n for n, line in lines if words and " ".join(line.split()).startswith(words)), None
        )


class _RejectionError(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def _gaps(measurer: Measurer) -> list[str]:
    assert isinstance(measurer.runner, ReplacementRunner)
    return [*measurer.runner.gaps()]
