"""What a baseline wrote, which says how much a comparison with it can prove."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from tunesmith.tuning.running.arrays import Array, bits, field_pieces
from tunesmith.tuning.running.checker import Checker
from tunesmith.tuning.running.memory import Contents


@dataclass
class Written:
    values: int = 0
    finite: int = 0
    infinite: int = 0
    varies: bool = False
    has_reals: bool = False
    uses_last_bit: bool = False  # else nothing was rounded, and any order of summing gives the same

    @classmethod
    def by(cls, checker: Checker) -> Self:
        """Counted only until it is telling."""
        written = cls()
        for values in _written_values(checker):
            finite = values[np.isfinite(values)]
            written.values += values.size
            written.finite += finite.size
            written.infinite += int(np.count_nonzero(np.isinf(values)))
            written.varies = written.varies or bool((finite != finite[:1]).any())
            if values.dtype.kind == "f":
                written.has_reals = True
                written.uses_last_bit = written.uses_last_bit or bool((bits(finite) & 1).any())
            if written.is_telling:
                break
        return written

    @property
    def is_telling(self) -> bool:
        could_round = self.uses_last_bit or not self.has_reals
        return self.varies and could_round and 2 * self.finite > self.values

    @property
    def lack(self) -> str:
        """Where nothing is finite."""
        if not self.values:
            return "changes none of its arguments"
        return "overflows everywhere" if self.infinite else "gives only NaN"


def _written_values(checker: Checker) -> Iterator[Array]:
    for name in checker.results:
        after, start = checker.outputs[name].array, checker.arguments.memory[name].start
        if name in checker.overwritten or not isinstance(start, Contents):
            yield from (values for [values] in field_pieces(after))
        else:
            for values, before in field_pieces(after, start.array):
                yield values[bits(values) != bits(before)]
