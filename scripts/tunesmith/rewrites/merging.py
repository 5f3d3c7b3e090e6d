"""Do a work-item's items in step, with their loops merged, so that they share loads and sums.

Each statement is repeated only in the dimensions in which it differs, and a loop whose head is the
same for all items is written once. Each item keeps the order of its own statements, so this is one
of the orders in which a device may run independent work-items.

Precondition: that of `grid`, and the items never return at different places after a store. Items
that disagree on a guard such as `if (i < n)` start anew, one by one, before anything is stored.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import product

from tunesmith.rewrites.grid import Items, Shape
from tunesmith.rewrites.tree import (
    BOOL,
    Names,
    Node,
    binary,
    block,
    declare,
    jump,
    number,
    variable,
    when,
)
from tunesmith.rewrites.uniformity import Axes, Uniformity

_Item = dict[int, int]  # its place in each dimension


class Merger:
    def __init__(self, items: Items, shape: Shape, names: Names) -> None:
        self._items, self._shape, self._names = items, shape, names
        self._uniformity = Uniformity(items.body, items.counters)
        self._types = {n.label: n.type for n in items.body.nodes if n.kind == "variable"}
        self._copies: dict[tuple[str, str], Node] = {}
        self.fallback: str | None = None  # the label at which items that disagree start anew

    @property
    def is_possible(self) -> bool:
        return not self._uniformity.parts_ways(self._items.body)

    def merged(self) -> Node:
        return self._block(self._items.body)

    def _block(self, node: Node) -> Node:
        return block(new for old in node.children for new in self._statements(old))

    def _statements(self, node: Node) -> Iterator[Node]:
        uniformity = self._uniformity
        if not uniformity.is_shared(node):
            yield from (self._for_item(node, item) for item in self._each(uniformity.of(node)))
            return
        if node.kind == "block":
            yield self._block(node)
            return
        children = [self._block(each) if each.kind == "block" else each for each in node.children]
        if node in uniformity.guards and (axes := uniformity.of(node[0])):
            tests = [self._for_item(node[0], item) for item in self._each(axes)]
            answers = [variable(self._names.fresh("guard"), BOOL) for _ in tests]
            yield from map(declare, answers, tests)
            self.fallback = self.fallback or self._names.fresh("one_by_one")
            differences = (binary(answers[0], "!=", other) for other in answers[1:])
            disagree = reduce(lambda left, right: binary(left, "||", right), differences)
            yield when(disagree, jump(f"goto {self.fallback}"))
            children[0] = answers[0]
        yield node.with_children(children)

    def _each(self, axes: Axes) -> Iterator[_Item]:
        slowest_first = sorted(axes, reverse=True)
        for places in product(*(range(self._shape.items[axis]) for axis in slowest_first)):
            yield dict(zip(slowest_first, places, strict=True))

    def _for_item(self, node: Node, item: _Item) -> Node:
        values = {}
        for name in sorted(node.variables):
            if axes := self._uniformity.axes[name]:
                key = name, "".join(f"{'xyz'[axis]}{item[axis]}" for axis in sorted(axes))
                if key not in self._copies:
                    self._copies[key] = variable(
                        self._names.fresh("_".join(key)), self._types[name]
                    )
                values[name] = self._copies[key]
        values |= {self._items.counters[axis].label: number(at) for axis, at in item.items()}
        return node.substituted(values)
