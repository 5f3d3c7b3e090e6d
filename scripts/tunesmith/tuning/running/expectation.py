"""What one buffer must hold after a run."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from tunesmith.opencl.interface import BuiltKernel, KernelArgument, Queue
from tunesmith.tuning.running.arrays import (
    BLOCK,
    Array,
    bits,
    fields,
    pieces,
    pieces_in_blocks,
    same_bits,
)
from tunesmith.tuning.running.memory import Contents, GuardedBuffer, Memory
from tunesmith.tuning.running.poison import poison_left
from tunesmith.tuning.running.tolerance import outside

_REALS = {"float16": "half", "float32": "float", "float64": "double"}
_GROUP = 256


class Expectation:
    """Without an allowance, equal numbers. A recording's values are never shown."""

    def __init__(
        self, memory: Memory, want: Contents, allowance: Array | None, is_private: bool
    ) -> None:
        self._memory, self._want, self._is_private = memory, want, is_private
        self._allowance = None if allowance is None else Contents(allowance)

    def violation(self) -> str | None:
        if self._holds_on_device():
            return None
        with self._memory.viewed() as got:
            return None if same_bits(got, self._want.array) else self._describe(got)

    def is_met(self) -> bool:
        """Quick where it is not, since nothing is described. Without an allowance, bit for bit."""
        if self._allowance or (self._memory.dtype.names and not self._is_private):
            return not self.violation()
        if (holds := self._holds_on_device()) is not None:
            return holds
        with self._memory.viewed() as got:
            return same_bits(got, self._want.array)

    def _describe(self, got: Array) -> str | None:
        allowance = self._allowance.array if self._allowance else None
        found = describe_violation(got, self._want.array, allowance, self._is_private)
        return found and found + poison_left(self._memory, got, self._want.array)

    def _holds_on_device(self) -> bool | None:
        """None where the host is the cheaper judge."""
        memory, queue = self._memory, self._memory.queue
        if memory.is_on_host or not (memory.is_large and isinstance(memory, GuardedBuffer)):
            return None
        real = _REALS.get(memory.dtype.name) if self._allowance else None
        if not real and memory.nbytes % 4:
            return None
        checks = device_checks(queue, real or "float")
        buffers = [memory.handle, self._want.on_device(queue)]
        if real and self._allowance:
            block = 1 if len(self._allowance.array) == memory.items else BLOCK
            bounds = self._allowance.on_device(queue), np.array([block], np.uint64).view(np.uint8)
            return not checks.find(checks.outside, memory.items, [*buffers, *bounds])
        return not checks.find(checks.different, memory.nbytes // 4, buffers)


class BitForBit(Expectation):
    """Also the sign of zero, the payload of a NaN, and padding."""

    def _describe(self, got: Array) -> str:
        word = got.dtype if not got.dtype.names else np.dtype(np.uint8)
        pairs = pieces(bits(got.view(word)), bits(self._want.array.view(word)))
        differing = sum(np.count_nonzero(a != b) for a, b in pairs)
        return (
            f"{differing} of {got.nbytes // word.itemsize} values differ in their bits"
            + poison_left(self._memory, got, self._want.array)
        )


def describe_violation(
    got: Array, want: Array, allowance: Array | None, is_private: bool
) -> str | None:
    for index, (values, wanted) in enumerate(zip(fields(got), fields(want), strict=True)):
        allowed = wanted if allowance is None else fields(allowance)[index]
        count, passed, example = 0, 0, ""
        for block, bound, (piece, right) in pieces_in_blocks(allowed, values, wanted):
            bound = bound.repeat(block)[: len(piece)] if block > 1 else bound
            mask = outside(piece, right, 0 if allowance is None else bound)
            if not count and mask.any():
                first = np.unravel_index(mask.argmax(), mask.shape)
                example = f"; [{passed + first[0]}] is {piece[first]!s}, not {right[first]!s}"
            count += int(np.count_nonzero(mask))
            passed += len(piece)
        if count:
            return f"{count} of {values.size} values differ{'' if is_private else example}"
    return None


class DeviceChecks:
    """Kernels that compare large buffers where they lie."""

    def __init__(self, queue: Queue, real: str) -> None:
        source = files(__package__).joinpath("checks.cl").read_text()
        program = queue.build(source, f"-DT={real} -DIS_{real.upper()}")
        different, outside = program.kernel("find_different"), program.kernel("find_outside")
        assert different and outside
        self.different, self.outside = different, outside
        self._flag = queue.buffer(4)

    def find(self, kernel: BuiltKernel, count: int, others: Sequence[KernelArgument]) -> bool:
        found = np.zeros(4, np.uint8)
        self._flag.fill(found)
        length = np.array([count], np.uint64).view(np.uint8)
        arguments: list[KernelArgument] = [self._flag, length, *others]
        for index, argument in enumerate(arguments):
            kernel.set_argument(index, argument)
        kernel.launch((-(-count // _GROUP) * _GROUP,))  # leaves the driver a good work-group size
        self._flag.read(found)
        return bool(found.any())


device_checks = cache(DeviceChecks)
