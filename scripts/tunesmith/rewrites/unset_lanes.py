"""Find a vector that is used although some of its lanes are never set.

Image kernels often store a pixel whose fourth lane is such. It then holds whatever the compiler
left in a register, which no rewrite can promise to keep.
"""

import re

from tunesmith.rewrites.effects import exposed
from tunesmith.rewrites.tree import Node


def partly_unset(body: Node) -> str | None:
    unset = {
        node[0].label: set(node[0].type.lanes)
        for node in body.nodes
        if node.kind == "declare" and not node.label and node[0].type.is_vector
    }
    used: dict[str, set[int]] = {name: set() for name in unset}
    for node in body.nodes if unset else ():
        for position, operand in enumerate(node.children if node.kind != "member" else ()):
            vector = operand[0] if operand.kind == "member" else operand
            if vector.kind == "variable" and vector.label in unset:
                if (
                    position == 0
                    and node.kind in ("assign", "element")
                    and node.label in ("=", "[]")
                ):
                    unset[vector.label] -= _lanes_of(operand)
                elif position or node.kind != "declare":
                    used[vector.label] |= _lanes_of(operand)
    return min({name for name in unset if unset[name] & used[name]} - exposed(body), default=None)


def _lanes_of(place: Node) -> set[int]:
    if place.kind != "member":
        return set(place.type.lanes)
    name, lanes = place.label[1:].lower(), place[0].type.lanes
    if re.fullmatch(r"s[0-9a-f]+", name):
        return {int(digit, 16) for digit in name[1:]}
    half = (len(lanes) + 1) // 2
    named = {"lo": lanes[:half], "hi": lanes[half:], "even": lanes[::2], "odd": lanes[1::2]}
    return set(named.get(name) or ("xyzwrgba".find(letter) % 4 for letter in name))
