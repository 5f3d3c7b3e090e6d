"""Recognise a loop that counts towards a fixed bound."""

from collections.abc import Collection
from typing import NamedTuple

from tunesmith.rewrites.effects import assigned, is_fixed, leaves
from tunesmith.rewrites.tree import Node

_RISING = {"<": True, "<=": True, ">": False, ">=": False}


class Count(NamedTuple):
    counter: Node
    step: int
    start: Node | None  # None where the loop's head does not set the counter


def start_of(loop: Node) -> tuple[Node, Node] | None:
    """The variable that a `for` loop's first clause sets, and its value."""
    first = loop[0]
    is_plain = first.kind in ("assign", "declare") and first.label == "="
    return (first[0], first[-1]) if is_plain and first[0].kind == "variable" else None


def literal(node: Node | None) -> int | None:
    while node and node.kind in ("cast", "brackets") and node.type.size >= 4:
        node = node[0]
    return int(node.label) if node and node.kind == "number" else None


def count_of(loop: Node, exposed: Collection[str]) -> Count | None:
    """Of `for (...; i < bound; i += step)`, where the body changes neither and never jumps out."""
    if loop.kind != "for" or loop[2].kind != "assign":
        return None
    _, test, advance, body = loop.children
    counter = advance[0]
    size = 1 if advance.label in ("++", "--") else literal(advance[1])
    sign = {"++": 1, "+=": 1, "--": -1, "-=": -1}.get(advance.label)
    if not size or not sign or counter.type.name not in ("int", "uint", "long", "ulong"):
        return None
    comparison = test[0] if test.label == "&&" else test
    if (
        comparison.kind != "binary"
        or _RISING.get(comparison.label) != (sign * size > 0)
        or not (comparison[0].kind == counter.kind == "variable")
        or comparison[0].label != counter.label
        or counter.label in comparison[1].variables
        or not is_fixed(test, {*assigned(body), *exposed})
        or leaves(body)
    ):
        return None
    start = start_of(loop)
    return Count(
        counter, sign * size, start[1] if start and start[0].label == counter.label else None
    )
