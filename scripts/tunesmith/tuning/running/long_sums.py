"""Find a dropped tail of a long sum, which is smaller than any tolerance for rounding.

One input is made faint everywhere, and then given back its last value. An output that follows that
value under the baseline must not stay exactly as it was under another configuration.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tunesmith.tuning.running.arguments import Arguments
from tunesmith.tuning.running.arrays import Array, bits
from tunesmith.tuning.running.memory import Contents, GuardedBuffer

_LONG = 256  # inputs for each output; `half` hides a term of far shorter sums
_FAINT = {2: 2.0**-20, 4: 2.0**-40, 8: 2.0**-60}  # by the bytes of a real
_CLEAR_RESPONSE = 0.1
_SAMPLE = 1 << 16


@dataclass(frozen=True)
class LastTerm:
    name: str
    buffer: GuardedBuffer
    value: Array  # of one item

    def results(self, run: Callable[[], Array]) -> list[Array]:
        """Without the term and with it. `run` leaves the inputs as it finds them."""
        buffer = self.buffer
        buffer.write(buffer.uniform(self.value * _FAINT[buffer.dtype.itemsize]))
        try:
            without = run()
            buffer.handle.write(self.value.view(np.uint8), buffer.nbytes - self.value.nbytes)
            return [without, run()]
        finally:
            buffer.restore()


@dataclass(frozen=True)
class Witness:
    """An output value that the last term decides."""

    term: LastTerm
    output: str
    index: int

    def violation(self, run: Callable[[], Array]) -> str | None:
        without, with_it = (bits(each)[self.index] for each in self.term.results(run))
        if without != with_it:
            return None
        return f"[{self.index}] does not depend on the last value of `{self.term.name}`"


def witnesses(
    arguments: Arguments, results: Sequence[str], run_baseline: Callable[[str], Array]
) -> Iterator[Witness]:
    """`run_baseline` returns the output that it is asked for."""
    for output in results:
        if arguments.memory[output].dtype.kind != "f":
            continue
        for term in _last_terms(arguments, results, arguments.memory[output].items):
            without, with_it = term.results(partial(run_baseline, output))
            with np.errstate(all="ignore"):
                response = np.abs(with_it - without)
                is_clear = response > _CLEAR_RESPONSE * np.abs(with_it)
            response[~(is_clear & np.isfinite(response))] = 0
            if response.any():
                yield Witness(term, output, int(response.argmax()))


def _last_terms(arguments: Arguments, results: Sequence[str], outputs: int) -> Iterator[LastTerm]:
    for name, memory in arguments.memory.items():
        if name in results or memory.dtype.kind != "f" or not isinstance(memory, GuardedBuffer):
            continue
        if memory.items < _LONG * (1 if memory.dtype.itemsize == 2 else outputs):
            continue
        assert isinstance(memory.start, Contents)
        sample = memory.start.array[-_SAMPLE:]
        magnitudes = np.abs(sample)
        if magnitudes.min() < 0.01 * magnitudes.max():  # else faint values are no valid input
            is_random = arguments.shared[name].argument.fill == "random"
            yield LastTerm(
                name, memory, sample.take([int(magnitudes.argmax()) if is_random else -1])
            )
