"""In a worker: compare and time configurations on the buffers of one tuned size."""

from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.opencl.interface import Queue
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.running.answers import disagreement
from tunesmith.tuning.running.arrays import Array, clone, count_unequal, field_pieces, has_nan
from tunesmith.tuning.running.checker import Patience
from tunesmith.tuning.running.expectation import BitForBit
from tunesmith.tuning.running.launcher import (
    BoundLaunches,
    bind,
    failing_as_launch_error,
    refusing_bad_arguments,
)
from tunesmith.tuning.running.memory import Contents
from tunesmith.tuning.running.other_data import OtherData
from tunesmith.tuning.running.recorded_arguments import arguments_for
from tunesmith.tuning.verification.rules import Size

_KEPT_ON_A_CPU, _KEPT_ON_A_GPU, _SHARE_OF_MEMORY = 1 << 30, 1 << 32, 16
_MOST_SLOWDOWN, _TIMER_NOISE_NS = 1.1, 2000
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 15
_RACE_NS = 200_000_000


class Run(NamedTuple):
    size: Size  # the tuned one, or a smaller one
    data: OtherData | None = None  # None: as recorded or given


class _Buffers(NamedTuple):
    contents: Mapping[str, Contents]
    nbytes: int


class Setting(NamedTuple):
    problem: Problem
    tuned: Size
    baseline: Candidate
    patience: Patience

    @property
    def key(self) -> str:
        return canonical_json([self.problem.version, self.tuned, self.baseline.parameters])


def shared_buffers(device: Device) -> "LRUCache[object, _Buffers]":
    """Making inputs and the baseline's answers is most of a check, so configurations share them."""
    assert device.limits
    most = _KEPT_ON_A_CPU if device.type == "cpu" else _KEPT_ON_A_GPU
    return LRUCache(
        min(most, device.limits.global_memory // _SHARE_OF_MEMORY), attrgetter("nbytes")
    )


class GivenInputs:
    """Raises Unfit where the baseline fails, since nothing can then be said of any other."""

    def __init__(self, queue: Queue, setting: Setting, kept: "LRUCache[object, _Buffers]") -> None:
        """`kept` is from `shared_buffers`."""
        problem, tuned, baseline, patience = setting
        self._key, self._tuned, self._kept = setting.key, tuned, kept
        self._spec, self._baseline, self._patience = problem.spec, baseline, patience
        with refusing_bad_arguments():
            self._arguments = arguments_for(queue, problem, tuned, baseline.parameters)
            self._arguments.fill()
        self._memory = self._arguments.memory
        self._given = {name: self._arguments.initial(name) for name in self._memory}
        self._starts: Mapping[str, Contents] = self._given
        self._data: OtherData | None = None
        self._results: list[str] = []
        self._run_baseline(tuned)
        declared = {b.name for b in self._arguments.bindings if b.parameter.writable}
        self._results = [
            name
            for name in self._arguments.writable
            if name in declared or not self._holds(name, self._given[name])
        ]

    def difference(self, candidate: Candidate, run: Run) -> str | None:
        """From the baseline's results. Raises Failure if it cannot run, or strays."""
        answers = self._answers(run)
        self._run(candidate, run.size)
        if found := self._difference_from(answers):
            self._run_baseline(run.size)
            if self._difference_from(answers):
                raise Unfit("non_deterministic", "two runs of the baseline differ")
        return found

    def share_that_differs(self, candidate: Candidate, run: Run) -> float:
        """Of the values that the baseline writes, in the buffer where that share is largest."""
        answers, shares = self._answers(run), [0.0]
        self._run(candidate, run.size)
        for name, answer in answers.items():
            with self._memory[name].viewed() as got:
                written = count_unequal(answer.array, self._starts[name].array)
                shares.append(count_unequal(got, answer.array) / max(written, 1))
        return max(shares)

    def loses(self, candidate: Candidate, size: Size) -> bool:
        """By the quickest run of each, in turns, since a busy machine only ever adds time."""
        self._use(None)
        pair = [self._run_baseline(size), self._run(candidate, size)]
        quickest, spent = [np.inf, np.inf], 0
        for number in range(1, _MOST_ROUNDS + 1):
            for index, launches in enumerate(pair):
                for name in filter(self._arguments.steers, self._results):
                    self._memory[name].restore()
                nanoseconds = launches.run(self._patience.baseline_seconds).plausible_ns
                quickest[index], spent = min(quickest[index], nanoseconds), spent + nanoseconds
            is_behind = quickest[1] > _MOST_SLOWDOWN * quickest[0] + _TIMER_NOISE_NS
            if spent > _RACE_NS or (number >= _FEWEST_ROUNDS and not is_behind):
                break
        return is_behind

    def _use(self, data: OtherData | None) -> None:
        if data == self._data:
            return
        with refusing_bad_arguments():
            self._starts = self._inputs(data) if data else self._given
        self._data = data
        for name, memory in self._memory.items():
            memory.start = self._starts[name]
            memory.restore()

    def _inputs(self, data: OtherData) -> Mapping[str, Contents]:
        if kept := self._kept.get((self._key, data)):
            return kept.contents
        made = {}
        for name, memory in self._memory.items():
            array = clone(self._given[name].array)
            self._arguments.vary(name, array, data)
            if memory.is_on_host:
                made[name] = Contents(array)
            else:
                memory.write(array)
                made[name] = memory.snapshot()
        return self._keep((self._key, data), made)

    def _answers(self, run: Run) -> Mapping[str, Contents]:
        self._use(run.data)
        if kept := self._kept.get(key := (self._key, run.data, canonical_json(run.size))):
            return kept.contents
        self._run_baseline(run.size)
        changed = [name for name in self._results if not self._holds(name, self._starts[name])]
        if not changed or (run.size == self._tuned and not any(map(self._has_numbers, changed))):
            raise Unfit("no_output", "the baseline writes no number")
        return self._keep(key, {name: self._memory[name].snapshot() for name in changed})

    def _has_numbers(self, name: str) -> bool:
        """Whether the baseline has written anything but NaN."""
        with self._memory[name].viewed() as after:
            if not has_nan(after):
                return True
            pairs = field_pieces(after, self._starts[name].array)
            return any(((new != old) & (new == new)).any() for new, old in pairs)

    def _keep(self, key: object, contents: Mapping[str, Contents]) -> Mapping[str, Contents]:
        nbytes = sum(self._memory[name].nbytes for name in contents)
        if nbytes <= self._kept.maxsize // 4:
            self._kept[key] = _Buffers(contents, nbytes)
        return contents

    def _run_baseline(self, size: Size) -> BoundLaunches:
        try:
            return self._run(self._baseline, size)
        except Failure as failure:
            raise failure.outcome.as_baseline_fault() from None

    def _run(self, candidate: Candidate, size: Size) -> BoundLaunches:
        with failing_as_launch_error():
            for name in self._results:
                self._memory[name].restore()
            launches = bind(self._arguments.at(size), candidate)
            launches.run(self._patience.baseline_seconds, self._patience.compile_seconds)
            launches.check_guards()
        return launches

    def _holds(self, name: str, contents: Contents) -> bool:
        return BitForBit(self._memory[name], contents, None, is_private=True).is_met()

    def _difference_from(self, answers: Mapping[str, Contents]) -> str | None:
        for name in self._results:
            want = answers.get(name) or self._starts[name]
            if not self._holds(name, want):
                with self._memory[name].viewed() as got:
                    found = self._disagreement(name, got, want.array)
                if found:
                    return f"{name}: {found}"
        return None

    def _disagreement(self, name: str, got: Array, want: Array) -> str | None:
        if not self._spec.is_bit_for_bit:
            return disagreement(self._spec, name, got, want)
        count = count_unequal(got, want)
        return f"{count} of {want.size} values differ in their bits" if count else None
