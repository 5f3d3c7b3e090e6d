"""Find the integers that, as constants, could change how a float is rounded.

A compiler works out a float that constants decide, and it rounds otherwise than the device's
division, square root or fused multiply-add.
"""

from collections.abc import Iterator
from functools import lru_cache

from tunesmith.rewrites.analyses.effects import assigned, sources
from tunesmith.rewrites.tree import (
    Access,
    Assign,
    Binary,
    Block,
    Call,
    Cast,
    Choice,
    For,
    Node,
    Number,
    Verbatim,
    bare,
)


@lru_cache(maxsize=256)
def foldable(body: Block) -> frozenset[str]:
    """Variables, and queries such as `get_global_size`."""
    found: set[str] = set()
    loops = [(loop.test, assigned(loop)) for loop in body.find(For) if loop.test]
    operands = {str(each): each for node in body.nodes for each in _deciding(node)}
    for operand in operands.values():
        if isinstance(operand, Number) or _varies(operand):
            continue
        inputs = sources(body, operand)
        if not any(map(_varies, inputs)):
            names = set().union(*(each.variables for each in inputs))
            # A loop with a known number of trips is unrolled, and what it counts is then known.
            for test, changed in loops:
                inputs += sources(body, test) if changed & names else []
            for value in inputs:
                found |= value.variables | {call.name for call in value.find(Call)}
    return frozenset(found)


def _deciding(node: Node) -> Iterator[Node]:
    """Its integer operands that become floats, or that stand between a product and a sum."""
    is_real = node.type.form == "real"
    if isinstance(node, Call) and (helper := node.helper):
        inside = foldable(helper.body)
        harmless = [each.variable.name not in inside for each in helper.parameters]
        for position, argument in enumerate(node.arguments):
            if argument.type.form == "integer" and harmless[position : position + 1] != [True]:
                yield argument
    elif is_real and isinstance(node, Choice):
        products = (bare(each) for each in (node.then, node.otherwise))
        if any(isinstance(each, Binary) and each.operator == "*" for each in products):
            yield node.test
    elif is_real and (isinstance(node, Cast | Assign | Verbatim) or _is_math(node)):
        yield from (each for each in node.children if each.type.form == "integer")


def _is_math(node: Node) -> bool:
    return isinstance(node, Call) and node.kind == "math"


def _varies(value: Node) -> bool:
    return value.has(Access) or any(call.name.endswith("_id") for call in value.find(Call))
