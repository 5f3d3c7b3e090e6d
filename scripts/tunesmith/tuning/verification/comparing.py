"""What the worker does that runs configurations on the device at sizes that are not tuned."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from cachetools import LRUCache

from tunesmith.devices.slots import Slot
from tunesmith.digests import canonical_json
from tunesmith.outcomes import FAULTS, Failure, Status, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Program
from tunesmith.tuning.running.kernel_runner import KernelRunner, Patience
from tunesmith.tuning.running.launcher import load, run_once
from tunesmith.tuning.verification import probes
from tunesmith.tuning.verification.given_inputs import GivenInputs, Setting, shared_buffers
from tunesmith.tuning.verification.launching import bytes_at
from tunesmith.tuning.verification.operations import Operation
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.sizes import MOST_BYTES
from tunesmith.workers.worker import deadline

# Inputs and answers are kept for the next configuration, since making them is most of a check.
_KEPT_BYTES, _MOST_KEPT = 48 * MOST_BYTES, 240
_LARGE_BYTES = 6 * MOST_BYTES
_MOST_GIVEN = 3  # as many as a kernel has recorded launches


class Pairing(NamedTuple):
    size: Size
    first: Candidate  # held against the reference
    second: Candidate | None = None  # held against both
    is_corner: bool = False

    @property
    def programs(self) -> list[Program]:
        return [each.program for each in (self.first, self.second) if each]


class Compared(NamedTuple):
    status: Status | None  # None: it proves nothing
    detail: str = ""
    is_about_first: bool = False  # then the second has not run
    seconds: float = 0  # of a pass, and no less than it took to make its answers
    launch_seconds: float = 0  # of the first


class _Kept(NamedTuple):
    runner: KernelRunner
    seconds: float
    nbytes: int


class Comparer:
    def __init__(self, slot: Slot) -> None:
        from tunesmith.opencl.platforms import open_queue

        self._queue = open_queue(slot)
        self._kept: LRUCache[str, _Kept] = LRUCache(_KEPT_BYTES, attrgetter("nbytes"))
        self._large: dict[str, _Kept] = {}  # the latest alone
        self._given: LRUCache[str, GivenInputs] = LRUCache(_MOST_GIVEN)
        self._buffers, self._version = shared_buffers(slot.device), ""
        # Where it can, a clock that a busy machine does not advance.
        self._clock = time.process_time if slot.device.type == "cpu" else time.monotonic

    def load(self, programs: Iterable[Program], seconds: float) -> None:
        """Ahead of need, so that no timed launch waits for a driver to compile."""
        for program in programs:
            with deadline(seconds), suppress(Failure):
                load(self._queue, program)

    def compare(
        self, problem: Problem, pairings: Sequence[Pairing], patience: Patience
    ) -> list[Compared]:
        """It ends early at a launch error, which a GPU's context may not have survived."""
        results: list[Compared] = []
        for each in pairings:
            results.append(self._compared(problem, each, patience))
            if results[-1].status == "launch_error":
                break
        return results

    def ask(self, setting: Setting, question: Callable[..., Any], *about: object) -> Any:
        """`question` is a method of `GivenInputs`."""
        if setting.key not in self._given:
            nbytes = bytes_at(setting.problem, setting.baseline.parameters, setting.tuned)
            if setting.problem.version != self._version or nbytes > self._buffers.maxsize // 8:
                self.free_buffers()
            self._version = setting.problem.version
            self._given[setting.key] = GivenInputs(self._queue, setting, self._buffers)
        return question(self._given[setting.key], *about)

    def probe(self, operations: Sequence[Operation], options: str, seconds: float) -> list[str]:
        with deadline(seconds):
            return probes.differences(self._queue, operations, options)

    def free_buffers(self) -> None:
        for each in (self._given, self._buffers, self._kept, self._large):
            each.clear()

    def run_before_a_page(
        self, problem: Problem, size: Size, candidate: Candidate, patience: Patience
    ) -> None:
        seconds = patience.baseline_seconds
        run_once(self._queue, problem, size, candidate, seconds, "page", patience.compile_seconds)

    def _compared(self, problem: Problem, pairing: Pairing, patience: Patience) -> Compared:
        """At a corner the baseline gives the answers, and a reference only settles a dispute."""
        is_led_by_baseline = pairing.first.parameters == problem.spec.baseline
        if pairing.is_corner and problem.spec.reference and is_led_by_baseline:
            result = self._compared_once(problem.amended(reference=None), pairing, patience)
            if result.status != "wrong":
                return result
        return self._compared_once(problem, pairing, patience)

    def _compared_once(self, problem: Problem, pairing: Pairing, patience: Patience) -> Compared:
        size, first, second, _ = pairing
        key, start = canonical_json([problem.version, size, first.parameters]), self._clock()
        try:
            if not (kept := self._kept.pop(key, None) or self._large.pop(key, None)):
                nbytes = max(bytes_at(problem, first.parameters, size), _KEPT_BYTES // _MOST_KEPT)
                if nbytes > _LARGE_BYTES:
                    self._large.clear()
                kept = _Kept(
                    self._runner(problem, pairing, patience), self._clock() - start, nbytes
                )
        except Unfit as unfit:
            status = next((s for s in (*FAULTS, "launch_error") if s == unfit.verdict), None)
            return Compared(status, unfit.reason.removeprefix("the baseline "), True)
        try:
            if second:
                kept.runner.run_checked(kept.runner.plan(second))
        except Failure as failure:
            return Compared(failure.outcome.status, failure.outcome.detail)
        except Unfit as unfit:
            return Compared(None, unfit.reason)
        (self._large if kept.nbytes > _LARGE_BYTES else self._kept)[key] = kept
        last = kept.runner.checker.last_timing
        seconds = max(kept.seconds, self._clock() - start)
        return Compared("ok", "", not second, seconds, last.plausible_ns / 1e9)

    def _runner(self, problem: Problem, pairing: Pairing, patience: Patience) -> KernelRunner:
        size, first, second, _ = pairing
        try:
            return KernelRunner(self._queue, problem, size, first, patience, lenient=True)
        except Unfit as unfit:
            is_baseline = second or first.parameters == problem.spec.baseline
            may_be_the_reference = unfit.verdict in ("bad_function", "bad_arguments")
            if unfit.verdict == "bad_arguments" and (self._kept or self._large):
                self.free_buffers()  # they may have used up the memory
            elif may_be_the_reference and problem.spec.reference and is_baseline:
                problem = problem.amended(reference=None)  # it was written for the tuned sizes
            else:
                raise
        return self._runner(problem, pairing, patience)
