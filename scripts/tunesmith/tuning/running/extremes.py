"""Find a dropped head or tail that random inputs hide, as in a maximum, a clamp or a rare count.

Each random input is drawn towards the middle of its range. Its last value is put near the top
and its first near the bottom, and then the other way round. The baseline gives the answers.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from tunesmith.outcomes import Failure
from tunesmith.tuning.running.answers import disagreement
from tunesmith.tuning.running.arrays import Array, same_bits
from tunesmith.tuning.running.checker import Checker
from tunesmith.tuning.running.expectation import describe_violation
from tunesmith.tuning.running.inputs import random_limits
from tunesmith.tuning.running.launcher import BoundLaunches
from tunesmith.tuning.running.memory import Contents
from tunesmith.tuning.running.tolerance import allowances

_ENDS = ("high", "low")
_MOST_BYTES = 1 << 24  # larger sizes are checked for their indices, not for their tails
_MARGIN = 0.01  # of a range of reals, whose very ends may be singular


class ExtremeTails:
    def __init__(self, checker: Checker) -> None:
        self._checker, self._arguments = checker, checker.arguments
        self._memory, self._spec = checker.arguments.memory, checker.arguments.problem.spec

    def check(self, launches: BoundLaunches) -> None:
        """Raises Failure unless the results are the baseline's."""
        for end, answers in self._answers.items():
            for name, got in self._outputs(launches, end).items():
                if not same_bits(got, answers[name]) and (found := self._violation(name, got, end)):
                    raise Failure("wrong", f"{name}: {found}, if the inputs end on a {end} value")

    @cached_property
    def _answers(self) -> dict[str, dict[str, Array]]:
        is_small = sum(each.nbytes for each in self._memory.values()) <= _MOST_BYTES
        if not (is_small and self._may_hide_a_tail() and self._inputs["high"]):
            return {}
        try:
            return {end: self._outputs(self._checker.baseline, end) for end in _ENDS}
        except Failure:
            return {}

    def _may_hide_a_tail(self) -> bool:
        """Poison shows it where every value of the inputs has an output value of its own."""
        writable = self._arguments.writable
        largest = max((each.items for each in self._memory.values()), default=0)
        return bool(self._checker.baseline.scratch) or any(
            name not in self._checker.overwritten or self._memory[name].items < largest
            for name in writable
        )

    @cached_property
    def _inputs(self) -> dict[str, dict[str, Array]]:
        return {end: dict(self._ending(end)) for end in _ENDS}

    def _ending(self, end: str) -> Iterator[tuple[str, Array]]:
        for name, memory in self._memory.items():
            stated, dtype = self._arguments.shared[name].argument, memory.dtype
            is_input = stated.fill == "random" and name not in self._checker.overwritten
            if not is_input or not memory.items or dtype.names or dtype.metadata:
                continue
            assert isinstance(memory.start, Contents)
            low, high = random_limits(dtype, stated.range)
            values = np.clip(memory.start.array / 2 + (low + high) / 4, low, high).astype(dtype)
            margin = (high - low) * _MARGIN if dtype.kind == "f" else 0
            bottom, top = low + margin, high - margin
            values[0], values[-1] = (bottom, top) if end == "high" else (top, bottom)
            yield name, values

    def _outputs(self, launches: BoundLaunches, end: str) -> dict[str, Array]:
        inputs = {name: [values] for name, values in self._inputs[end].items()}
        try:
            self._checker.run_on(launches, inputs)
            launches.check_guards()
            return {name: self._memory[name].read() for name in self._arguments.writable}
        finally:
            for memory in self._memory.values():
                memory.restore()

    def _violation(self, name: str, got: Array, end: str) -> str | None:
        """Terms may happen to cancel on these inputs, so the usual inputs' allowance is added."""
        want = self._answers[end][name]
        found = disagreement(self._spec, name, got, want)
        if not found or self._spec.compare or want.dtype.kind != "f":
            return found
        with np.errstate(over="ignore"):
            allowance = allowances(want, self._spec.tolerance) + self._checker.allowance(name)
        return describe_violation(got, want, allowance, is_private=False)
