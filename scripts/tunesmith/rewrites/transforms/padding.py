"""Round the grid up and add a guard, so that any size can use any work-group.

Precondition: that of `coarsening`. The launch carries the grid's true size as its offset, so the
kernel needs no new argument and serves any size.
"""

from tunesmith.rewrites.building import binary, block, number, query, when
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.rewrites.tree import Jump, Node
from tunesmith.rewrites.value_types import SIZE
from tunesmith.specs import rewriting as rw

_ID, _SIZE, _OFFSET = "get_global_id", "get_global_size", "get_global_offset"


class Padding(Rewrite):
    parameters = (rw.PAD,)
    needs = (rw.GLOBAL_IDS,)
    phrase = "padded grid"

    def applies_to(self, original: Original) -> bool:
        return bool(original.free_axes and original.problem.spec.local_size)

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        answers: dict[tuple[str, int], Node] = {}
        guards = []
        for axis in range(len(draft.grid)):
            answers |= {(_SIZE, axis): query(_OFFSET, axis), (_OFFSET, axis): number(0, SIZE)}
            guards.append(
                when(binary(query(_ID, axis), ">=", query(_OFFSET, axis)), Jump("return"))
            )
        kernel = answering(draft.kernel, answers)
        kernel = kernel.with_body(block([*guards, *kernel.body.statements]))
        return draft.with_kernel(kernel).assuming(no_offset=True)

    def finish(self, draft: Draft, chosen: Chosen) -> Draft:
        ids = {axis: query(_ID, axis) for axis in range(len(draft.grid))}
        answers = {(_ID, axis): binary(id, "-", query(_OFFSET, axis)) for axis, id in ids.items()}
        return draft.with_kernel(answering(draft.kernel, answers))
