"""Build in the work-group's size.

Precondition: it is known, and decides no floating-point number alone.
"""

from collections.abc import Iterator
from dataclasses import replace

from tunesmith.rewrites.building import binary, number, query
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.rewrites.tree import Node
from tunesmith.rewrites.value_types import SIZE
from tunesmith.rewrites.work_groups import has_work_group_parameters
from tunesmith.specs import rewriting as rw


class FixedGroup(Rewrite):
    parameters = (rw.FIXED_GROUP,)
    reads = rw.WORK_GROUP
    phrase = "fixed work-group"

    def applies_to(self, original: Original) -> bool:
        problem = original.problem
        is_steady = original.sizes_in_group <= {*original.rewriting.constants}
        is_known = problem.spec.local_size and is_steady and not problem.non_uniform
        return bool(is_known) or has_work_group_parameters(problem)

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        problem = original.problem
        group = problem.spec.local_size or ()
        yield f"not {rw.FIXED_GROUP} or ({group[0]}) > 0"
        for extent, side in zip(original.rewriting.grid, group, strict=False):
            if problem.non_uniform:  # the last work-group may be smaller
                is_whole = f"({extent}) % max({side}, 1) == 0"
                yield f"not {rw.FIXED_GROUP} or {rw.WORK_GROUP[0]} or {is_whole}"
        if original.sizes_in_group and not problem.spec.recorded:
            yield f"{rw.FIXED_GROUP} <= {term[rw.CONSTANTS]}"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        original = draft.original
        ours = {name: chosen[name] for name in rw.WORK_GROUP if chosen[name]}
        group = original.own_group({**draft.values, **ours})
        answers: dict[tuple[str, int], Node] = {}
        for axis, side in enumerate(number(each, SIZE) for each in group):
            answers["get_local_size", axis] = side
            answers["get_num_groups", axis] = binary(query("get_global_size", axis), "/", side)
        allowed = {key: each for key, each in answers.items() if key[0] not in original.foldable}
        kernel = answering(draft.kernel, allowed)
        if "reqd_work_group_size" not in kernel.words:
            sides = ", ".join(map(str, [*group, 1, 1][:3]))
            head = f"__attribute__((reqd_work_group_size({sides})))\n{kernel.head}"
            kernel = replace(kernel, head=head)
        draft = replace(draft, kernel=kernel, group=group)
        return draft.assuming_sizes(() if ours else original.sizes_in_group)
