"""Move a size to the nearest one that a set of conditions allows."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tunesmith.expressions import Call, Expression, Node
from tunesmith.expressions.evaluation import evaluate
from tunesmith.tuning.verification.launching import Parameters
from tunesmith.tuning.verification.rules import Size

_SPAN = 300  # values that are tried above each number in the conditions


class AllowedSizes:
    """Those at which all of `configurations` meet all of `conditions`.

    A search begins at the first of `starts` that is allowed, and tries multiples of `steps`.
    """

    def __init__(
        self,
        configurations: Sequence[Parameters],
        conditions: Iterable[Expression],
        steps: Collection[int],
        starts: Sequence[Size],
    ) -> None:
        names = starts[0].keys()
        relevant = [each for each in conditions if each.names & names]
        clauses = dict.fromkeys(clause for each in relevant for clause in _clauses(each.tree))
        self._clauses = {clause: names & _leaves(clause) for clause in clauses}
        self._configurations, self._steps = configurations, steps
        numbers = re.findall(r"\b\d{1,7}\b", " ".join(map(str, relevant)))
        near = (bound + n for bound in {0, *map(int, numbers)} for n in range(-1, _SPAN))
        self._extents = np.unique(np.array([*near, *steps], np.int64))
        self._found: dict[object, int] = {}
        # The first may break a rule in several places, and then no single move mends it.
        equal = [dict.fromkeys(names, step) for step in sorted(steps, reverse=True)]
        self._start = next((size for size in (*starts, *equal) if size in self), starts[0])

    def __contains__(self, size: Size) -> bool:
        return bool(self._meets(self._clauses, size))

    def is_tied(self, name: str) -> bool:
        """Whether a condition relates it to another size."""
        return any(name in names and len(names) > 1 for names in self._clauses.values())

    def nearest(self, aim: Size) -> Size:
        """It moves one size at a time or, where they must stay equal, several together."""
        if aim in self:
            return aim
        size = dict(self._start)
        for name in [*size] * 2:
            for names in ((name,), tuple(other for other in size if size[other] == size[name])):
                before = size[name]
                size |= dict.fromkeys(names, self._nearest_extent(size, names, aim[name]))
                if size[name] != before or not self.is_tied(name):
                    break
        return size

    def _nearest_extent(self, size: Size, names: tuple[str, ...], aim: int) -> int:
        """The least allowed value from `aim` on, or else the greatest."""
        clauses = {clause: own for clause, own in self._clauses.items() if own & {*names}}
        others = {name: size[name] for own in clauses.values() for name in own - {*names}}
        key = names, aim, *others.items()
        if key not in self._found:
            rounded = [-(-aim // step) * step for step in self._steps]
            extents = np.concatenate([self._extents, rounded, [size[names[0]]]])
            valid = extents[self._meets(clauses, others | dict.fromkeys(names, extents))]
            if len(valid) and aim < valid.min() and valid.min() + 1 in valid:
                aim += int(valid.min()) - 1  # or all small aims would meet at a lower bound
            above = valid[valid >= aim]
            least = above.min() if len(above) else valid.max() if len(valid) else size[names[0]]
            self._found[key] = int(least)
        return self._found[key]

    def _meets(self, clauses: Iterable[Node], size: Mapping[str, Any]) -> Any:
        valid: Any = True
        for parameters in self._configurations:
            for clause in clauses:
                value, is_defined = evaluate(clause, {**parameters, **size})
                valid &= (value != 0) & is_defined
        return valid


def _clauses(node: Node) -> Iterator[Node]:
    """The parts that `and` joins. Most name one size, and then its search is done only once."""
    if isinstance(node, Call) and node.operator == "and":
        for operand in node.operands:
            yield from _clauses(operand)
    else:
        yield node


def _leaves(node: Node) -> set[Node]:
    return set[Node]().union(*map(_leaves, node.operands)) if isinstance(node, Call) else {node}
