"""Swap the grid's first two dimensions.

Precondition: that of `coarsening`, and the kernel asks for its id in both.
"""

from tunesmith.rewrites.building import query
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.specs import rewriting as rw


class Swapping(Rewrite):
    parameters = (rw.SWAP,)
    needs = (rw.GLOBAL_IDS,)
    phrase = "x and y swapped"

    def applies_to(self, original: Original) -> bool:
        return original.free_axes[:2] == [0, 1]

    def extents(self, original: Original, extents: list[str], term: Terms) -> list[str]:
        x, y, *z = extents
        return [f"({y} if {rw.SWAP} else {x})", f"({x} if {rw.SWAP} else {y})", *z]

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        names = ("get_global_id", "get_global_size")
        kernel = answering(draft.kernel, {(n, a): query(n, 1 - a) for n in names for a in (0, 1)})
        return draft.with_kernel(kernel).assuming(no_offset=True)
