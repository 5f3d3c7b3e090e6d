"""What a screening worker does: a measuring one's checks, and a few of its own."""

from collections.abc import Iterator, Mapping

import numpy as np

from tunesmith.devices.slots import Slot
from tunesmith.expressions import Expression
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.outcomes import Failure, Outcome, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.specs.spec import Argument, Size
from tunesmith.tuning.programs import Candidate, program_alone
from tunesmith.tuning.running.inputs import Array, clone, fields
from tunesmith.tuning.running.kernel_runner import Patience
from tunesmith.tuning.running.launcher import Launcher
from tunesmith.tuning.running.services import Compiler, Measurer

_BUILD_SECONDS = 180.0


class Screener(Compiler, Measurer):
    """It builds on the queue that it launches on, so each program is built once."""

    def __init__(self, slot: Slot) -> None:
        super().__init__(slot)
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
        return self._differs(others, self._bench.outputs_for(others), np.logical_or)

    def heeds_scalars(self) -> bool:
        """Whether it writes something else when its scalars change."""
        bench = self._bench
        problem = bench.launcher.problem
        for arguments, shrinks in _other_scalars(problem.spec.arguments):
            if arguments == problem.spec.arguments:
                continue
            varied = problem.amended(arguments=arguments)
            launcher = Launcher(self._queue, varied, bench.launcher.size)
            for name, contents in bench.inputs.items():
                launcher.memory[name].write(contents)
            launcher.run(launcher.plan(self._shipped), self._patience.baseline_seconds)
            outputs = {name: launcher.memory[name].read() for name in bench.outputs}
            if any(each.overrun() for each in launcher.memory.values()):
                raise Failure("out_of_bounds", "with other scalars")
            if self._differs(bench.inputs, outputs, np.logical_and if shrinks else np.logical_or):
                return True
        return False

    def _candidate(self, problem: Problem, parameters: Mapping[str, int]) -> Candidate:
        program = program_alone(problem, parameters)
        self.build(program, _BUILD_SECONDS)
        return Candidate(parameters, program)

    def _results(self, outputs: Mapping[str, Array]) -> Iterator[tuple[Array, Array]]:
        for name, contents in outputs.items():
            for before, after in zip(
                fields(self._bench.inputs[name]), fields(contents), strict=True
            ):
                yield after, _unequal(before, after)

    def _differs(
        self, inputs: Mapping[str, Array], outputs: Mapping[str, Array], join: np.ufunc
    ) -> bool:
        """Only where the runs wrote: the rest of an oversized buffer is still its input."""
        bench = self._bench
        for name in outputs:
            arrays = (bench.inputs[name], bench.outputs[name], inputs[name], outputs[name])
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
    word = f"u{first.itemsize}"
    mask: Array = first.view(word) != second.view(word)
    return mask


def _shuffled(contents: Array) -> Array:
    other = clone(contents)
    for view in fields(other):
        view[...] = view[::-1]
    return other
