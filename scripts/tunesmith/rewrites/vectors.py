"""Load neighbouring elements as one vector.

Precondition: all of them are loaded anyway, the first one's index is provably a multiple of their
number, and the buffer starts at a multiple of the vector's size.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tunesmith.rewrites.indices import Index
from tunesmith.rewrites.tree import Names, Node, Type, declare, variable

_WIDEST_BYTES = 16  # what a GPU loads with one instruction
_MOST_LANES = 4


class Load(NamedTuple):
    name: Node
    access: Node
    buffer: str | None
    place: Index | None


def as_vectors(
    loads: Sequence[Load], names: Names, aligned: dict[str, int]
) -> tuple[list[Node], dict[Node, Node]]:
    """The vectors' declarations, and the lane that serves each load. Adds to `aligned`."""
    declarations = []
    by_place = {(load.buffer, load.place): load for load in loads}
    lanes_of: dict[Node, Node] = {}
    for load in loads:
        scalar, place = load.name.type, load.place
        count = min(_WIDEST_BYTES // scalar.size, _MOST_LANES)
        if not (load.buffer and place and place.is_multiple_of(count or 1)) or scalar.is_vector:
            continue
        places = (replace(place, constant=place.constant + lane) for lane in range(count))
        neighbours = [by_place.get((load.buffer, each)) for each in places]
        if all(neighbours):
            type = Type(scalar.form, f"{scalar.name}{count}", scalar.size * count, is_vector=True)
            vector = variable(names.fresh(f"{load.buffer}_vector"), type)
            pointer = f"*(const __global {type.name} *)&"
            declarations.append(declare(vector, Node("other", [pointer, load.access], type=type)))
            aligned[load.buffer] = type.size
            for lane, each in enumerate(filter(None, neighbours)):
                lanes_of[each.name] = Node("member", [vector, f".s{lane}"], type=scalar)
    return declarations, lanes_of
