"""Find a vector that is used although some of its lanes are never set.

Image kernels often store a pixel whose fourth lane is such. It then holds whatever the compiler
left in a register, which no rewrite can promise to keep.
"""

from collections.abc import Collection

from tunesmith.rewrites.analyses.effects import address_taken
from tunesmith.rewrites.analyses.folding import lanes_of
from tunesmith.rewrites.tree import Assign, Call, Declare, Member, Node, Reduce, Subscript, Variable


def partly_unset(body: Node, grey_images: Collection[str] = ()) -> str | None:
    """Of a pixel that is written to one of `grey_images`, only the first lane is used."""
    empty = (each.variable for each in body.find(Declare) if not each.value)
    unset = {each.name: set(each.type.lanes) for each in empty if each.type.is_vector}
    used: dict[str, set[int]] = {name: set() for name in unset}
    for node in body.nodes if unset else ():
        may_set = isinstance(node, Assign | Subscript) and not isinstance(node, Reduce)
        is_write = isinstance(node, Call) and node.name.startswith("write_image")
        is_grey = is_write and str(node.children[0]) in grey_images
        for position, operand in enumerate(() if isinstance(node, Member) else node.children):
            vector = operand.whole if isinstance(operand, Member) else operand
            if isinstance(vector, Variable) and vector.name in unset:
                lanes = {*(lanes_of(operand) if isinstance(operand, Member) else vector.type.lanes)}
                if is_grey and position == 2 and operand is vector:
                    used[vector.name].add(0)
                elif position == 0 and may_set:
                    unset[vector.name] -= lanes
                elif position or not isinstance(node, Declare):
                    used[vector.name] |= lanes
    found = {name for name in unset if unset[name] & used[name]}
    return min(found - address_taken(body), default=None)
