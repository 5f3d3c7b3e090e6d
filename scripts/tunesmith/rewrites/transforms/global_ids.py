"""Work out local and group ids from the global id, so that the grid and the work-group may change.

Precondition: the kernel asks about its work-group, but has no barriers, no local memory and nothing
else by which its items meet. Its own work-group has a known size, and the grid starts at 0.
"""

from collections.abc import Iterator, Sequence

from tunesmith.rewrites.building import binary, number, query
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import SWITCH, Choices, Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.rewrites.tree import Function, Node
from tunesmith.rewrites.value_types import SIZE
from tunesmith.rewrites.work_groups import has_work_group_parameters
from tunesmith.specs import rewriting as rw
from tunesmith.specs.recorded import GROUP_SIZES

_SIDES = (1, 2, 4, 8, 16, 32, 64)  # a generator may have put the contiguous index on any axis


class GlobalIds(Rewrite):
    parameters = (rw.GLOBAL_IDS,)
    phrase = "ids from the global id"
    frees_group = True

    def applies_to(self, original: Original) -> bool:
        return bool(original.free_axes and original.habits)

    def offer(self, original: Original) -> Choices:
        if not self.applies_to(original):
            return {}
        is_ours = has_work_group_parameters(original.problem)
        sides = rw.WORK_GROUP[: original.dimensions] if is_ours else ()
        return {rw.GLOBAL_IDS: SWITCH} | dict.fromkeys(sides, _SIDES)

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        is_ours = has_work_group_parameters(original.problem)
        group = GROUP_SIZES if is_ours else original.problem.spec.local_size or ()
        for extent, side in zip(original.rewriting.grid, group, strict=False):
            yield f"not {rw.GLOBAL_IDS} or (({side}) > 0 and ({extent}) % ({side}) == 0)"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        kernel = with_global_ids(draft.kernel, draft.original.own_group(draft.values))
        draft = draft.assuming(no_offset=True).assuming_sizes(draft.original.sizes_in_group)
        return draft.with_kernel(kernel)


def with_global_ids(kernel: Function, group: Sequence[int]) -> Function:
    answers: dict[tuple[str, int], Node] = {}
    for axis, size in enumerate(group):
        id, side = query("get_global_id", axis), number(size, SIZE)
        answers["get_local_id", axis] = binary(id, "%", side)
        answers["get_group_id", axis] = binary(id, "/", side)
        answers["get_local_size", axis] = side
        answers["get_num_groups", axis] = binary(query("get_global_size", axis), "/", side)
    return answering(kernel, answers)
