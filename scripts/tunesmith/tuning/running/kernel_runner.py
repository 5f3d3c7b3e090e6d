"""One kernel at one size, set up so that any configuration can be run and judged."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from tunesmith.opencl.interface import Queue
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.checker import Checker, Patience
from tunesmith.tuning.running.extremes import ExtremeTails
from tunesmith.tuning.running.launcher import (
    BoundLaunches,
    bind,
    failing_as_launch_error,
    refusing_bad_arguments,
)
from tunesmith.tuning.running.other_data import DATA_KINDS, DataKind, OtherData, is_degenerate
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.running.timers import Timer, Timing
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
        self._stand_ins: list[Checker] = []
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

    def run_checked(self, plan: ReadyToRun, thoroughly: bool = True) -> Timing:
        """A run on poisoned outputs. Raises Failure unless it is right."""
        with failing_as_launch_error():
            timing = plan.checker.run_checked(plan.launches)
            if thoroughly:
                plan.checker.check_long_sums(plan.launches)
            if thoroughly and self._extremes and plan.checker is self.checker:
                self._extremes.check(plan.launches)
            for each in self._stand_ins if thoroughly and plan.checker is self.checker else ():
                self._check_on_stand_in(each, plan.candidate)
        return timing

    def run_again(self, plan: ReadyToRun, set_up_caches: Callable[[], None]) -> Timing:
        with failing_as_launch_error():
            return plan.checker.run_again(plan.launches, set_up_caches)

    def check(self, plan: ReadyToRun) -> None:
        with failing_as_launch_error():
            if plan.checker.left_in_caches:  # the last run's outputs would hide a skipped write
                plan.checker.run(plan.launches)
            plan.checker.check(plan.launches)

    def run_baseline(self) -> None:
        with failing_as_launch_error():
            self.checker.run_checked(self.checker.baseline)

    def _check_timer(self) -> None:
        checker = self.checker
        timings = checker.first_timing, checker.last_timing
        self._timer.check(*timings, lambda: checker.run(checker.baseline))

    def _require_evidence(self, baseline: Candidate) -> None:
        """Equal outputs prove little on degenerate data, so other data then stand in as well."""
        own, written = self.checker.arguments, Written.by(self.checker)
        spec = own.problem.spec
        is_a_fill = written.infinite and len(own.memory) == len(self.checker.results)
        if not (spec.recorded or written.finite or is_a_fill):
            remedy = "; set the inputs' `range`" if self.checker.results else ""
            raise Unfit("no_output", f"the baseline {written.lack}{remedy}")
        if not own.problem.has_given_inputs:
            return
        inputs = own.memory.keys() - {*self.checker.results}
        blank = sorted(name for name in inputs if is_degenerate(own.initial(name).array))
        kinds = [kind for kind in DATA_KINDS if kind in own.problem.trial_data]
        may_differ = own.problem.steering is None or not all(map(own.steers, own.memory))
        if (blank or not written.is_telling) and may_differ and not kinds:
            kinds = ["random"]
        self._stand_ins = [*filter(None, (self._stand_in(baseline, kind) for kind in kinds))]
        if not spec.recorded:
            return
        if not (written.finite or self._stand_ins):
            tried = "the recorded inputs" + " and on random ones" * bool(kinds)
            raise Unfit("no_output", f"the baseline {written.lack}, on {tried}")
        varies = written.varies or any(Written.by(each).varies for each in self._stand_ins)
        if not varies and written.values > 1 and (stuck := [*filter(own.steers, blank)]):
            cause = f"`{stuck[0]}` holds one value all over, and so do the results"
            raise Unfit("degenerate", f"{cause}; no other can stand in, since it may be an index")

    def _stand_in(self, baseline: Candidate, kind: DataKind) -> Checker | None:
        own = self.checker.arguments
        with suppress(Unfit, Failure):
            problem = own.problem.amended(reference=None)  # it may be an array, for the given data
            other = type(own)(own.queue, problem, own.size, own.parameters, data=OtherData(kind))
            checker = Checker(other, baseline, self._patience, self._timer)
            return checker if Written.by(checker).finite else None
        return None

    def _check_on_stand_in(self, stand_in: Checker, candidate: Candidate) -> None:
        try:
            stand_in.run_checked(bind(stand_in.arguments, candidate))
        except Failure as failure:
            detail = f"{failure.outcome.detail}, on {stand_in.arguments.data}"
            raise Failure(failure.outcome.status, detail) from None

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
