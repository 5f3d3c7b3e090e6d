"""Compare a replacement with the original on data that its author has not seen."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np

from tunesmith.outcomes import Failure
from tunesmith.specs.replacement import Replacement
from tunesmith.tuning.running.answers import disagreement
from tunesmith.tuning.running.arrays import (
    BLOCK,
    Array,
    bits,
    clone,
    field_pieces,
    real_fields,
    same_bits,
)
from tunesmith.tuning.running.checker import Checker
from tunesmith.tuning.running.counterexamples import shrunk, spelt_inputs
from tunesmith.tuning.running.edge_values import KINDS, NOT_FINITE, ONLY_FOR_REALS, EdgeValues, Kind
from tunesmith.tuning.running.expectation import Expectation
from tunesmith.tuning.running.launcher import BoundLaunches
from tunesmith.tuning.running.memory import Contents
from tunesmith.tuning.running.movements import movements
from tunesmith.tuning.running.other_data import DataKind, OtherData, replace_contents
from tunesmith.tuning.running.other_indices import other_indices
from tunesmith.tuning.running.tolerance import allowances, outside

_Buffers = Mapping[str, Contents]
_Kind = Kind | Literal["data like its own"]

_OWN: Final = "data like its own"
_EXTRA_SECONDS = 5  # other data may take a kernel much longer than its own
# A small launch has few places at which a fault could show, so its data is drawn several times.
_ENOUGH_ITEMS, _MOST_DRAWS, _QUICK_NS = 1 << 16, 8, 10_000_000
_MOST_KEPT_BYTES = 1 << 31  # of inputs and answers, for the replacement's other configurations
_FILLS_OUTPUTS: Kind = "random data of any scale"  # in case a kernel knows poison when it sees it
# What a buffer that steers gets meanwhile, from among its own values. Otherwise it stays as it is.
_VALID: dict[_Kind, DataKind] = {
    "ties": "ties",
    "extremes": "extremes",
    "positive random data": "random",
    "data like its own": "random",
}


@contextmanager
def starting_from(checker: Checker, inputs: _Buffers) -> Iterator[None]:
    """Within the block, these are what the buffers are restored to."""
    memory = checker.arguments.memory
    usual = {name: memory[name].start for name in inputs}
    try:
        for name, contents in inputs.items():
            memory[name].start = contents
        yield
    finally:
        for name, start in usual.items():
            memory[name].start = start


@dataclass(frozen=True)
class _Difference:
    name: str
    index: int | None  # None where only the user's `compare` has judged
    got: object = None
    want: object = None
    is_input: bool = False

    def __call__(self, shows_values: bool) -> str:
        place = self.name if self.index is None else f"{self.name}[{self.index}]"
        if self.is_input:
            return f"it changes {place}, which the original leaves as it is"
        if self.index is None or not shows_values:
            return f"{place} differs from the original's"
        return f"{place} is {self.got!s}, where the original gives {self.want!s}"


class ComparisonOnOtherData:
    def __init__(self, checker: Checker, replacement: Replacement) -> None:
        self._checker, self._replacement = checker, replacement
        self._memory, self._spec = checker.arguments.memory, checker.arguments.problem.spec
        self._maker = EdgeValues(replacement.numbers, self._spec.is_bit_for_bit)
        self._kept: dict[_Kind, tuple[_Buffers, _Buffers]] = {}
        self.unusable: set[_Kind] = set()  # on which the original strays, or differs from itself
        self.unvaried = {  # the inputs that have had only their own contents so far
            name
            for name, memory in self._memory.items()
            if memory.items
            and isinstance(memory.start, Contents)
            and name not in checker.overwritten
        }

    def check(self, launches: BoundLaunches) -> None:
        """Raises Failure, with a counterexample."""
        has_reals = any(real_fields(np.empty(0, each.dtype)) for each in self._memory.values())
        needless = NOT_FINITE * self._replacement.finite if has_reals else ONLY_FOR_REALS
        kinds: list[_Kind] = [kind for kind in KINDS if kind not in needless]
        items = sum(each.items for each in self._memory.values())
        is_quick = self._checker.last_timing.device_ns < _QUICK_NS
        draws = min(1 + is_quick * _ENOUGH_ITEMS // max(items, 1), _MOST_DRAWS)
        try:
            for draw in range(draws):
                for kind in [*kinds, _OWN]:
                    if kind not in self.unusable:
                        self._check(launches, kind, is_first=not draw)
        finally:
            self._checker.recover()

    def _check(self, launches: BoundLaunches, kind: _Kind, is_first: bool) -> None:
        inputs, answers = (is_first and self._kept.get(kind)) or self._data(kind)
        if not answers:
            self.unusable.add(kind)
            return
        try:
            difference = self._difference(launches, inputs, answers)
        except Failure as failure:
            raise Failure(failure.outcome.status, f"on {kind}: {failure.outcome.detail}") from None
        if difference and self._difference(self._checker.baseline, inputs, answers):
            self.unusable.add(kind)
        elif difference:
            raise Failure(
                "wrong", f"on {kind}{self._explained(launches, kind, inputs, difference)}"
            )

    def _data(self, kind: _Kind) -> tuple[_Buffers, _Buffers]:
        made = {name: self._contents(name, kind) for name in self._memory}
        inputs = {name: Contents(array) for name, array in made.items() if array is not None}
        data = inputs, self._answers(inputs)
        for name in [*self.unvaried] if data[1] else ():
            start = self._memory[name].start
            assert isinstance(start, Contents)
            if name in inputs and not same_bits(inputs[name].array, start.array):
                self.unvaried.remove(name)
        limits = self._checker.arguments.queue.device.limits
        assert limits
        nbytes = (len(self._kept) + 1) * sum(each.nbytes for each in self._memory.values())
        if 2 * nbytes <= min(_MOST_KEPT_BYTES, limits.global_memory // 8):
            self._kept[kind] = data
        return data

    def _contents(self, name: str, kind: _Kind) -> Array | None:
        """None leaves it as it starts."""
        memory, arguments = self._memory[name], self._checker.arguments
        steers = arguments.steers(name)
        if not memory.items:
            return None
        if not isinstance(memory.start, Contents) or name in self._checker.overwritten:
            blank = np.empty(memory.items, memory.dtype)
            return self._maker.contents(blank, _FILLS_OUTPUTS) if kind == _FILLS_OUTPUTS else None
        if kind != _OWN and not steers:
            return self._maker.contents(memory.start.array, kind)
        if kind not in _VALID:
            return None
        if steers and memory.dtype.kind != "f":
            return self._indices(name, memory.start.array)
        contents, seed = clone(memory.start.array), int(self._maker.rng.integers(2**62))
        replace_contents(contents, OtherData(_VALID[kind], seed), steers, 0)
        return contents

    def _indices(self, name: str, contents: Array) -> Array | None:
        arguments = self._checker.arguments
        looping = arguments.problem.looping
        ends_loops = looping is None or not sharing(self._checker, name).isdisjoint(looping)
        lanes = max(arguments.shared[name].parameter.type.size // contents.itemsize, 1)
        lengths = [each.items for other, each in self._memory.items() if other != name]
        return other_indices(contents, lanes, ends_loops, lengths or [0], self._maker.rng)

    def _run(self, launches: BoundLaunches) -> None:
        for name in self._memory.keys() - {*self._checker.results}:
            self._memory[name].restore()
        self._checker.run(launches, launches is not self._checker.baseline, _EXTRA_SECONDS)
        launches.check_guards()

    def _answers(self, inputs: _Buffers) -> _Buffers:
        """What the original leaves in each buffer. Nothing, if it writes outside them."""
        with starting_from(self._checker, inputs):
            try:
                self._run(self._checker.baseline)
            except Failure:
                return {}
            return {
                name: start
                if isinstance(start := memory.start, Contents) and self._holds(name, start)
                else Contents(memory.read())
                for name, memory in self._memory.items()
            }

    def _holds(self, name: str, contents: Contents) -> bool:
        return Expectation(self._memory[name], contents, None, is_private=True).is_met()

    def _difference(
        self, launches: BoundLaunches, inputs: _Buffers, answers: _Buffers
    ) -> _Difference | None:
        with starting_from(self._checker, inputs):
            self._run(launches)
            unequal = [name for name, want in answers.items() if not self._holds(name, want)]
            for name, got in [(name, self._memory[name].read()) for name in unequal]:
                if difference := self._judged(name, got, answers[name]):
                    return difference
        return None

    def _judged(self, name: str, got: Array, answer: Contents) -> _Difference | None:
        """OpenCL leaves the payload of a NaN open, so here one NaN is as good as another."""
        want, tolerance = answer.array, self._spec.tolerance
        is_input = answer is self._memory[name].start and name not in self._checker.results
        if is_input or self._spec.is_bit_for_bit:
            index = _first_difference(got, want, None)
        elif not disagreement(self._spec, name, got, want):
            return None
        elif self._spec.compare:
            return _Difference(name, None)
        else:  # terms may happen to cancel
            moved = movements({name: want}, self._memory, tolerance, self._checker.run_baseline_on)
            allowed = allowances(want, tolerance, moved[name])
            allowed = allowed if len(allowed) == len(want) else allowed.repeat(BLOCK)[: len(want)]
            index = _first_difference(got, want, allowed)
        return (
            None if index is None else _Difference(name, index, got[index], want[index], is_input)
        )

    def _explained(
        self, launches: BoundLaunches, kind: _Kind, inputs: _Buffers, difference: _Difference
    ) -> str:
        """No value is shown that could tell of a recording's own."""
        free = {
            name: contents.array
            for name, contents in inputs.items()
            if kind != _OWN and not self._checker.arguments.steers(name)
        }

        def fails(arrays: Mapping[str, Array]) -> bool:
            nonlocal difference
            simpler = {**inputs, **{name: Contents(array) for name, array in arrays.items()}}
            answers = self._answers(simpler)
            try:
                found = self._difference(launches, simpler, answers) if answers else None
            except Failure:
                return False
            difference = found or difference
            return bool(found)

        words = spelt_inputs(shrunk(free, fails))
        is_all_ours = self._memory.keys() <= free.keys() | self._checker.overwritten
        return f"{words and ', with '}{words}: {difference(is_all_ours or not self._spec.recorded)}"


def sharing(checker: Checker, name: str) -> set[str]:
    """The arguments that lie in this memory."""
    arguments = checker.arguments
    recorded = arguments.problem.spec.recorded
    if not (launch := recorded.launch_at(arguments.size) if recorded else None):
        return {name}
    pairs = zip(arguments.bindings, launch.arguments, strict=True)
    places = {binding.name: given.allocation for binding, given in pairs}
    return {each for each, place in places.items() if place == places[name]}


def _first_difference(got: Array, want: Array, allowance: Array | None) -> int | None:
    passed, found = 0, []
    for values, wanted, allowed in field_pieces(
        got, want, want if allowance is None else allowance
    ):
        if allowance is not None:
            mask = outside(values, wanted, allowed)
        else:
            mask = (bits(values) != bits(wanted)) & ((values == values) | (wanted == wanted))
        if mask.any():
            found.append(passed + int(np.nonzero(mask)[0][0]))
            break
        passed = (passed + len(values)) % len(got)
    return found[0] if found else None
