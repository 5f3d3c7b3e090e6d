"""Give other work-groups to a recorded kernel that has barriers and reads its group's size.

Such a kernel is mostly written for any size, but its text does not prove that. So only the checks
can confirm this rewrite, and it assumes every integer argument that is not an extent of the grid.

Precondition: where and whether an item stores to global memory does not depend on its work-group.
A smaller group keeps the program's local arguments. For a larger one they are scaled up, which
needs every array in local memory to be an argument. Whole groups that lie past a guard such as
`x < width` store nothing, and are not launched.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from tunesmith.rewrites import built_ins
from tunesmith.rewrites.analyses.effects import has_escaping_jump, sources
from tunesmith.rewrites.analyses.guards import global_effects
from tunesmith.rewrites.building import Names, block
from tunesmith.rewrites.original import Original, has_one_text
from tunesmith.rewrites.rewrite import SWITCH, Choices, Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.tree import (
    COMPOUND,
    Barrier,
    Block,
    Call,
    DeclareShared,
    Function,
    Jump,
    Node,
    Shared,
    Verbatim,
)
from tunesmith.rewrites.work_groups import has_work_group_parameters
from tunesmith.specs import rewriting as rw
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES

_HABITS = {built_ins.BARRIERS, built_ins.LOCAL_MEMORY, built_ins.GROUP_PLACE}
_SIDES = (8, 16, 32, 64, 128, 256, 512, 1024)
_MOST_GROWTH = 4  # of a side
_WIDEST_TYPE_BYTES = 128


class Regrouping(Rewrite):
    parameters = (rw.REGROUP,)
    reads = rw.WORK_GROUP
    phrase = "regrouped"
    frees_group = True
    adds_synchronisation = True
    is_proven = False

    def applies_to(self, original: Original) -> bool:
        problem, queries, body = original.problem, original.queries or {}, original.kernel.body
        return (
            bool(problem.spec.recorded and _axes(original))
            and has_one_text(problem)
            and original.habits <= _HABITS
            and body.has(Barrier)
            and queries.keys().isdisjoint({"get_num_groups", "get_global_size"})
            and all(original.own_group(size)[0] for size in problem.spec.sizes)
            and not any(_depends_on_group(each, body) for each in _what_steers_stores(body))
        )

    def offer(self, original: Original) -> Choices:
        if not (has_work_group_parameters(original.problem) and self.applies_to(original)):
            return {}
        groups = [original.own_group(size) for size in original.problem.spec.sizes]
        return {rw.REGROUP: SWITCH} | {
            name: (*own, *(_SIDES if axis in _axes(original) else ()))
            for axis, (name, *own) in enumerate(zip(rw.WORK_GROUP, *groups, strict=False))
        }

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        growth = _MOST_GROWTH if _may_grow(original) else 1
        rules = [f"{name} > 0" for name in (rw.WORK_GROUP[0], *original.rewriting.guards) if name]
        for axis, guard in enumerate(original.rewriting.guards):
            side, own, extent = rw.WORK_GROUP[axis], GROUP_SIZES[axis], GLOBAL_SIZES[axis]
            if axis in _axes(original):
                # One group shows nothing of what happens where two meet.
                rules += [
                    f"{side} <= {growth} * {own}",
                    f"2 * {side} <= min({extent}, {guard or extent})",
                ]
            else:
                rules.append(f"{side} == {own}")
        yield f"not {rw.REGROUP} or ({' and '.join(rules)})"

    def extents(self, original: Original, extents: list[str], term: Terms) -> list[str]:
        return [
            f"round_up(min({extent}, {guard}), {side}) if {rw.REGROUP} else {extent}"
            if guard
            else extent
            for extent, guard, side in zip(
                extents, original.rewriting.guards, rw.WORK_GROUP, strict=False
            )
        ]

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        original = draft.original
        sides = zip(rw.WORK_GROUP, original.own_group(draft.values), strict=False)
        factor = math.prod(-(-chosen[name] // own) for name, own in sides)
        if factor > 1:
            draft = draft.with_kernel(_with_larger_arrays(original, draft.kernel, factor))
        free = {*GLOBAL_SIZES, *original.rewriting.guards}
        return draft.assuming(no_offset=True).assuming_sizes(draft.values.keys() - free)


def _axes(original: Original) -> set[int]:
    """Those whose side the kernel reads."""
    return (original.queries or {}).get("get_local_size", set()) & {*range(original.dimensions)}


def _what_steers_stores(body: Block) -> Iterator[Node]:
    """The addresses of its global stores, and the tests around them and around its returns."""
    effects = global_effects(body)
    for effect in effects:
        if isinstance(effect, Call):
            is_write = not effect.helper and effect.name.startswith(("write_image", "vstore"))
            value = -1 if effect.name.startswith("write_image") else 0
            yield from (
                a for a in effect.arguments if not is_write or a is not effect.arguments[value]
            )
        else:
            yield from effect.children
    for node in body.nodes:
        if isinstance(node, COMPOUND) and not isinstance(node, Block):
            returns = has_escaping_jump(node) and any(j.word == "return" for j in node.find(Jump))
            if returns or not effects.isdisjoint(node.nodes):
                yield from (each for each in node.children if not isinstance(each, Block))


def _depends_on_group(value: Node, body: Block) -> bool:
    inputs = sources(body, value)
    return any(call.name in built_ins.GROUP_QUERIES for each in inputs for call in each.find(Call))


def _may_grow(original: Original) -> bool:
    """Whether all that may decide how much local memory it needs is known, and can be assumed."""
    values = (each for each in original.arguments if each.kind == "value")
    integers = {each.name for each in values if each.type.scalar not in ("half", "float", "double")}
    has_arrays = any(each.space == "local" for each in original.kernel.body.find(Shared))
    return not has_arrays and integers <= {*original.problem.spec.size_names}


def _with_larger_arrays(original: Original, kernel: Function, factor: int) -> Function:
    """The kernel declares them itself, so that the program's arguments can stay as they are."""
    recorded = original.problem.spec.recorded
    assert recorded
    names, start, copies = Names.beside(kernel), list[Node](), {}
    for position, parameter in enumerate(kernel.parameters):
        if size := max(each.arguments[position].local_bytes or 0 for each in recorded.launches):
            given = parameter.variable
            memory, copy = names.fresh(f"{given}_memory"), names.variable(given.name, given.type)
            aligned = f"__attribute__((aligned({_WIDEST_TYPE_BYTES})))"
            start.append(DeclareShared(f"__local uchar {memory}[{factor * size}] {aligned}", ()))
            value = Verbatim((f"(__local void *){memory}",), type=given.type)
            start.append(replace(parameter, variable=copy, value=value))
            copies[given.name] = copy.name
    return kernel.with_body(block([*start, *kernel.body.renamed(copies).statements]))
