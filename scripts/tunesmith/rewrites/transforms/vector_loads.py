"""Load neighbouring elements as one vector.

Precondition: all of them are loaded anyway, the first one's index is provably a multiple of their
number, and the buffer starts at a multiple of the vector's size.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tunesmith.rewrites.analyses.overlap import Index
from tunesmith.rewrites.building import Names, declare
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.tree import Element, Member, Node, Variable, Verbatim
from tunesmith.rewrites.value_types import Type
from tunesmith.specs import rewriting as rw

_WIDEST_BYTES = 16  # what a GPU loads with one instruction
_MOST_LANES = 4


class VectorLoads(Rewrite):
    parameters = (rw.VECTORS,)
    needs = (rw.PREFETCH,)
    phrase = "vector loads"

    def applies_to(self, original: Original) -> bool:
        indexed = filter(original.buffers.buffer_of, original.kernel.body.find(Element))
        return any(map(_is_global_scalar, indexed))

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        return draft  # `LoadHoisting` has read it, and calls `as_vectors` for each run


class Load(NamedTuple):
    name: Variable
    source: Node
    place: Index | None  # in a buffer that is only indexed


def as_vectors(
    loads: Sequence[Load], names: Names, aligned: dict[str, int]
) -> tuple[list[Node], dict[Node, Node]]:
    """The vectors' declarations, and the lane that serves each load. Adds to `aligned`."""
    by_place = {
        (str(load.source.pointer), load.place): load
        for load in loads
        if load.place and isinstance(load.source, Element) and _is_global_scalar(load.source)
    }
    declarations: list[Node] = []
    lanes_of: dict[Node, Node] = {}
    for (buffer, place), load in by_place.items():
        scalar = load.name.type
        count = min(_WIDEST_BYTES // scalar.size, _MOST_LANES)
        neighbours = [by_place.get((buffer, place.plus(lane))) for lane in range(count)]
        if place.is_multiple_of(count) and all(neighbours):
            type = Type(scalar.form, f"{scalar.name}{count}", scalar.size * count, is_vector=True)
            vector = names.variable(f"{buffer}_vector", type)
            pointer = f"*(const __global {type.name} *)&"
            declarations.append(declare(vector, Verbatim((pointer, load.source), type=type)))
            aligned[buffer] = type.size
            for lane, each in enumerate(filter(None, neighbours)):
                lanes_of[each.name] = Member(vector, f"s{lane}", type=scalar)
    return declarations, lanes_of


def _is_global_scalar(element: Element) -> bool:
    return element.space == "global" and not element.type.is_vector
