"""Choose the files whose definitions a kernel borrows, as a host program would by joining them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from pathlib import Path

from tunesmith.extract.parsing.requests import Answer
from tunesmith.extract.sources.inventory import kind_of
from tunesmith.syntax.includes import Document
from tunesmith.syntax.lexing import DEFINE_LINE, WORD


class Siblings:
    """Documents are known by their index."""

    def __init__(self, documents: Sequence[Document], answers: Sequence[Answer]) -> None:
        self._documents, self._answers = documents, answers
        self._provides = [answer.provides | answer.values for answer in answers]
        self._providers: dict[str, list[int]] = defaultdict(list)
        for index, names in enumerate(self._provides):
            for name in names:
                self._providers[name].append(index)

    def nearest(self, name: str, borrower: int) -> list[int]:
        """The closest providers: one if they all agree, several if to choose is to guess."""
        others = [i for i in self._providers.get(name, ()) if self._may_lend(i, name, borrower)]
        closeness = {index: self._closeness(index, borrower) for index in others}
        most = max(closeness.values(), default=None)
        closest = [index for index in others if closeness[index] == most]
        if len({self._provides[index][name] for index in closest}) == 1:
            return [min(closest, key=lambda index: len(self._provides[index]))]
        return closest

    def defining(self, name: str, own: str) -> list[str]:
        """The files other than `own` that define a macro, even if it may not be borrowed."""
        return [origin for origin in self._macros.get(name, ()) if origin != own]

    @cached_property
    def _macros(self) -> dict[str, list[str]]:
        origins = defaultdict(list)
        for document in self._documents:
            for name, _ in DEFINE_LINE.findall(document.text):
                origins[name].append(document.origin)
        return origins

    def extended(self, borrowed: Sequence[int], missing: Iterable[str], borrower: int) -> list[int]:
        """`borrowed` and the providers of `missing`, each after those that it uses."""
        chosen = list(borrowed)
        for name in missing:
            providers = self.nearest(name, borrower)
            if len(providers) == 1 and not any(name in self._provides[index] for index in chosen):
                chosen.insert(0, providers[0])
        uses = {}
        for index in chosen:
            words = {*WORD.findall(self._documents[index].text)} - self._provides[index].keys()
            uses[index] = [other for other in chosen if not words.isdisjoint(self._provides[other])]
        with suppress(CycleError):
            chosen = list(TopologicalSorter(uses).static_order())
        return chosen

    def _may_lend(self, index: int, name: str, borrower: int) -> bool:
        """A value such as a tile's size would be a guess, unless it is from a shared header."""
        ours, theirs = (Path(self._documents[each].origin) for each in (borrower, index))
        is_shared = kind_of(theirs) in ("opencl", "header") and ours.is_relative_to(theirs.parent)
        is_value = name not in self._answers[index].provides
        is_free = is_shared if is_value else name not in self._answers[index].own_macros
        return index != borrower and (is_free or ours == theirs)

    def _closeness(self, index: int, borrower: int) -> tuple[int, int, int]:
        ours, theirs = self._documents[borrower], self._documents[index]
        parts = [ours.origin.split("/"), theirs.origin.split("/")]
        shared = len([*takewhile(lambda pair: pair[0] == pair[1], zip(*parts, strict=False))])
        if ours.origin != theirs.origin:
            return shared, -len(parts[1]), 0
        # Within one file, the last definition above is the one that its author meant.
        return shared, index < borrower, -abs(borrower - index)
