"""The runner of a kernel that has replacements. They have no proof, so none is believed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import cycle

import numpy as np

from tunesmith.opencl.interface import Queue
from tunesmith.outcomes import Unfit
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import Allocation
from tunesmith.specs.replacement import Replacement, chosen_in
from tunesmith.specs.spec import Tolerance
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.arrays import Array
from tunesmith.tuning.running.checker import Checker, Patience
from tunesmith.tuning.running.comparison_on_other_data import (
    ComparisonOnOtherData,
    sharing,
    starting_from,
)
from tunesmith.tuning.running.kernel_runner import KernelRunner, ReadyToRun
from tunesmith.tuning.running.launcher import bind, failing_as_launch_error
from tunesmith.tuning.running.memory import Contents
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.running.timers import Timer, Timing

_TIMED_INPUTS = 3
_WHOLE_PIXELS = 48  # items: a multiple of any pixel's or vector's width


class ReplacementRunner(KernelRunner):
    """Replacements also meet other data, and all configurations are timed on changing inputs."""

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
        super().__init__(queue, problem, size, baseline, patience, lenient, timer)
        self._problem, self._original = problem, baseline
        self._tolerant: dict[Tolerance, Checker] = {}
        # Of the latest replacement only, since they hold much memory.
        self._comparisons: tuple[str, list[tuple[Checker, ComparisonOnOtherData]]] = "", []
        self._timed_inputs: Iterator[dict[str, Contents]] | None = None
        self._disturbed: set[Checker] = set()

    def plan(self, candidate: Candidate) -> ReadyToRun:
        self._recover()
        replacement = self._replacement_in(candidate)
        if not (replacement and replacement.tolerance):
            return super().plan(candidate)
        tolerance = Tolerance(**replacement.tolerance)
        if tolerance not in self._tolerant:
            with failing_as_launch_error():
                lenient = self._problem.amended(tolerance=tolerance, compare=None)
                self._tolerant[tolerance] = self._checker_of(lenient)
        checker = self._tolerant[tolerance]
        return ReadyToRun(candidate, checker, bind(checker.arguments, candidate))

    def run_checked(self, plan: ReadyToRun, thoroughly: bool = True) -> Timing:
        """Other data comes first, since only that may be shown as a counterexample."""
        self._recover()
        if not (thoroughly and (replacement := self._replacement_in(plan.candidate))):
            return super().run_checked(plan, thoroughly)
        with failing_as_launch_error():
            for checker, comparison in self._comparisons_for(replacement, plan.checker):
                comparison.check(bind(checker.arguments, plan.candidate))
        timing = super().run_checked(plan, thoroughly=False)
        with failing_as_launch_error():
            plan.checker.check_long_sums(plan.launches)
        return timing

    def run_again(self, plan: ReadyToRun, set_up_caches: Callable[[], None]) -> Timing:
        """On other inputs than the run before, so that a remembered answer is of no use."""
        checker, memory = plan.checker, plan.checker.arguments.memory
        if not self._timed_inputs:
            self._timed_inputs = cycle([self._moved_inputs() for _ in range(_TIMED_INPUTS)])
        moved = next(self._timed_inputs).items()
        inputs = {name: each for name, each in moved if each.array.nbytes == memory[name].nbytes}
        self._disturbed.add(checker)
        with starting_from(checker, inputs), failing_as_launch_error():
            for name in inputs.keys() - {*checker.results}:
                memory[name].restore()
            return super().run_again(plan, set_up_caches)

    def check(self, plan: ReadyToRun) -> None:
        self.run_checked(plan, thoroughly=False)

    def run_baseline(self) -> None:
        self._recover()
        super().run_baseline()

    def gaps(self) -> Iterator[str]:
        """What the latest replacement's comparisons could not cover, in words."""
        comparisons = [each for _, each in self._comparisons[1]]
        if kinds := sorted({kind for each in comparisons for kind in each.unusable}):
            yield f"the original strays or differs from itself on: {', '.join(kinds)}"
        for each in comparisons[:1]:
            for name in sorted(each.unvaried):
                yield f"`{name}` steers the kernel, so it had only its own contents"

    def _replacement_in(self, candidate: Candidate) -> Replacement | None:
        return chosen_in(self._problem.spec.replacements, candidate.parameters)

    def _recover(self) -> None:
        while self._disturbed:
            self._disturbed.pop().recover()

    def _checker_of(self, problem: Problem) -> Checker:
        own = self.checker.arguments
        arguments = arguments_for(own.queue, problem, own.size, own.parameters)
        return Checker(arguments, self._original, self._patience, self._timer)

    def _comparisons_for(
        self, replacement: Replacement, checker: Checker
    ) -> list[tuple[Checker, ComparisonOnOtherData]]:
        if self._comparisons[0] != replacement.label:
            self._comparisons, checkers = ("", []), [checker]
            if any(len(sharing(checker, name)) > 1 for name in checker.arguments.memory):
                with suppress(Unfit):
                    checkers.append(self._checker_of(_without_sharing(checker.arguments.problem)))
            pairs = [(each, ComparisonOnOtherData(each, replacement)) for each in checkers]
            self._comparisons = replacement.label, pairs
        return self._comparisons[1]

    def _moved_inputs(self) -> dict[str, Contents]:
        checker = self.checker
        return {
            name: Contents(_moved(memory.start.array))
            for name, memory in checker.arguments.memory.items()
            if isinstance(memory.start, Contents)
            and not (name in checker.overwritten or checker.arguments.steers(name))
        }


def _moved(contents: Array) -> Array:
    """The same values in other places, so that a kernel takes as long on them."""
    step = _WHOLE_PIXELS if len(contents) > 2 * _WHOLE_PIXELS else 1
    items = step * int(np.random.default_rng().integers(1, max(len(contents) // step, 2)))
    return np.roll(contents.view(np.uint8), items * contents.itemsize).view(contents.dtype)


def _without_sharing(problem: Problem) -> Problem:
    """Each argument has memory of its own. No lookup tests that two arguments still overlap."""
    assert problem.spec.recorded
    launches = []
    for launch in problem.spec.recorded.launches:
        arguments, allocations = [*launch.arguments], list[Allocation]()
        for position, argument in enumerate(arguments):
            if argument.allocation is not None:
                arguments[position] = argument.model_copy(update={"allocation": len(allocations)})
                allocations.append(launch.allocations[argument.allocation])
        changes = {"arguments": tuple(arguments), "allocations": tuple(allocations)}
        launches.append(launch.model_copy(update=changes))
    return problem.amended(recorded=problem.spec.recorded.model_copy(update={"launches": launches}))
