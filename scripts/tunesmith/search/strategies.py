"""The choice among searches. NumPy is loaded only once one is made."""

from tunesmith.search.interface import Hints, Search, Strategy
from tunesmith.specs.space import Space


def create_search(strategy: Strategy, space: Space, seed: int, hints: Hints = ()) -> Search:
    """Each hint holds the times of a related data set. Only `auto` uses them."""
    from tunesmith.search.blind import ExhaustiveSearch, RandomSearch
    from tunesmith.search.guided import GuidedSearch

    if strategy == "exhaustive" or all(len(values) == 1 for values in space.values):
        return ExhaustiveSearch(space)
    return RandomSearch(space, seed) if strategy == "random" else GuidedSearch(space, seed, hints)
