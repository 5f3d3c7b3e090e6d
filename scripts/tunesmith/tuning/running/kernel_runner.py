"""One kernel at one size, set up so that any configuration can be run and judged."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tunesmith.opencl.interface import Queue
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import real_fields
from tunesmith.tuning.running.checker import Checker, Patience
from tunesmith.tuning.running.extremes import ExtremeTails
from tunesmith.tuning.running.launcher import (
    BoundLaunches,
    bind,
    failing_as_launch_error,
    refusing_bad_arguments,
)
from tunesmith.tuning.running.recorded_arguments import StandInArguments, arguments_for
from tunesmith.tuning.running.timers import Timer
from tunesmith.tuning.running.written import Written

__all__ = ["KernelRunner", "Patience", "ReadyToRun"]

_LAYOUT_BYTES = 1 << 28  # of arguments kept for layouts other than the baseline's
_MOST_LAYOUTS = 32


@dataclass(frozen=True)
class ReadyToRun:
    candidate: Candidate
    checker: Checker
    launches: BoundLaunches


class KernelRunner:
    def __init__(
        self,
        queue: Queue,
        problem: Problem,
        size: Mapping[str, int],
        baseline: Candidate,
        patience: Patience,
        lenient: bool = False,
        timer: Timer | None = None,
    ) -> None:
        """Raises Unfit unless the baseline is right, and shows it.

        `lenient` is for sizes that are not tuned: it need not show it, and more inputs are tried.
        """
        self._patience, self._timer = patience, timer or Timer()
        self._other_layouts: dict[object, Checker] = {}
        self._stand_in: Checker | None = None
        self._extremes: ExtremeTails | None = None
        try:
            with refusing_bad_arguments():
                arguments = arguments_for(queue, problem, size, baseline.parameters)
                self._layout = arguments.layout_of(baseline.parameters)
                self.checker = Checker(arguments, baseline, patience, self._timer)
                if not lenient:
                    self._require_evidence(baseline)
                elif not problem.spec.recorded:
                    self._extremes = ExtremeTails(self.checker)
                if found := self.checker.disagreement_with_answers():
                    raise Unfit("wrong", f"the baseline disagrees with the reference: {found}")
                if self._timer.uses_wall_clock is None:
                    self._check_timer()
        except Failure as failure:
            raise failure.outcome.as_baseline_fault() from None

    def plan(self, candidate: Candidate) -> ReadyToRun:
        checker = self._checker_for(candidate)
        return ReadyToRun(candidate, checker, bind(checker.arguments, candidate))

    def run_checked(self, plan: ReadyToRun, thoroughly: bool = True) -> float:
        """The milliseconds of a run on poisoned outputs. Raises Failure unless it is right."""
        with failing_as_launch_error():
            timing = plan.checker.run_checked(plan.launches)
            if thoroughly:
                plan.checker.check_long_sums(plan.launches)
            if thoroughly and self._extremes and plan.checker is self.checker:
                self._extremes.check(plan.launches)
            if thoroughly and self._stand_in:
                self._stand_in.run_checked(bind(self._stand_in.arguments, plan.candidate))
        return self._timer.milliseconds(timing)

    def run_again(self, plan: ReadyToRun) -> float:
        with failing_as_launch_error():
            return self._timer.milliseconds(plan.checker.run(plan.launches))

    def check(self, plan: ReadyToRun) -> None:
        with failing_as_launch_error():
            plan.checker.check(plan.launches)

    def run_baseline(self) -> None:
        with failing_as_launch_error():
            self.checker.run_checked(self.checker.baseline)

    def _check_timer(self) -> None:
        checker = self.checker
        timings = checker.first_timing, checker.last_timing
        self._timer.check(*timings, lambda: checker.run(checker.baseline))

    def _require_evidence(self, baseline: Candidate) -> None:
        own, written = self.checker.arguments, Written.by(self.checker)
        if not own.problem.spec.recorded:
            is_a_fill = written.infinite and len(own.memory) == len(self.checker.results)
            if not written.finite and not is_a_fill:
                remedy = "; set the inputs' `range`" if self.checker.results else ""
                raise Unfit("no_output", f"the baseline {written.lack}{remedy}")
            return
        # A recorded launch is what it is, so random reals stand in where it proves little.
        has_reals = any(real_fields(np.empty(0, each.dtype)) for each in own.memory.values())
        if has_reals and not written.is_telling:
            with suppress(Unfit, Failure):
                arguments = StandInArguments(own.queue, own.problem, own.size, own.parameters)
                stand_in = Checker(arguments, baseline, self._patience, self._timer)
                self._stand_in = stand_in if Written.by(stand_in).finite else None
        if not (written.finite or self._stand_in):
            inputs = "the recorded inputs" + " and on random ones" * has_reals
            raise Unfit("no_output", f"the baseline {written.lack}, on {inputs}")

    def _checker_for(self, candidate: Candidate) -> Checker:
        with failing_as_launch_error():
            layout = self.checker.arguments.layout_of(candidate.parameters)
        if layout == self._layout:
            return self.checker
        kept = self._other_layouts
        checker = kept.pop(layout, None)
        if not checker:
            nbytes = sum(memory.nbytes for memory in self.checker.arguments.memory.values())
            while len(kept) >= max(1, min(_LAYOUT_BYTES // max(nbytes, 1), _MOST_LAYOUTS)):
                del kept[next(iter(kept))]
            checker = self._new_checker(candidate)
        kept[layout] = checker
        return checker

    def _new_checker(self, candidate: Candidate) -> Checker:
        """The first right configuration of a layout is the baseline of the others."""
        main = self.checker
        own, known = main.arguments, {name: main.answers[name].array for name in main.results}
        with failing_as_launch_error():
            arguments: Arguments = type(own)(own.queue, own.problem, own.size, candidate.parameters)
            try:
                checker = Checker(arguments, candidate, self._patience, self._timer, known)
            except Unfit as unfit:
                if unfit.verdict != "non_deterministic":
                    raise
                raise Failure("wrong", "two runs of it differ") from None
            found = checker.disagreement_with_answers()
        if found:
            raise Failure("wrong", found)
        for name in {*checker.changed} - {*main.results}:
            raise Failure("wrong", f"{name}: it changes what the baseline leaves as it is")
        for name in main.overwritten - checker.overwritten:
            if arguments.memory[name].items <= own.memory[name].items:
                raise Failure("wrong", f"{name}: it reads or skips what the baseline overwrites")
        return checker
