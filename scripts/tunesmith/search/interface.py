"""What the engine asks of a search."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from tunesmith.specs.space import Configuration

Strategy = Literal["auto", "random", "exhaustive"]
Hints = Sequence[Mapping[Configuration, float | None]]


class Search(Protocol):
    def propose(self, count: int) -> list[Configuration]:
        """Up to `count` valid configurations not proposed or observed before; none at the end."""

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        """Takes any result, proposed or not, in any order. None stands for a failure."""
