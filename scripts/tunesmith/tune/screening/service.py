"""What a screening worker does: a measuring one's checks, and a few of its own."""

from collections.abc import Iterator, Mapping

import numpy as np

from tunesmith.devices.drivers import compiles_at_launch
from tunesmith.devices.slots import Slot
from tunesmith.expressions import Expression
from tunesmith.specs.problem import Problem
from tunesmith.specs.spec import Size
from tunesmith.tune.device.bench import Patience
from tunesmith.tune.device.inputs import Array, clone, fields
from tunesmith.tune.device.launcher import Launcher
from tunesmith.tune.device.services import Compiler, Measurer
from tunesmith.tune.outcomes import Failure, Outcome, Unfit
from tunesmith.tune.programs import Candidate, program_alone

_BUILD_SECONDS = 180.0


class Screener(Measurer):
    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
        self._compiler = Compiler(slot)
        self._compile_seconds = _BUILD_SECONDS if compiles_at_launch(slot.device) else 0

    def run_baseline(self, problem: Problem, size: Size, seconds: float) -> None:
        """Raises Unfit unless it builds, ends, stays in bounds, writes, and repeats itself."""
        try:
            baseline = self._candidate(problem, problem.spec.baseline)
        except Failure as failure:
            raise failure.outcome.as_baseline_fault() from None
        self._patience = Patience(seconds, self._compile_seconds)
        self._shipped = baseline
        self.prepare(problem, size, baseline, self._patience)
        written = [after[changed] for after, changed in self._results(self._bench.outputs)]
        numbers = [each for each in written if each.dtype.kind != "f" or not np.isnan(each).all()]
        if not any(each.size for each in numbers) and any(each.size for each in written):
            raise Unfit("no_output", "the baseline gives only NaN")

    def try_configuration(self, parameters: Mapping[str, int]) -> Outcome:
        try:
            candidate = self._candidate(self._bench.launcher.problem, parameters)
            self._bench.run_checked(self._bench.launcher.plan(candidate))
        except Failure as failure:
            return failure.outcome
        return Outcome("ok")

    def heeds_buffers(self) -> bool:
        """Whether other contents, drawn as the first were, change what it writes."""
        bindings = self._bench.launcher.shared
        others = {
            name: _shuffled(contents) if bindings[name].argument.fill == "random" else contents
            for name, contents in self._bench.inputs.items()
        }
        return self._differs(others, self._bench.outputs_for(others))

    def heeds_scalars(self) -> bool:
        """Whether it writes something else when the scalars that are no extents change."""
        bench = self._bench
        problem = bench.launcher.problem
        for step in (1, -1):
            arguments = dict(problem.spec.arguments)
            for index, (name, argument) in enumerate(arguments.items()):
                value = argument.value
                if isinstance(value, Expression) and not value.names:
                    other = max(0, value.value({}) + step * (1 + index % 4))
                    arguments[name] = argument.model_copy(update={"value": Expression(str(other))})
                elif isinstance(value, float):
                    other_real = step * value * (2 + index % 4)
                    arguments[name] = argument.model_copy(update={"value": other_real})
            if arguments == problem.spec.arguments:
                return False
            varied = problem.amended(arguments=arguments)
            launcher = Launcher(self._queue, varied, bench.launcher.size)
            for name, contents in bench.inputs.items():
                launcher.memory[name].write(contents)
            launcher.run(launcher.plan(self._shipped), self._patience.baseline_seconds)
            outputs = {name: launcher.memory[name].read() for name in bench.outputs}
            if any(each.overrun() for each in launcher.memory.values()):
                raise Failure("out_of_bounds", "with other scalars")
            if self._differs(bench.inputs, outputs):
                return True
        return False

    def _candidate(self, problem: Problem, parameters: Mapping[str, int]) -> Candidate:
        program = program_alone(problem, parameters)
        self._compiler.build(program, _BUILD_SECONDS)
        return Candidate(parameters, program)

    def _results(self, outputs: Mapping[str, Array]) -> Iterator[tuple[Array, Array]]:
        for name, contents in outputs.items():
            for before, after in zip(
                fields(self._bench.inputs[name]), fields(contents), strict=True
            ):
                yield after, _unequal(before, after)

    def _differs(self, inputs: Mapping[str, Array], outputs: Mapping[str, Array]) -> bool:
        """Only where either run wrote: the rest of an oversized buffer is still its input."""
        bench = self._bench
        for name in outputs:
            arrays = (bench.inputs[name], bench.outputs[name], inputs[name], outputs[name])
            for start, end, other_start, other_end in zip(*map(fields, arrays), strict=True):
                written = _unequal(start, end) | _unequal(other_start, other_end)
                if (written & _unequal(end, other_end)).any():
                    return True
        return False


def _unequal(first: Array, second: Array) -> Array:
    word = f"u{first.itemsize}"
    mask: Array = first.view(word) != second.view(word)
    return mask


def _shuffled(contents: Array) -> Array:
    other = clone(contents)
    for view in fields(other):
        view[...] = view[::-1]
    return other
