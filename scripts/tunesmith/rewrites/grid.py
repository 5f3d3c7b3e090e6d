"""Change which work-item does which item: several items each, swapped dimensions, a padded grid.

Precondition: work-items are independent and never ask about their work-group, the kernel itself
asks for its global id in fixed dimensions, and the grid starts at 0. A padded launch carries the
grid's true size as its offset, so the kernel needs no new argument and serves any size.
"""

import re
from dataclasses import dataclass

from tunesmith.rewrites.effects import changing
from tunesmith.rewrites.loops import literal
from tunesmith.rewrites.tree import (
    INT,
    SIZE,
    Function,
    Names,
    Node,
    binary,
    block,
    brackets,
    declare,
    jump,
    number,
    variable,
    when,
)

_QUERIES = {"get_global_id", "get_global_size", "get_global_offset"}


@dataclass(frozen=True)
class Shape:
    """Its dimensions are the launch's."""

    items: tuple[int, ...]
    strided: int = 0  # so many dimensions have their items a work-group apart; the rest, adjacent
    swap: bool = False
    pad: bool = False

    @property
    def is_plain(self) -> bool:
        return max(self.items) == 1 and not self.swap and not self.pad


def dimensions_asked(kernel: Function) -> set[int] | None:
    """Those in which the kernel asks for its id. None if its grid cannot be changed."""
    calls = [node for node in kernel.body.nodes if node.kind == "math" and node.label in _QUERIES]
    if (
        kernel.helper_words & _QUERIES
        or "get_global_linear_id" in kernel.words
        or any(literal(call[0]) is None for call in calls)
        or any(len(each.parts) > 2 for each in kernel.parameters)  # written as an array
    ):
        return None
    return {literal(call[0]) or 0 for call in calls if call.label == "get_global_id"}


class Items:
    """The kernel's body as the work of one item, whose place in its work-item is `counters`."""

    def __init__(self, kernel: Function, shape: Shape, names: Names) -> None:
        self._shape = shape
        axes = "xyz"[: len(shape.items)]
        self.counters = {
            axis: variable(names.fresh(f"item_{letter}"), INT)
            for axis, letter in enumerate(axes)
            if shape.items[axis] > 1
        }
        self._ids = [variable(names.fresh(f"id_{letter}"), SIZE) for letter in axes]
        # Samplers and constants may be declared only in the outermost scope.
        self.fixed = [each for each in kernel.body.children if each.kind == "fixed"]
        own = block(each for each in kernel.body.children if each.kind != "fixed")
        start = [declare(name, self._id(axis)) for axis, name in enumerate(self._ids)]
        for axis, name in enumerate(self._ids if shape.pad else ()):
            start.append(when(binary(name, ">=", self._size(axis)), jump("return")))
        if self.counters:
            changed = changing(own)
            given = [each for each in kernel.parameters if each[0].label in changed]
            copies = {each[0].label: names.fresh(f"own_{each[0].label}") for each in given}
            for each in given:
                copy = each.renamed(copies)
                start.append(Node("declare", [*copy.parts, " = ", each[0]], "="))
            own = own.renamed(copies)
        self.body = block([*start, *own.changed(self._answer).children]).changed(_unrestricted)

    def _answer(self, node: Node) -> Node | None:
        if node.kind != "math" or node.label not in _QUERIES:
            return None
        axis = literal(node[0]) or 0
        if not 0 <= axis < len(self._ids):
            return None
        axis = 1 - axis if self._shape.swap and axis < 2 else axis
        if node.label == "get_global_offset":
            return number(0, SIZE)
        return self._ids[axis] if node.label == "get_global_id" else brackets(self._size(axis))

    def _size(self, axis: int) -> Node:
        if self._shape.pad:
            return _query("global_offset", axis)
        return binary(_query("global_size", axis), "*", number(self._shape.items[axis]))

    def _id(self, axis: int) -> Node:
        count, own = number(self._shape.items[axis]), _query("global_id", axis)
        if self._shape.pad:
            own = binary(own, "-", _query("global_offset", axis))
        if axis not in self.counters:
            return own
        if axis >= self._shape.strided:
            return binary(binary(brackets(own), "*", count), "+", self.counters[axis])
        row = binary(binary(_query("group_id", axis), "*", count), "+", self.counters[axis])
        first = binary(brackets(row), "*", _query("local_size", axis))
        return binary(first, "+", _query("local_id", axis))


def _query(what: str, axis: int) -> Node:
    return Node("math", [f"get_{what}(", number(axis), ")"], f"get_{what}", SIZE)


def _unrestricted(node: Node) -> Node | None:
    """The copies that several items have of one pointer may lead to the same memory."""
    if node.kind != "declare":
        return None
    prefix = re.sub(r"\b(?:__)?restrict(?:__)?\b *", "", str(node.parts[0]))
    return Node("declare", [prefix, *node.parts[1:]], node.label)


def one_by_one(body: Node, items: Items, shape: Shape, names: Names) -> Node:
    """Loops that do a work-item's items in turn."""
    if any(node.label == "return" for node in body.nodes if node.kind == "jump"):
        end = names.fresh("next_item")
        onwards = jump(f"goto {end}")
        inner = body.changed(lambda n: onwards if (n.kind, n.label) == ("jump", "return") else None)
        body = block([inner, Node("label", [f"{end}:"])])
    for axis, counter in items.counters.items():
        test = binary(counter, "<", number(shape.items[axis]))
        advance = Node("assign", [counter, "++"], "++", INT)
        body = block([Node("for", [declare(counter, number(0)), test, advance, body])])
    return body
