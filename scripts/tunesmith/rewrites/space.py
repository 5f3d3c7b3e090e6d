"""Gather the rewrites that a kernel is offered into its parameters, constraints and launch."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from tunesmith.expressions import Expression
from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.analyses.guards import guards_of_stores
from tunesmith.rewrites.catalog import REWRITES
from tunesmith.rewrites.original import Original, original_of
from tunesmith.rewrites.rewrite import Choices, Rewrite, Terms
from tunesmith.rewrites.transforms.coarsening import items_term
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.rewrites.work_groups import has_work_group_parameters, with_other_groups
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.rewriting import NEUTRAL, Rewriting

# Few items want small work-groups, which spread them over more of the device.
_SIDES = ((4, 8, 16, 32, 64, 128, 256, 512), (1, 2, 4, 8, 16), (1, 2, 4))


def with_rewrites(problem: Problem) -> Problem:
    try:
        original = _original(problem)
    except NotRewritable:
        return problem
    original = Original(problem.amended(rewriting=_rewriting(original)), original.kernel)
    freeing = [each for each in REWRITES if each.frees_group and each.applies_to(original)]
    if freeing:
        original = Original(with_other_groups(original.problem, "normal"), original.kernel)
    offers = {each: found for each in REWRITES if (found := each.offer(original))}
    if not offers:
        return problem
    spec = original.problem.spec
    parameters = _joined(spec.parameters, *offers.values())
    term = {name: name if name in parameters else str(value) for name, value in NEUTRAL.items()}
    extents = [f"({each})" for each in spec.global_size or ()]
    for rewrite in offers:
        extents = rewrite.extents(original, extents, term)
    changes: dict[str, Any] = {
        "parameters": parameters,
        "baseline": spec.baseline | {name: NEUTRAL[name] for name in NEUTRAL if name in parameters},
        "constraints": spec.constraints,
    }
    if original.free_axes:
        changes |= _reshaped_launch(original.problem, extents, term, parameters)
    elif freeing:
        changes["global_size"] = tuple(map(Expression, extents))
    rules = (rule for each in offers for rule in _constraints(each, original, term))
    changes["constraints"] += tuple(each for each in map(Expression, rules) if each.names)
    return original.problem.amended(**changes)


def obstacle_of(problem: Problem) -> str:
    try:
        _original(problem)
    except NotRewritable as error:
        return str(error)
    return "no rewrite applies to it"


def _original(problem: Problem) -> Original:
    """Raises `NotRewritable`, with the reason, unless some rewrite may apply."""
    spec = problem.spec
    if spec.launches:
        raise NotRewritable("its spec has several launches")
    if spec.device_defines:
        raise NotRewritable("its text depends on the device")
    if taken := NEUTRAL.keys() & {*spec.parameters, *spec.size_names}:
        raise NotRewritable(f"it has its own `{min(taken)}`")
    return original_of(problem, spec.baseline, spec.sizes[0])


def _rewriting(original: Original) -> Rewriting:
    spec = original.problem.spec
    guards = guards_of_stores(original.kernel.body) if spec.recorded else {}
    scalars = {each.name for each in original.arguments} & {*spec.size_names}
    scalars -= {*GLOBAL_SIZES, *GROUP_SIZES}
    named = (guards.get(axis, "") for axis in range(original.dimensions))
    return Rewriting(
        method=rw.METHOD,
        separate=_separate(original),
        constants=_constants(original),
        grid=spec.global_size or (),
        guards=tuple(name if name in scalars else "" for name in named),
    )


def _separate(original: Original) -> tuple[str, ...]:
    recorded, overlapping = original.problem.spec.recorded, set()
    for launch in recorded.launches if recorded else ():
        given = zip((each.name for each in original.arguments), launch.arguments, strict=True)
        for (first, one), (second, other) in combinations(given, 2):
            shared = min(one.offset + one.size, other.offset + other.size)
            shared -= max(one.offset, other.offset)
            is_clash = (first, second) in original.clashes
            if is_clash and one.allocation == other.allocation and shared > 0:
                overlapping |= {first, second}
    for name, argument in original.problem.spec.arguments.items():
        overlapping |= {name, argument.same_as} if argument.same_as else set()
    buffers = {each.name for each in original.arguments if each.is_memory}
    return tuple(sorted(Buffers(original.kernel, buffers - overlapping).exclusive))


def _constants(original: Original) -> tuple[str, ...]:
    """A guess is never built in, nor is a value that changed while the program was recorded."""
    problem, spec = original.problem, original.problem.spec
    if spec.recorded:
        unclear = {each.name for each in original.arguments} & {*GLOBAL_SIZES, *GROUP_SIZES}
        return tuple(sorted({*spec.recorded.steady} & {*spec.size_names} - unclear))
    if problem.inferred:
        return ()
    names = {*spec.size_names}
    for each in bindings_of(problem, problem.launches[0]):
        value = each.argument.value
        if isinstance(value, Expression) and value.names <= {*spec.size_names}:
            names.add(each.name)
        elif each.parameter.kind == "value":
            names.discard(each.name)
    return tuple(sorted(names - {*problem.guessed}))


def _joined(parameters: dict[str, Any], *more: Choices) -> dict[str, Any]:
    joined = dict(parameters)
    for name, values in (item for each in more for item in each.items()):
        joined[name] = tuple(sorted({*joined.get(name, ()), *values}))
    return joined


def _constraints(rewrite: Rewrite, original: Original, term: Terms) -> Iterator[str]:
    is_off = " and ".join(f"{term[name]} == {NEUTRAL[name]}" for name in rewrite.parameters)
    yield from (f"({is_off}) or {name}" for name in rewrite.needs if term[name] == name)
    if rewrite.frees_group and has_work_group_parameters(original.problem):
        yield f"{rw.WORK_GROUP[0]} == 0 or {rewrite.parameters[0]}"
    yield from rewrite.constraints(original, term)


def _reshaped_launch(
    problem: Problem, grid: list[str], term: Terms, parameters: dict[str, Any]
) -> dict[str, Any]:
    """A spec's keys for a launch whose work-items divide the items of `grid` among them."""
    spec, pad = problem.spec, term[rw.PAD]
    sides = [f"max({each}, 1)" for each in spec.local_size or ()] or ["1"] * len(grid)
    axes = list(zip(grid, (term[name] for name in rw.ITEMS), sides, strict=False))
    reshaped = f"({items_term(term)} > 1 or {term[rw.SWAP]} or {term[rw.SPREAD]} or {pad})"
    divides = " and ".join(f"{extent} % ({items} * {side}) == 0" for extent, items, side in axes)
    constraints = [*map(str, spec.constraints)]
    if has_work_group_parameters(problem):
        names = rw.WORK_GROUP[: len(grid)]
        is_chosen = [f"{name} {'> 0' if name in names else '== 1'}" for name in rw.WORK_GROUP]
        for index, each in enumerate(spec.constraints):
            if each.names & {*names}:
                constraints[index] = f"({' and '.join(is_chosen)}) if {reshaped} else ({each})"
        parameters = _joined(parameters, dict(zip(names, _SIDES, strict=False)))
    elif spec.local_size:
        constraints.append(f"not {pad} or ({spec.local_size[0]}) > 0")
    constraints.append(f"not {reshaped} or {pad} or ({divides})")
    extents = (
        f"round_up(ceil_div({extent}, {items}), {side}) if {pad} else {extent} / {items}"
        for extent, items, side in axes
    )
    return {
        "parameters": parameters,
        "constraints": tuple(map(Expression, constraints)),
        "global_size": tuple(map(Expression, extents)),
        "offset": tuple(Expression(f"{each} * {pad}") for each in grid) if pad == rw.PAD else None,
    }
