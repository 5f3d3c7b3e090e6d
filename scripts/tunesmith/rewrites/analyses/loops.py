"""Recognise a loop that counts towards a fixed bound."""

from collections.abc import Collection

from tunesmith.rewrites.analyses.effects import assigned, has_escaping_jump, is_fixed
from tunesmith.rewrites.tree import Binary, Bounds, For, Node


def counted(loop: Node, address_taken: Collection[str]) -> Bounds | None:
    """Its bounds, if the body changes neither its counter nor its test, and never jumps out."""
    if not (isinstance(loop, For) and loop.test and loop.bounds) or has_escaping_jump(loop.body):
        return None
    return loop.bounds if is_fixed(loop.test, {*assigned(loop.body), *address_taken}) else None


def has_second_test(loop: For) -> bool:
    """Whether it may end before its counter reaches the limit."""
    return isinstance(loop.test, Binary) and loop.test.operator == "&&"
