"""Find in which dimensions each value can differ between the items of one work-item."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from tunesmith.rewrites.analyses.effects import (
    address_taken,
    assigned,
    has_effects,
    has_escaping_jump,
    is_pure,
    reads_memory,
    sources,
)
from tunesmith.rewrites.tree import LOOPS, Assign, Block, Evaluate, If, Jump, Node, Variable

Axes = frozenset[int]


class Uniformity:
    """Items go through a branch or a loop together if its head is the same for all of them.

    They also go through a `guard` together, after testing that they agree on it.
    """

    def __init__(self, body: Block, counters: Mapping[int, Variable]) -> None:
        self._all = frozenset(counters)
        self.axes: defaultdict[str, Axes] = defaultdict(frozenset)
        self.axes |= {counter.name: frozenset({axis}) for axis, counter in counters.items()}
        self.axes |= dict.fromkeys(address_taken(body), self._all)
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
        if isinstance(node, Block) or node in self.guards:
            return True
        if not isinstance(node, (If, *LOOPS)):
            return False
        if any(self.of(each) for each in node.children if not isinstance(each, Block)):
            return False
        return isinstance(node, If) or not self.diverges(node.body)

    def diverges(self, node: Node) -> bool:
        """Whether some items may jump out of it and others not."""
        return any(has_escaping_jump(each) and self.of(each) for each in self.units(node))

    def units(self, node: Node) -> Iterator[Node]:
        """The statements that are repeated whole, and the heads of the shared ones."""
        if not self.is_shared(node):
            yield node
            return
        for child in node.children:
            yield from self.units(child)


def _guards(scope: Block, body: Block) -> Iterator[Node]:
    """The branches before which nothing has been stored, so that the items can still start anew.

    Items mostly agree on a test of their place, and seldom on one of their data.
    """
    for statement in scope.statements:
        if isinstance(statement, Block):
            yield from _guards(statement, body)
        elif isinstance(statement, If) and is_pure(statement.test):
            has_work = statement.has(*LOOPS) or any(map(_loads, statement.branches))
            tests_data = any(map(reads_memory, sources(body, statement.test)))
            if has_escaping_jump(statement) or (has_work and not tests_data):
                yield statement
                for branch in statement.branches:
                    yield from _guards(branch, body)
        if has_effects(statement) and not _always_returns(statement):
            return


def _loads(branch: Block) -> bool:
    """One store, as a helper that writes a pixel makes, is no work that items could share."""
    match branch.statements:
        case [Evaluate(Assign(_, "=", value))]:
            return reads_memory(value)
    return reads_memory(branch)


def _always_returns(statement: Node) -> bool:
    """Of `if (...) { ...; return; }`: what it stores is never followed by anything."""
    if not isinstance(statement, If) or statement.otherwise or not is_pure(statement.test):
        return False
    return any(isinstance(s, Jump) and s.word == "return" for s in statement.then.statements)
