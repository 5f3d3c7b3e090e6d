"""Find in which dimensions each value can differ between the items of one work-item."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from tunesmith.rewrites.effects import (
    assigned,
    exposed,
    has_effects,
    is_pure,
    leaves,
    reads_memory,
    sources,
)
from tunesmith.rewrites.tree import LOOPS, Node

Axes = frozenset[int]


class Uniformity:
    """Items go through a branch or a loop together if its head is the same for all of them.

    They also go through a `guard` together, after testing that they agree on it.
    """

    def __init__(self, body: Node, counters: Mapping[int, Node]) -> None:
        self._all = frozenset(counters)
        self.axes: defaultdict[str, Axes] = defaultdict(frozenset)
        self.axes |= {counter.label: frozenset({axis}) for axis, counter in counters.items()}
        self.axes |= dict.fromkeys(exposed(body), self._all)
        self.guards = set(_guards(body, body))
        while True:
            before = dict(self.axes)
            for statement in self.units(body):
                axes = self.of(statement)
                for name in assigned(statement):
                    self.axes[name] |= axes
            if self.axes == before:
                break

    def of(self, node: Node) -> Axes:
        """Each item has its own effects, even where they look the same."""
        if has_effects(node):
            return self._all
        return frozenset().union(*(self.axes[name] for name in node.variables))

    def is_shared(self, node: Node) -> bool:
        """Whether the items go through this compound statement together."""
        if node.kind == "block" or node in self.guards:
            return True
        if node.kind not in ("if", *LOOPS):
            return False
        if any(self.of(each) for each in node.children if each.kind != "block"):
            return False
        bodies = [each for each in node.children if each.kind == "block"]
        return node.kind == "if" or not any(map(self.parts_ways, bodies))

    def parts_ways(self, node: Node) -> bool:
        """Whether some items may jump out of it and others not."""
        return any(leaves(each) and self.of(each) for each in self.units(node))

    def units(self, node: Node) -> Iterator[Node]:
        """The statements that are repeated whole, and the heads of the shared ones."""
        if not self.is_shared(node):
            yield node
            return
        for child in node.children:
            yield from self.units(child)


def _guards(node: Node, body: Node) -> Iterator[Node]:
    """The branches before which nothing has been stored, so that the items can still start anew.

    Items mostly agree on a test of their place, and seldom on one of their data.
    """
    for statement in node.children:
        if statement.kind == "block":
            yield from _guards(statement, body)
        elif statement.kind == "if" and is_pure(statement[0]):
            has_work = statement.has(*LOOPS) or any(map(reads_memory, statement.children[1:]))
            tests_data = any(map(reads_memory, sources(body, statement[0])))
            if leaves(statement) or (has_work and not tests_data):
                yield statement
                for branch in statement.children[1:]:
                    yield from _guards(branch, body)
        if has_effects(statement) and not _always_returns(statement):
            return


def _always_returns(statement: Node) -> bool:
    """Of `if (...) { ...; return; }`: what it stores is never followed by anything."""
    if statement.kind != "if" or len(statement.children) > 2 or not is_pure(statement[0]):
        return False
    return any((each.kind, each.label) == ("jump", "return") for each in statement[1].children)
