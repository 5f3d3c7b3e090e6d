"""The interface of a search, and the choice among them."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from tunesmith.specs.space import Configuration, Space

Strategy = Literal["auto", "random", "exhaustive"]
Hints = Sequence[Mapping[Configuration, float | None]]


class Search(Protocol):
    def propose(self, count: int) -> list[Configuration]:
        """Up to `count` valid configurations not proposed or observed before; none at the end."""

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        """Takes any result, proposed or not, in any order. None stands for a failure."""


def create_search(strategy: Strategy, space: Space, seed: int, hints: Hints = ()) -> Search:
    """Each hint holds the times of a related data set. Only `auto` uses them."""
    from tunesmith.search.blind import ExhaustiveSearch, RandomSearch

    if strategy == "exhaustive":
        return ExhaustiveSearch(space)
    return RandomSearch(space, seed)
