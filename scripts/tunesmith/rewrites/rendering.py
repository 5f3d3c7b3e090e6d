"""Apply a configuration's rewrites in order, and gather what they assume."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from tunesmith.expressions import Expression, Value
from tunesmith.rewrites import unrolling
from tunesmith.rewrites.analysis import Analysis, analysis_of, has_one_text
from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.constants import Queries, with_constants, with_fixed_group
from tunesmith.rewrites.grid import Items, Shape, one_by_one
from tunesmith.rewrites.merging import Merger
from tunesmith.rewrites.prefetching import Prefetcher
from tunesmith.rewrites.registers import with_registers
from tunesmith.rewrites.relaxing import relaxed
from tunesmith.rewrites.restrict import restricted
from tunesmith.rewrites.splitting import with_stores_apart
from tunesmith.rewrites.tree import Function, Names, Node, NotRewritable, block, jump
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Assumptions


class Rewritten(NamedTuple):
    text: str
    assumptions: Assumptions


@dataclass(frozen=True)
class Recipe:
    """All that decides a text. Configurations that differ only in their launch share one."""

    shape: Shape
    separate: tuple[str, ...] = ()
    scalars: tuple[tuple[str, int], ...] = ()
    grid: tuple[tuple[int, int], ...] = ()  # by dimension
    group: tuple[int, ...] = ()
    registers: bool = False
    unroll: int = 1
    prefetch: bool = False
    vectors: tuple[str, ...] = ()
    merge: bool = False
    relax: bool = False


def render(problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]) -> Rewritten:
    try:
        analysis = analysis_of(problem, parameters, size)
    except NotRewritable:
        if not has_one_text(problem):  # then the launch is never changed
            return Rewritten(problem.code, Assumptions())
        raise
    recipe, sizes = _recipe(problem, analysis, {**rw.NEUTRAL, **size, **parameters})
    text, aligned = apply(analysis, recipe)
    arguments = problem.signatures[problem.spec.kernel].parameters
    at = {each.name: position for position, each in enumerate(arguments)}
    scalars = {}
    for name, value in recipe.scalars:
        width = arguments[at[name]].type.size
        scalars[at[name]] = (value % 256**width).to_bytes(width, "little").hex()
    assumed = Assumptions(
        disjoint=tuple(
            (at[a], at[b]) for a, b in clashes(problem, analysis) if {a, b} & {*recipe.separate}
        ),
        aligned={at[name]: width for name, width in aligned.items()},
        scalars=scalars,
        sizes={name: size[name] for name in sorted(sizes)},
        no_offset=not recipe.shape.is_plain,
    )
    return Rewritten(text, assumed)


def clashes(problem: Problem, analysis: Analysis) -> list[tuple[str, str]]:
    """The pairs of arguments whose overlap would matter, since one of them is written."""
    arguments = problem.signatures[problem.spec.kernel].parameters
    memory = [each for each in arguments if each.is_memory]
    images = {each.name for each in memory if each.kind == "image" and each.writable}
    written = analysis.written | images
    return [pair for pair in combinations((each.name for each in memory), 2) if written & {*pair}]


def _recipe(
    problem: Problem, analysis: Analysis, values: Mapping[str, Value]
) -> tuple[Recipe, set[str]]:
    """Also the sizes that it builds in."""
    launch, rewriting = problem.launches[0], problem.spec.rewriting
    assert rewriting
    chosen = {name: int(values[name]) for name in rw.NEUTRAL}
    allowed = {*rewriting.constants} if chosen[rw.CONSTANTS] else set()
    bindings = bindings_of(problem, launch)
    scalars = [
        (each.name, each.argument.value.value(values))
        for each in bindings
        if each.name in allowed & analysis.may_be_constant
        and isinstance(each.argument.value, Expression)
    ]
    asks_size = analysis.may_be_constant & {"get_global_size", "get_num_groups"}
    grid = [
        each
        for each in enumerate(rewriting.grid)
        if asks_size and allowed and each[1].names <= allowed
    ]
    group = (launch.local_size or ()) if chosen[rw.FIXED_GROUP] else ()
    used = [extent for _, extent in grid] + [*(() if values.get(rw.WORK_GROUP[0]) else group)]
    separate = rewriting.separate if chosen[rw.RESTRICT] else ()
    items = tuple(chosen[name] for name in rw.ITEMS[: len(launch.global_size)])
    recipe = Recipe(
        shape=Shape(items, chosen[rw.STRIDED], bool(chosen[rw.SWAP]), bool(chosen[rw.PAD])),
        separate=separate,
        scalars=tuple(scalars),
        grid=tuple((axis, extent.value(values)) for axis, extent in grid),
        group=tuple(extent.value(values) for extent in group),
        registers=bool(chosen[rw.REGISTERS]),
        unroll=chosen[rw.UNROLL],
        prefetch=bool(chosen[rw.PREFETCH]),
        vectors=tuple(
            b.name for b in bindings if chosen[rw.VECTORS] and b.parameter.kind == "global"
        ),
        merge=bool(chosen[rw.MERGE]),
        relax=bool(chosen[rw.RELAXED]),
    )
    return recipe, {name for each in used for name in each.names} & {*problem.spec.size_names}


@lru_cache(maxsize=512)
def apply(analysis: Analysis, recipe: Recipe) -> tuple[str, dict[str, int]]:
    """The program, and the alignment in bytes that it needs of its buffers."""
    kernel, names = analysis.kernel, Names(analysis.kernel.words)
    buffers = Buffers(kernel, recipe.separate)
    kernel = restricted(kernel, buffers)
    queries = {key: n for key, n in _queries(recipe).items() if key[0] not in analysis.foldable}
    kernel = with_constants(kernel, dict(recipe.scalars), queries)
    if recipe.relax:
        kernel = relaxed(kernel)
    if recipe.registers:
        kernel = with_registers(kernel, buffers, names)
    if recipe.merge or recipe.prefetch:
        kernel = with_stores_apart(kernel, names)
    if recipe.shape.is_plain:
        kernel, aligned = _with_faster_loops(kernel, analysis, recipe, names)
    else:
        kernel, aligned = _reshaped(kernel, analysis, recipe, names)
    return str(with_fixed_group(kernel, recipe.group) if recipe.group else kernel), aligned


def _queries(recipe: Recipe) -> Queries:
    queries: dict[tuple[str, int | None], int] = {}
    queries |= {("get_local_size", axis): side for axis, side in enumerate(recipe.group)}
    for axis, extent in recipe.grid:
        queries["get_global_size", axis] = extent
        if recipe.group:
            queries["get_num_groups", axis] = extent // recipe.group[axis]
    return queries


def _reshaped(
    kernel: Function, analysis: Analysis, recipe: Recipe, names: Names
) -> tuple[Function, dict[str, int]]:
    items = Items(kernel, recipe.shape, names)
    merger = Merger(items, recipe.shape, names) if recipe.merge and items.counters else None
    merger = merger if merger and merger.is_possible else None
    body = merger.merged() if merger else items.body
    kernel, aligned = _with_faster_loops(kernel.with_body(body), analysis, recipe, names)
    statements = kernel.body.children
    if merger and merger.fallback:
        singly = one_by_one(items.body, items, recipe.shape, names).children
        statements = [kernel.body, jump("return"), Node("label", [f"{merger.fallback}:"]), *singly]
    elif items.counters and not merger:
        statements = one_by_one(kernel.body, items, recipe.shape, names).children
    return kernel.with_body(block([*items.fixed, *statements])), aligned


def _with_faster_loops(
    kernel: Function, analysis: Analysis, recipe: Recipe, names: Names
) -> tuple[Function, dict[str, int]]:
    if recipe.prefetch:
        kernel = unrolling.without_short_loops(kernel, analysis.foldable, names)
    if recipe.unroll > 1 and recipe.prefetch:
        kernel = unrolling.written_out(kernel, recipe.unroll, analysis.foldable, names)
    elif recipe.unroll > 1:
        kernel = unrolling.with_hints(kernel, recipe.unroll, analysis.foldable)
    if not recipe.prefetch:
        return kernel, {}
    prefetcher = Prefetcher(kernel, Buffers(kernel, recipe.separate), names, {*recipe.vectors})
    return prefetcher.kernel, prefetcher.aligned
