"""Run configurations on one set of arguments, and judge what they leave there."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from tunesmith.outcomes import Failure, Unfit
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.answers import disagreement, reference_answers
from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import Array, clone
from tunesmith.tuning.running.expectation import BitForBit, Expectation, describe_violation
from tunesmith.tuning.running.launcher import BoundLaunches, bind
from tunesmith.tuning.running.long_sums import Witness, witnesses
from tunesmith.tuning.running.memory import Contents, Image
from tunesmith.tuning.running.movements import movements, note_movement
from tunesmith.tuning.running.poison import poison, poison_left
from tunesmith.tuning.running.timers import Timer, Timing
from tunesmith.tuning.running.tolerance import allowances, is_short

_SLOWDOWN_LIMIT, _SLOWDOWN_LIMIT_WHEN_LONG = 30, 4  # times the baseline
_LONG_SECONDS = 3.0
_GRACE_SECONDS = 2.0
_HUGE_BYTES = 3 << 28  # of results, beside which there may be no room for the reference's


@dataclass(frozen=True)
class Patience:
    baseline_seconds: float
    compile_seconds: float  # for a driver that compiles at a first launch; otherwise 0


def _deadline_after(baseline_seconds: float) -> float:
    long_run = _LONG_SECONDS + _SLOWDOWN_LIMIT_WHEN_LONG * baseline_seconds
    return _GRACE_SECONDS + min(_SLOWDOWN_LIMIT * baseline_seconds, long_run)


def _completed(given: Array, own: Array) -> Contents:
    """An answer may leave out padding, which then is as the baseline leaves it."""
    if len(given) >= len(own):
        return Contents(given[: len(own)])
    whole = clone(own)
    whole[: len(given)] = given
    return Contents(whole)


class Checker:
    """Most configurations repeat the baseline bit for bit, so allowances are worked out late."""

    def __init__(
        self,
        arguments: Arguments,
        baseline: Candidate,
        patience: Patience,
        timer: Timer,
        known: Mapping[str, Array] | None = None,
    ) -> None:
        """`known` has answers from other arguments, for where the reference gives none."""
        self.arguments, self._memory = arguments, arguments.memory
        self._spec = arguments.problem.spec
        self._patience, self._timer, self._known = patience, timer, known or {}
        self.results: list[str] = []  # the other writable buffers are inputs that lack a `const`
        self.overwritten: set[str] = set()  # the results that start as poison
        self.left_in_caches: set[str] = set()  # those of them that timed runs do not restore
        self._witnesses: list[Witness] = []
        self._allowances: dict[str, Array] = {}
        self._is_widened = self._has_repeated = False
        arguments.fill()
        self.baseline = bind(arguments, baseline)
        self._seconds = patience.baseline_seconds
        self.first_timing = self.last_timing = first = self.run(self.baseline, is_first=True)
        self.baseline.check_guards()
        # The wall clock includes what a driver compiles in secret at a first launch.
        first_ns = first.device_ns if patience.compile_seconds else first.wall_ns
        self._seconds = _deadline_after(min(first_ns, first.wall_ns) / 1e9)
        self._note_outputs()
        self._poison_outputs()
        if not self._has_repeated:  # the baseline may be slow, so it is run no more than it must be
            self._require_repetition()

    @cached_property
    def answers(self) -> dict[str, Contents]:
        """For each writable buffer. The baseline answers wherever nothing else does."""
        stated = {**self._known} | reference_answers(self.arguments, self.changed)
        return self.outputs | {k: _completed(it, self.outputs[k].array) for k, it in stated.items()}

    def disagreement_with_answers(self) -> str | None:
        is_huge = sum(self._memory[name].nbytes for name in self.results) > _HUGE_BYTES
        if is_huge and self._spec.reference and not (self._spec.compare or self._known):
            return self._replace_outputs_by_answers()
        for name, answer in self.answers.items():
            got = self.outputs[name]
            is_asked = got is not answer or (self._spec.compare and name in self.results)
            if is_asked and (found := self._judged(name, got.array)):
                return f"{name}: {found}"
        return None

    def run(
        self, launches: BoundLaunches, is_first: bool = False, extra_seconds: float = 0
    ) -> Timing:
        """Every run starts from the same contents, or a kernel could find its work done."""
        self._restore(launches, self.results)
        deadlines = self._seconds + extra_seconds, self._patience.compile_seconds * is_first
        return self._timer.time(self.arguments.queue, partial(launches.run, *deadlines))

    def run_again(self, launches: BoundLaunches, set_up_caches: Callable[[], None]) -> Timing:
        """To be timed."""
        self._restore(launches, [name for name in self.results if name not in self.left_in_caches])
        set_up_caches()
        return self._timer.time(self.arguments.queue, partial(launches.run, self._seconds))

    def run_checked(self, launches: BoundLaunches) -> Timing:
        """Raises Failure unless the results are right."""
        timing = self.run(launches, is_first=launches is not self.baseline)
        self.check(launches)
        return timing

    def check(self, launches: BoundLaunches) -> None:
        """Judge the last run."""
        try:
            launches.check_guards()
            wrong = self._violation()
            if wrong and self._may_be_rounding(wrong[0]):
                self._allow_for_rounding()
                self.run(launches)
                wrong = self._violation()
            if wrong:
                raise Failure("wrong", ": ".join(wrong))
        except Failure:
            self._restore(launches, self._memory)
            raise

    def check_long_sums(self, launches: BoundLaunches) -> None:
        for witness in self._witnesses:
            found = witness.violation(partial(self._output_of, launches, witness.output))
            with suppress(Failure):  # mends them; the baseline too may overrun on such inputs
                launches.check_guards()
            if found:
                raise Failure("wrong", f"{witness.output}: {found}")

    def run_baseline_on(self, inputs: Mapping[str, Iterable[Array]]) -> None:
        self.run_on(self.baseline, inputs)

    def run_on(self, launches: BoundLaunches, inputs: Mapping[str, Iterable[Array]]) -> None:
        """Each input comes in pieces. The caller reads the outputs, and then calls `recover`."""
        self._restore(launches, self.results)
        for name, pieces in inputs.items():
            self._memory[name].write_pieces(pieces)
        launches.run(self._seconds + self._patience.baseline_seconds)

    def allowance(self, name: str) -> Array:
        """For each value of an output, by how far nudged inputs move it under the baseline."""
        if name not in self._allowances:
            want, movement = self.answers[name].array, self._moved([name])[name]
            self._allowances[name] = allowances(want, self._spec.tolerance, movement)
        return self._allowances[name]

    def recover(self) -> None:
        """Other inputs may lead anywhere, and that is no configuration's fault."""
        for memory in (*self._memory.values(), *self.baseline.scratch.values()):
            memory.overrun()
            memory.restore()

    def _restore(self, launches: BoundLaunches, names: Iterable[str]) -> None:
        for memory in (*(self._memory[name] for name in names), *launches.scratch.values()):
            memory.restore()

    def _expectation(
        self, name: str, want: Contents, allowance: Array | None = None
    ) -> Expectation:
        kind = BitForBit if self._spec.is_bit_for_bit else Expectation
        return kind(self._memory[name], want, allowance, is_private=bool(self._spec.recorded))

    def _note_outputs(self) -> None:
        writable = self.arguments.writable
        self.outputs = {name: self.arguments.initial(name) for name in writable}
        self._expected = {
            name: self._expectation(name, self.arguments.initial(name))
            for name, memory in self._memory.items()
            if name in writable or not isinstance(memory, Image)  # no cast can write an image
        }
        self.changed = [name for name in writable if not self._expected[name].is_met()]
        for name in self.changed:
            self.outputs[name] = Contents(self._memory[name].read())
            self._expected[name] = self._expectation(name, self.outputs[name])
        self.results = [*self.changed]

    def _require_repetition(self) -> None:
        try:
            self.last_timing = self.run_checked(self.baseline)
        except Failure as failure:
            reason = f"two runs of the baseline differ: {failure.outcome.detail}"
            raise Unfit("non_deterministic", reason) from None
        if self._is_widened:  # it repeats itself only roughly, which spoilt the first try
            self._poison_outputs()

    def _poison_outputs(self) -> None:
        arguments = self.arguments
        for name in arguments.writable:
            is_result = name in self.changed
            # In a recording, a launch that changes nothing most likely repeats the one before.
            is_suspect = self._spec.recorded and not self.changed
            is_declared = any(b.parameter.writable for b in arguments.bindings if b.name == name)
            if is_result or (is_declared and (is_suspect or arguments.could_hide_a_write(name))):
                memory = self._memory[name]
                results, self.results = self.results, [*dict.fromkeys([*self.results, name])]
                # Real code casts bytes to wider integers, which ones would make huge.
                harmless = 0 if self._spec.recorded and memory.dtype.itemsize == 1 else 1
                want = self.outputs[name].array
                extent = memory.items and poison(memory, want, harmless, self._repeats)
                if not extent:
                    self.results = results
                elif extent != "part":
                    self.overwritten.add(name)
                # Refilling it would move it between a CPU's caches, which hides differences.
                # But a replacement might read what the baseline does not.
                if extent == "unread" and memory.is_on_host and not self._spec.replacements:
                    self.left_in_caches.add(name)
                self.recover()

    def _repeats(self) -> bool:
        timing = self.run(self.baseline, extra_seconds=self._patience.baseline_seconds)
        try:
            self.baseline.check_guards()
        except Failure:
            return False
        if self._spec.compare and self._is_widened:
            is_same = not self._violation()
        else:
            is_same = all(each.is_met() for each in self._expected.values())
        if is_same:
            self.last_timing, self._has_repeated = timing, True
        return is_same

    def _violation(self) -> tuple[str, str] | None:
        for name, expectation in self._expected.items():
            found = expectation.violation()
            if found and self._spec.compare and name in self.results:
                self._is_widened = True
                try:
                    found = self._disagreement(name)
                except Unfit as unfit:  # the baseline's output, which is vetted, shows a broken one
                    found = unfit.reason
            if found:
                return name, found
        return None

    def _disagreement(self, name: str) -> str | None:
        want = self.answers[name].array
        with self._memory[name].viewed() as got:
            found = disagreement(self._spec, name, got, want)
            return found and found + poison_left(self._memory[name], got, want)

    def _judged(self, name: str, got: Array) -> str | None:
        found = disagreement(self._spec, name, got, self.answers[name].array)
        return None if found and self._has_cancelled(name, got) else found

    def _has_cancelled(self, name: str, got: Array) -> bool:
        """Whether an output that is too short to have a typical value is off by rounding alone."""
        if not is_short(got) or self._spec.compare or self._spec.is_bit_for_bit:
            return False
        return not describe_violation(got, self.answers[name].array, self.allowance(name), True)

    def _may_be_rounding(self, name: str) -> bool:
        if self._is_widened or self._spec.is_bit_for_bit or name not in self.results:
            return False
        # Settled now, since a race may not show again in the run after the widening.
        doubts = [
            (
                result,
                found,
                self._memory[result].read() if is_short(self.outputs[result].array) else None,
            )
            for result in self.results
            if (found := self._disagreement(result))
        ]
        for result, found, got in doubts:
            if got is None or not self._has_cancelled(result, got):
                raise Failure("wrong", f"{result}: {found}")
        return True

    def _allow_for_rounding(self) -> None:
        moved = self._moved(self.results)
        for name, movement in moved.items():  # by the baseline's own error
            note_movement(movement, self.outputs[name].array, self.answers[name].array)
        self._widen(moved)

    def _replace_outputs_by_answers(self) -> str | None:
        """Only the device holds the baseline's outputs meanwhile, and inputs are made anew."""
        moved, found = self._moved(self.results), None
        self.run(self.baseline)
        remade = [k for k in self.results if self._memory[k].start is self.arguments.initial(k)]
        for name in self.results:
            del self.outputs[name], self._expected[name]
        for name in remade:
            del self._memory[name].start
        stated = reference_answers(self.arguments, self.changed)
        for name in dict.fromkeys([*self.results, *stated]):
            with self._memory[name].viewed() as got:
                answer = _completed(stated[name], got) if name in stated else Contents(clone(got))
                if wrong := disagreement(self._spec, name, got, answer.array):
                    found = f"{name}: {wrong}"
                if name in moved:
                    note_movement(moved[name], got, answer.array)
                    self.outputs[name] = answer
        for name in remade:
            self._memory[name].start = self.arguments.initial(name)
        self.answers = self.outputs
        self._widen(moved)
        return found

    def _widen(self, moved: Mapping[str, Array]) -> None:
        self._is_widened = True
        for name, movement in moved.items():
            want = self.answers[name]
            allowance = allowances(want.array, self._spec.tolerance, movement)
            self._expected[name] = self._expectation(name, want, allowance)
        if not self._spec.recorded:
            run_baseline = partial(self._output_of, self.baseline)
            self._witnesses = [*witnesses(self.arguments, self.results, run_baseline)]
        self.recover()

    def _moved(self, names: Iterable[str]) -> dict[str, Array]:
        """For each value of these outputs, how far nudged inputs move it under the baseline."""
        outputs = {name: self.outputs[name].array for name in names}
        found = movements(outputs, self._memory, self._spec.tolerance, self.run_baseline_on)
        self.recover()
        return found

    def _output_of(self, launches: BoundLaunches, name: str) -> Array:
        self.run(launches)
        return self._memory[name].read()
