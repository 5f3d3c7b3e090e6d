"""What a screening worker does: a measuring one's checks, and a few of its own."""

from collections.abc import Iterator, Mapping

import numpy as np

from tunesmith.devices.slots import Slot
from tunesmith.expressions import Expression, Value
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.outcomes import Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.specs.spec import Argument, Size
from tunesmith.tuning.building.programs import Candidate, program_alone
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import Array, bits, clone, fields
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.launcher import bind
from tunesmith.tuning.running.services import Measurer, ProgramBuilder
from tunesmith.tuning.running.timers import Timer

_BUILD_SECONDS = 180.0


class Screener(ProgramBuilder, Measurer):
    """It builds on the queue that it launches on, so each program is built once."""

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        self._timer = Timer()  # no time is kept
        self._compile_seconds = _BUILD_SECONDS if compiles_at_launch(slot.device) else 0

    def run_baseline(self, problem: Problem, size: Size, seconds: float) -> None:
        """Raises Unfit unless it builds, ends, stays in bounds, writes, and repeats itself."""
        try:
            baseline = self._candidate(problem, size, problem.spec.baseline)
        except Failure as failure:
            raise failure.outcome.as_baseline_fault() from None
        self._patience = Patience(seconds, self._compile_seconds)
        self._shipped = baseline
        self.prepare(problem, size, baseline, self._patience)
        checker = self.runner.checker
        self._arguments = checker.arguments
        self._inputs = {
            name: self._arguments.initial(name).array for name in self._arguments.memory
        }
        self._outputs = {name: each.array for name, each in checker.outputs.items()}
        written = [after[changed] for after, changed in self._results()]
        numbers = [each for each in written if each.dtype.kind != "f" or not np.isnan(each).all()]
        if not any(each.size for each in numbers) and any(each.size for each in written):
            raise Unfit("no_output", "the baseline gives only NaN")

    def try_configuration(self, parameters: Mapping[str, Value]) -> Outcome:
        try:
            candidate = self._candidate(self._arguments.problem, self._arguments.size, parameters)
            self.runner.run_checked(self.runner.plan(candidate))
        except Failure as failure:
            return failure.outcome
        return Outcome("ok")

    def heeds_buffers(self) -> bool:
        """Whether other contents, drawn as the first were, change what it writes."""
        bindings, checker = self._arguments.shared, self.runner.checker
        others = {
            name: _shuffled(contents) if bindings[name].argument.fill == "random" else contents
            for name, contents in self._inputs.items()
        }
        checker.run_baseline_on({name: [contents] for name, contents in others.items()})
        outputs = {name: self._arguments.memory[name].read() for name in self._outputs}
        checker.recover()
        return self._differs(others, outputs, np.logical_or)

    def heeds_scalars(self) -> bool:
        """Whether it writes something else when its scalars change."""
        own = self._arguments
        for stated, shrinks in _other_scalars(own.problem.spec.arguments):
            if stated == own.problem.spec.arguments:
                continue
            varied = own.problem.amended(arguments=stated)
            arguments = Arguments(self.queue, varied, own.size, own.parameters)
            for name, contents in self._inputs.items():
                arguments.memory[name].write(contents)
            launches = bind(arguments, self._shipped)
            launches.run(self._patience.baseline_seconds)
            launches.check_guards()
            outputs = {name: arguments.memory[name].read() for name in self._outputs}
            if self._differs(self._inputs, outputs, np.logical_and if shrinks else np.logical_or):
                return True
        return False

    def _candidate(
        self, problem: Problem, size: Mapping[str, int], parameters: Mapping[str, Value]
    ) -> Candidate:
        program = program_alone(problem, parameters, size)
        self.build(program, _BUILD_SECONDS)
        return Candidate(parameters, program)

    def _results(self) -> Iterator[tuple[Array, Array]]:
        for name, contents in self._outputs.items():
            for before, after in zip(fields(self._inputs[name]), fields(contents), strict=True):
                yield after, _unequal(before, after)

    def _differs(
        self, inputs: Mapping[str, Array], outputs: Mapping[str, Array], join: np.ufunc
    ) -> bool:
        """Only where the runs wrote: the rest of an oversized buffer is still its input."""
        for name in outputs:
            arrays = (self._inputs[name], self._outputs[name], inputs[name], outputs[name])
            for start, end, other_start, other_end in zip(*map(fields, arrays), strict=True):
                written = join(_unequal(start, end), _unequal(other_start, other_end))
                if (written & _unequal(end, other_end)).any():
                    return True
        return False


def _other_scalars(arguments: Mapping[str, Argument]) -> Iterator[tuple[dict[str, Argument], bool]]:
    """Rising, falling and zero values. Last, halved extents, with which a kernel may write less."""
    scalars = {name: each.value for name, each in arguments.items() if each.value is not None}
    extents = {k: v for k, v in scalars.items() if isinstance(v, Expression) and v.names}
    plain = [name for name in scalars if name not in extents]
    choices: list[dict[str, object]] = [
        {name: 2 + index % 8 for index, name in enumerate(plain)},
        {name: 9 - index % 8 for index, name in enumerate(plain)},
        dict.fromkeys(plain, 0),
        {name: f"({extent}) / 2" for name, extent in extents.items()},
    ]
    for values in choices:
        changed = {name: Argument.model_validate({"value": each}) for name, each in values.items()}
        yield {**arguments, **changed}, values is choices[-1]


def _unequal(first: Array, second: Array) -> Array:
    mask: Array = bits(first) != bits(second)
    return mask


def _shuffled(contents: Array) -> Array:
    other = clone(contents)
    for view in fields(other):
        view[...] = view[::-1]
    return other
