"""Decide which rewrites a kernel is offered, and say how each of them changes its launch."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from tunesmith.expressions import Expression
from tunesmith.rewrites import unrolling
from tunesmith.rewrites.analysis import Analysis, analysis_of, has_one_text
from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.effects import is_access
from tunesmith.rewrites.grid import Items, Shape, dimensions_asked
from tunesmith.rewrites.merging import Merger
from tunesmith.rewrites.registers import with_registers
from tunesmith.rewrites.relaxing import relaxed
from tunesmith.rewrites.rendering import clashes
from tunesmith.rewrites.tree import Names, NotRewritable
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.rewriting import NEUTRAL, Rewriting

_SWITCH = (0, 1)
_ITEMS = ((1, 2, 4, 8, 16), (1, 2, 4, 8), (1, 2, 4))
_UNROLL = (1, 2, 4, 8, 16, 32, 64, 128)
_MOST_ITEMS = 32
_MOST_NODES = 5000  # of a body or a loop with all its copies: it bounds the time of a build
# Few items want small work-groups, which spread them over more of the device.
_SIDES = ((4, 8, 16, 32, 64, 128, 256, 512), (1, 2, 4, 8, 16), (1, 2, 4))

_Choices = dict[str, tuple[int, ...]]


def with_rewrites(problem: Problem, is_indifferent: bool) -> Problem:
    try:
        analysis = _analysis(problem)
    except NotRewritable:
        return problem
    spec = problem.spec
    rewriting = Rewriting(
        method=rw.METHOD,
        separate=_separate(problem, analysis),
        constants=_constants(problem),
        grid=spec.global_size or (),
    )
    choices = _text_choices(problem, analysis, rewriting)
    if is_indifferent:
        choices |= _grid_choices(problem, analysis)
    choices = {name: values for name, values in choices.items() if len(values) > 1}
    if not choices:
        return problem
    term = {name: name if name in choices else str(value) for name, value in NEUTRAL.items()}
    changes: dict[str, Any] = {
        "rewriting": rewriting,
        "parameters": spec.parameters | choices,
        "baseline": spec.baseline | {name: NEUTRAL[name] for name in choices},
        "constraints": spec.constraints,
    }
    if choices.keys() & {*rw.ITEMS, rw.SWAP, rw.PAD}:
        changes |= _launch(problem, term, changes["parameters"])
    rules = map(Expression, _rules(problem, analysis, term))
    changes["constraints"] += tuple(each for each in rules if each.names)
    return problem.amended(**changes)


def _analysis(problem: Problem) -> Analysis:
    """Raises `NotRewritable`, with the reason, unless some rewrite may apply."""
    spec = problem.spec
    if spec.launches:
        raise NotRewritable("its spec has several launches")
    if spec.device_defines:
        raise NotRewritable("its text depends on the device")
    if taken := NEUTRAL.keys() & {*spec.parameters, *spec.size_names}:
        raise NotRewritable(f"it has its own `{min(taken)}`")
    return analysis_of(problem, spec.baseline, spec.sizes[0])


def obstacle_of(problem: Problem) -> str:
    try:
        _analysis(problem)
    except NotRewritable as error:
        return str(error)
    return "no rewrite applies to it"


def has_work_group_parameters(problem: Problem) -> bool:
    """Whether its work-group size is ours to choose."""
    is_ours = problem.inferred or bool(problem.spec.recorded)
    return is_ours and all(problem.spec.baseline.get(name) == 0 for name in rw.WORK_GROUP)


def _separate(problem: Problem, analysis: Analysis) -> tuple[str, ...]:
    arguments = problem.signatures[problem.spec.kernel].parameters
    pairs, overlapping = clashes(problem, analysis), set()
    for launch in problem.spec.recorded.launches if problem.spec.recorded else ():
        given = zip((each.name for each in arguments), launch.arguments, strict=True)
        for (first, one), (second, other) in combinations(given, 2):
            shared = min(one.offset + one.size, other.offset + other.size)
            shared -= max(one.offset, other.offset)
            if (first, second) in pairs and one.allocation == other.allocation and shared > 0:
                overlapping |= {first, second}
    buffers = {each.name for each in arguments if each.is_memory}
    return tuple(sorted(Buffers(analysis.kernel, buffers - overlapping).exclusive))


def _constants(problem: Problem) -> tuple[str, ...]:
    """A guess is never built in, nor is a value that changed while the program was recorded."""
    spec = problem.spec
    if spec.recorded:
        namesakes = {each.name for each in problem.signatures[spec.kernel].parameters}
        unclear = namesakes & {*GLOBAL_SIZES, *GROUP_SIZES}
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


def _text_choices(problem: Problem, analysis: Analysis, rewriting: Rewriting) -> _Choices:
    spec, kernel = problem.spec, analysis.kernel
    buffers, allowed = Buffers(kernel, rewriting.separate), {*rewriting.constants}
    loads = [node for node in kernel.body.nodes if is_access(node)]
    indexed = [node for node in loads if buffers.buffer_of(node)]
    has_fixed_loads = any(map(buffers.never_changes, loads))
    reads_images = any(map(buffers.reads_image, kernel.body.nodes))
    sizes, is_ours = {*spec.size_names}, has_work_group_parameters(problem)
    group_sizes = sizes & {name for each in spec.local_size or () for name in each.names}
    is_group_known = bool(spec.local_size) and group_sizes <= allowed and not problem.non_uniform
    builds_in_grid = "get_global_size" in analysis.may_be_constant and allowed & sizes
    builds_in_group = is_group_known and group_sizes and not is_ours
    has_tolerance = spec.tolerance.relative or spec.tolerance.absolute
    in_registers = with_registers(kernel, buffers, Names(kernel.words))
    applies = {
        rw.RESTRICT: buffers.exclusive,
        rw.CONSTANTS: allowed & analysis.may_be_constant or builds_in_grid or builds_in_group,
        rw.FIXED_GROUP: is_ours or is_group_known,
        rw.REGISTERS: in_registers.body.variables - kernel.body.variables,
        rw.PREFETCH: indexed or has_fixed_loads or reads_images,
        rw.VECTORS: any(not each.type.is_vector for each in indexed),
        rw.RELAXED: has_tolerance and relaxed(kernel).body is not kernel.body,
    }
    choices: _Choices = {name: _SWITCH for name, does in applies.items() if does}
    if most := _most_loop_copies(analysis):
        choices[rw.UNROLL] = tuple(factor for factor in _UNROLL if factor <= most)
    return choices


def _most_loop_copies(analysis: Analysis) -> int | None:
    """How often its largest innermost loop may be written. None if no loop can be unrolled."""
    loops = unrolling.innermost(analysis.kernel.body, analysis.foldable)
    return max(_MOST_NODES // max(len(loop.nodes) for loop in loops), 1) if loops else None


def _grid_choices(problem: Problem, analysis: Analysis) -> _Choices:
    spec, kernel = problem.spec, analysis.kernel
    asked, count = dimensions_asked(kernel), len(spec.global_size or ())
    recorded = spec.recorded.launches if spec.recorded else ()
    has_offset = spec.offset or any(any(launch.offset) for launch in recorded)
    if not asked or has_offset or not has_one_text(problem):
        return {}
    choices: _Choices = {rw.PAD: _SWITCH} if spec.local_size else {}
    if count > 1 and asked >= {0, 1}:
        choices[rw.SWAP] = _SWITCH
    axes = [axis for axis in range(count) if axis in asked]
    choices |= {rw.ITEMS[axis]: _ITEMS[axis] for axis in axes}
    choices[rw.STRIDED] = (0, *(axis + 1 for axis in axes))
    shape, names = Shape((2,) * count, pad=True), Names(kernel.words)
    is_small = 2 * len(kernel.body.nodes) <= _MOST_NODES
    if axes and is_small and Merger(Items(kernel, shape, names), shape, names).is_possible:
        choices[rw.MERGE] = _SWITCH
    return choices


def _launch(problem: Problem, term: dict[str, str], parameters: dict[str, Any]) -> dict[str, Any]:
    """A spec's keys for a launch that follows the parameters. `term` spells each of them."""
    spec, swap, pad = problem.spec, term[rw.SWAP], term[rw.PAD]
    grid = [f"({each})" for each in spec.global_size or ()]
    if swap == rw.SWAP:
        grid[:2] = (f"({grid[1 - axis]} if {swap} else {grid[axis]})" for axis in (0, 1))
    sides = [f"max({each}, 1)" for each in spec.local_size or ()] or ["1"] * len(grid)
    axes = list(zip(grid, (term[name] for name in rw.ITEMS), sides, strict=False))
    reshaped = f"({_product(term, rw.ITEMS)} > 1 or {swap} or {pad})"
    divides = " and ".join(f"{extent} % ({items} * {side}) == 0" for extent, items, side in axes)
    constraints = [*map(str, spec.constraints)]
    if has_work_group_parameters(problem):
        names = rw.WORK_GROUP[: len(grid)]
        is_chosen = [f"{name} {'> 0' if name in names else '== 1'}" for name in rw.WORK_GROUP]
        for index, each in enumerate(spec.constraints):
            if each.names & {*names}:
                constraints[index] = f"({' and '.join(is_chosen)}) if {reshaped} else ({each})"
        wider = zip(names, _SIDES, strict=False)
        parameters = parameters | {n: tuple(sorted({*parameters[n], *more})) for n, more in wider}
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


def _rules(problem: Problem, analysis: Analysis, term: dict[str, str]) -> Iterator[str]:
    """Each leaves out configurations that make no sense, repeat another, or are too large."""
    spec, body, items = problem.spec, analysis.kernel.body, _product(term, rw.ITEMS)
    for name, needed in rw.NEEDS.items():
        yield f"{term[name]} <= {term[needed]}"
    yield f"{term[rw.MERGE]} < {items} and {items} <= {_MOST_ITEMS}"
    for axis, name in enumerate(rw.ITEMS, 1):
        yield f"{term[rw.STRIDED]} != {axis} or {term[name]} > 1"
    copies = f"({items} if {term[rw.MERGE]} else 1)"
    yield f"{copies} <= {max(_MOST_NODES // len(body.nodes), 1)}"
    if most := _most_loop_copies(analysis):
        yield f"{copies} * {term[rw.UNROLL]} <= {most}"
    if term[rw.FIXED_GROUP] == rw.FIXED_GROUP and spec.local_size:
        is_ours = has_work_group_parameters(problem)
        yield f"not {rw.FIXED_GROUP} or ({rw.WORK_GROUP[0] if is_ours else spec.local_size[0]}) > 0"
        if not is_ours and any(each.names & {*spec.size_names} for each in spec.local_size):
            yield f"{rw.FIXED_GROUP} <= {term[rw.CONSTANTS]}"


def _product(term: dict[str, str], names: Sequence[str]) -> str:
    return " * ".join(term[name] for name in names if term[name] == name) or "1"
