"""One kernel at one size, set up so that any configuration can be run and judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyopencl as cl

from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.programs import Candidate
from tunesmith.tuning.running.answers import disagreement, reference_answers
from tunesmith.tuning.running.expectation import Expectation
from tunesmith.tuning.running.inputs import Array, clone, fields, filled, same_bits
from tunesmith.tuning.running.launcher import Launcher, Plan
from tunesmith.tuning.running.memory import Image
from tunesmith.tuning.running.tolerance import bounds, nudged

_NUDGED_RUNS = 4
_SLOWDOWN_LIMIT = 30  # times the baseline
_GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Patience:
    baseline_seconds: float
    compile_seconds: float  # for a driver that compiles at a first launch; otherwise 0


class KernelRunner:
    def __init__(
        self,
        queue: cl.CommandQueue,
        problem: Problem,
        size: Mapping[str, int],
        baseline: Candidate,
        patience: Patience,
    ) -> None:
        self.launcher = Launcher(queue, problem, size)
        self._spec, self._patience = problem.spec, patience
        self._memory = self.launcher.memory
        self._seconds = patience.baseline_seconds
        self.inputs = {
            name: filled(self.launcher.shared[name], memory.dtype, memory.items, size)
            for name, memory in self._memory.items()
        }
        for name, contents in self.inputs.items():
            self._memory[name].start_from(contents)
        written = {binding.name for binding in self.launcher.bindings if binding.parameter.writable}
        self._writable = [name for name in self._memory if name in written]
        self._baseline = self.launcher.plan(baseline)
        first_ms = self.launcher.run(self._baseline, self._seconds, patience.compile_seconds)
        self._check_guards(self._baseline)
        self._seconds = _GRACE_SECONDS + _SLOWDOWN_LIMIT * first_ms / 1000
        self.outputs = {name: self._memory[name].read() for name in self._writable}
        self._answers = reference_answers(self.launcher, baseline, self.inputs, self.outputs)
        # Most configurations repeat the baseline bit for bit, so allowances are worked out later.
        self._exact = True
        self._expected = {
            name: Expectation(self._memory[name], contents, contents, contents)
            for name, contents in (self.inputs | self.outputs).items()
            if name in written or not isinstance(self._memory[name], Image)  # no cast can write it
        }
        self._updated = [name for name in self._writable if self._changed(name)]
        self._overwritten: list[str] = []
        self._vet_baseline()

    def run_checked(self, plan: Plan) -> float:
        """A run on poisoned outputs. Raises Failure unless its results are right."""
        self._restore(plan, self._updated)
        for name in self._overwritten:
            self._memory[name].poison()
        time_ms = self.launcher.run(plan, self._seconds, self._patience.compile_seconds)
        self.check(plan)
        return time_ms

    def run_again(self, plan: Plan) -> float:
        """Every run starts from the same contents, or a kernel could find its work done."""
        self._restore(plan, self._results)
        return self.launcher.run(plan, self._seconds)

    def check(self, plan: Plan, may_widen: bool = True) -> None:
        try:
            self._check_guards(plan)
            wrong = self._violation()
            may_widen = may_widen and self._exact and not self._spec.compare
            if wrong and may_widen and wrong[0] in self.outputs:
                self._allow_for_rounding()
                wrong = self._violation()
            if wrong:
                raise Failure("wrong", f"{wrong[0]}: {wrong[1]}")
        except Failure:
            self._restore(plan, self._memory)
            raise

    def run_baseline(self) -> float:
        return self.run_checked(self._baseline)

    def outputs_for(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """What the baseline makes of other inputs."""
        self._restore(self._baseline, self._writable)
        for name, contents in inputs.items():
            self._memory[name].write(contents)
        self.launcher.run(self._baseline, max(self._seconds, self._patience.baseline_seconds))
        outputs = {name: self._memory[name].read() for name in self._writable}
        for memory in (*self._memory.values(), *self._baseline.scratch.values()):
            memory.overrun()  # other inputs may lead anywhere, and that is no configuration's fault
        self._restore(self._baseline, self._memory)
        return outputs

    def _restore(self, plan: Plan, names: Iterable[str]) -> None:
        for memory in (*(self._memory[name] for name in names), *plan.scratch.values()):
            memory.restore()

    def _check_guards(self, plan: Plan) -> None:
        places = {name: each.overrun() for name, each in (self._memory | plan.scratch).items()}
        for name, place in places.items():
            if place:
                raise Failure("out_of_bounds", f"wrote outside `{name}`, {place}")

    def _violation(self) -> tuple[str, str] | None:
        for name, expectation in self._expected.items():
            found = expectation.violation()
            if found and self._spec.compare and name in self._results:
                found = self._compared(name)
            if found:
                return name, found
        return None

    def _compared(self, name: str) -> str | None:
        try:
            return disagreement(self._spec, name, self._memory[name].read(), self._answers)
        except Unfit as unfit:  # the baseline's output, which is vetted, shows if it is broken
            return unfit.reason

    @property
    def _results(self) -> list[str]:
        """The other writable buffers are inputs that lack a `const`."""
        return self._updated + self._overwritten

    def _changed(self, name: str) -> bool:
        return not same_bits(self.inputs[name], self.outputs[name])

    def _vet_baseline(self) -> None:
        """Refuse a baseline that proves nothing, and find the outputs that can be poisoned."""
        try:
            self.run_baseline()
        except Failure as failure:
            reason = f"two runs of the baseline differ: {failure.outcome.detail}"
            raise Unfit("non_deterministic", reason) from None
        for name in self._writable:
            # Unchanged contents with a structure are an input, which the kernel may rely on.
            fill = self.launcher.shared[name].argument.fill
            could_hide_a_write = fill in ("zeros", "ones") or isinstance(fill, int | float)
            if (name in self._updated or could_hide_a_write) and self._may_poison(name):
                self._overwritten.append(name)
        self._updated = [name for name in self._updated if name not in self._overwritten]
        results = [self.outputs[name] for name in self._results]
        if not results:
            raise Unfit("no_output", "the baseline changes none of its arguments")
        views = [view for result in results for view in fields(result)]
        if not any(np.isfinite(view).any() for view in views):
            remedy = "set the inputs' `range`"
            if all(view.dtype.kind == "f" and np.isnan(view).all() for view in views):
                raise Unfit("no_output", f"the baseline gives only NaN; {remedy}")
            if len(self.inputs) > len(results):  # else it may be meant to fill a buffer so
                raise Unfit("no_output", f"the baseline overflows everywhere; {remedy}")
        for name in self._writable:
            if name not in self._results and same_bits(self.outputs[name], self._answers[name]):
                continue
            if found := disagreement(self._spec, name, self.outputs[name], self._answers):
                raise Unfit("wrong", f"the baseline disagrees with the reference: {name}: {found}")

    def _may_poison(self, name: str) -> bool:
        """Whether the baseline's results are the same whatever this buffer held."""
        other = clone(self.inputs[name])
        for view in fields(other):
            view[...] = 1 + (view == 1)  # differs everywhere; harmless as an index, bound or step
        for start in (other, None):  # the harmless contents first, and only then the poison
            self._restore(self._baseline, self._results)
            if start is None:
                self._memory[name].poison()
            else:
                self._memory[name].write(start)
            try:
                self.launcher.run(self._baseline, self._patience.baseline_seconds + self._seconds)
                self.check(self._baseline, may_widen=False)  # any buffer that it updates fails
            except Failure:
                return False
        return True

    def _allow_for_rounding(self) -> None:
        self._exact = False
        under_test = {name: self._memory[name].read() for name in self._writable}
        movements = self._movements()
        for name in self._writable:
            want = self._answers[name]
            low, high = clone(want), clone(want)
            if name in movements:
                views = zip(*map(fields, (want, low, high)), movements[name], strict=True)
                for wanted, lowest, highest, movement in views:
                    lowest[...], highest[...] = bounds(wanted, self._spec.tolerance, movement)
            self._expected[name] = Expectation(self._memory[name], want, low, high)
            self._memory[name].write(under_test[name])

    def _movements(self) -> dict[str, list[Array]]:
        """For each output value: the baseline's own error, or how far nudged inputs move it."""
        names = self._results
        movements = {name: _distances(self.outputs[name], self._answers[name]) for name in names}
        inputs = {k: v for k, v in self.inputs.items() if k not in self._overwritten}
        for run in range(_NUDGED_RUNS if self._spec.tolerance.absolute is None else 0):
            moved = {name: clone(contents) for name, contents in inputs.items()}
            for index, view in enumerate(v for each in moved.values() for v in fields(each)):
                if view.dtype.kind == "f":
                    view[...] = nudged(view, self._spec.tolerance, index * _NUDGED_RUNS + run)
            outputs = self.outputs_for(moved)
            for name, views in movements.items():
                distances = _distances(outputs[name], self.outputs[name])
                for view, distance in zip(views, distances, strict=True):
                    np.fmax(view, distance, out=view)
        return movements


def _distances(first: Array, second: Array) -> list[Array]:
    with np.errstate(all="ignore"):
        differences = (a - b for a, b in zip(fields(first), fields(second), strict=True))
        return [np.abs(each, out=each) for each in differences]
