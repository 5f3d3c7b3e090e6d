"""Which arguments a kernel compares its global ids with."""

from collections.abc import Iterator
from functools import lru_cache

from tunesmith.rewrites.analyses.effects import assignments, targets
from tunesmith.rewrites.analyses.overlap import sites_in
from tunesmith.rewrites.analyses.polynomials import Polynomials
from tunesmith.rewrites.built_ins import BARRIERS, habit_of
from tunesmith.rewrites.tree import (
    Access,
    Binary,
    Block,
    Brackets,
    Call,
    Cast,
    Node,
    Reduce,
    Variable,
    literal,
)

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def without_conversions(node: Node) -> Node:
    while isinstance(node, Brackets | Cast) and node.type.bits >= 32:
        node = node.children[0]
    return node


def axis_of_id(node: Node, body: Block) -> int | None:
    """Of a global id, or of a variable that holds one, even if it steps across the whole grid."""
    match without_conversions(node):
        case Call("get_global_id", (axis,)):
            return literal(axis)
        case Variable(name):
            changes = (each for each in assignments(body).get(name, ()) if not _strides(each))
            values = [(each, each.value) for each in changes if each.value]
            axes = {
                axis_of_id(value, body)
                if isinstance(without_conversions(value), Call) and not isinstance(each, Reduce)
                else None
                for each, value in values
            }
            return axes.pop() if len(axes) == 1 else None
    return None


def bounds_of_ids(test: Node, body: Block) -> Iterator[tuple[int, str, str]]:
    """For `id < name` or `id >= name`, either way round: the axis, the operator and `name`."""
    if isinstance(test, Binary) and test.operator in _MIRRORED:
        sides = (
            (test.left, test.operator, test.right),
            (test.right, _MIRRORED[test.operator], test.left),
        )
        for id, operator, limit in sides:
            bound, axis = without_conversions(limit), axis_of_id(id, body)
            is_steady = isinstance(bound, Variable) and bound.name not in assignments(body)
            if operator in ("<", ">=") and axis is not None and is_steady:
                yield axis, operator, str(bound)


def guards_of_stores(body: Block) -> dict[int, str]:
    """By axis, a variable such that no item from that id on changes global memory or an image."""
    found = [
        {
            (axis, name)
            for test in site.facts
            for axis, how, name in bounds_of_ids(test, body)
            if how == "<"
        }
        for site in sites_in(body, Polynomials(body))
        if site.node in global_effects(body)
    ]
    return dict(sorted(set.intersection(*found))) if found else {}


@lru_cache(maxsize=4)
def global_effects(body: Block) -> set[Node]:
    """The stores and the calls whose effect may be seen outside the work-group."""
    stores = (each for each in targets(body) if isinstance(each, Access))
    calls = (each for each in body.find(Call) if each.kind == "effect")
    return {each for each in stores if each.space not in ("local", "private")} | {
        each for each in calls if habit_of(each.name) != BARRIERS
    }


def _strides(change: Node) -> bool:
    match change:
        case Reduce(_, "+=", step):
            return str(without_conversions(step)).startswith("get_global_size(")
    return False
