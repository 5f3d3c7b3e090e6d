"""Deal the trips of a loop out to several work-items, as if it were a dimension of the grid.

The grid grows in its first dimension. Each of an item's *lanes* makes every n-th trip, so the host
need not know how many there are. The first lane also does the stores that lie outside the loop.

Precondition: that of `coarsening`. The loop is the kernel's only outermost one, and counts by a
constant step. No trip leaves a value in a variable for later. Every effect is a store to
`buffer[index]`, in a buffer that overlaps no other, and no element that is stored is touched by two
trips, or both inside the loop and outside.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from tunesmith.expressions import Expression
from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.analyses.effects import (
    address_taken,
    assigned,
    calls,
    changing,
    has_effects,
    is_fixed,
    targets,
)
from tunesmith.rewrites.analyses.loops import counted, has_second_test
from tunesmith.rewrites.analyses.overlap import may_coincide, sites_in
from tunesmith.rewrites.analyses.polynomials import Polynomials
from tunesmith.rewrites.building import (
    Names,
    assignment,
    binary,
    block,
    brackets,
    cast,
    declare,
    number,
    query,
    when,
)
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Choices, Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.coarsening import items_term
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.rewrites.tree import (
    LOOPS,
    Block,
    Bounds,
    Declare,
    Element,
    Evaluate,
    For,
    Function,
    If,
    Node,
    Variable,
)
from tunesmith.rewrites.value_types import LONG, SIZE, UINT
from tunesmith.specs import rewriting as rw

_LANES = (0, 32, 128, 512, 2048)
_SIDE_BY_SIDE = 32  # lanes, so that a work-group holds several items, which may share loads
_FEW_ITEMS = 1 << 17  # more fill any device as they are
_LONGEST_STEP = 1 << 20


class Spreading(Rewrite):
    parameters = (rw.SPREAD,)
    needs = (rw.RESTRICT, rw.GLOBAL_IDS)
    phrase = "a loop spread over {} work-items"

    def offer(self, original: Original) -> Choices:
        grid, spec = original.rewriting.grid, original.problem.spec
        fewest = min(math.prod(e.value(spec.baseline | size) for e in grid) for size in spec.sizes)
        is_open = original.free_axes and fewest <= _FEW_ITEMS
        return {rw.SPREAD: _LANES} if is_open and _has_independent_trips(original) else {}

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        grid = original.rewriting.grid
        fits = " * ".join(f"({each})" for each in grid) + f" * {rw.SPREAD} < {2**31}"
        yield f"not {rw.SPREAD} or ({items_term(term)} == 1 and {fits})"

    def extents(self, original: Original, extents: list[str], term: Terms) -> list[str]:
        return [f"({extents[0]} * max({rw.SPREAD}, 1))", *extents[1:]]

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        lanes = chosen[rw.SPREAD]
        grid = (Expression(f"({draft.grid[0]}) * {lanes}"), *draft.grid[1:])
        return replace(draft, kernel=_spread(draft.kernel, lanes), grid=grid).assuming(
            no_offset=True
        )


def _outermost_loops(node: Node) -> list[Node]:
    if isinstance(node, LOOPS):
        return [node]
    return [loop for each in node.children for loop in _outermost_loops(each)]


def _statements_beside(node: Node, loop: Node) -> Iterator[Node]:
    """The simple statements and the tests that are not in the loop."""
    if isinstance(node, Block | If):
        yield from (each for child in node.children for each in _statements_beside(child, loop))
    elif node is not loop:
        yield node


def _has_independent_trips(original: Original) -> bool:
    body, buffers = original.kernel.body, original.buffers
    match _outermost_loops(body):
        case [For() as loop] if (bounds := counted(loop, address_taken(body))) and bounds.start:
            beside = [*_statements_beside(body, loop)]
        case _:
            return False
    stores = [each for each in targets(body) if not isinstance(each, Variable)]
    return (
        bounds.counter.type.bits == 32
        and abs(bounds.step) <= _LONGEST_STEP
        and is_fixed(bounds.start)
        and not has_second_test(loop)
        and not any(loop in each.nodes for each in beside)  # as in a switch
        and has_effects(loop)
        and not calls(body, "effect")
        and all(map(buffers.buffer_of, stores))
        and all(_may_be_repeated(each, buffers) for each in beside)
        and not _carries_a_variable(body, loop, bounds)
        and not _shares_an_element(body, loop, bounds, {*stores})
    )


def _may_be_repeated(statement: Node, buffers: Buffers) -> bool:
    """In every lane; or else it is a store, which only the first lane makes."""
    if has_effects(statement):
        return isinstance(statement, Evaluate) and not assigned(statement)
    return not statement.variables & buffers.written


def _carries_a_variable(body: Block, loop: For, bounds: Bounds) -> bool:
    """From one trip to another, or out of the loop. The counter of an inner loop starts anew."""
    own = {each.variable.name for each in loop.find(Declare)}
    carried = (assigned(loop) | address_taken(body)) - own

    def is_live(name: str, node: Node) -> bool:
        if isinstance(node, For) and (first := node.first_value) and first[0].name == name:
            if node is not loop or name == bounds.counter.name:
                return name in first[1].variables
        elif isinstance(node, Declare) and node.variable.name == name:
            return False
        return (
            str(node) == name
            if isinstance(node, Variable)
            else any(is_live(name, c) for c in node.children)
        )

    return any(is_live(name, body) for name in carried) or bool(address_taken(body) - own)


def _shares_an_element(body: Block, loop: For, bounds: Bounds, stores: set[Node]) -> bool:
    polynomials, inside = Polynomials(body), {*loop.nodes}
    sites = [each for each in sites_in(body, polynomials) if isinstance(each.node, Element)]
    varying = changing(body) | assigned(loop)
    for first, second in product(sites, repeat=2):
        pair = {first.node, second.node}
        if pair & stores and pair & inside and len({str(each.children[0]) for each in pair}) == 1:
            counter = bounds.counter if pair <= inside else None
            if may_coincide(first, second, polynomials, varying, counter):
                return True
    return False


def _spread(kernel: Function, lanes: int) -> Function:
    names = Names.beside(kernel)
    place, items, lane = (names.variable(each, UINT) for each in ("place", "items", "lane"))
    [old] = _outermost_loops(kernel.body)
    assert isinstance(old, For)
    width = number(_SIDE_BY_SIDE if _walks_along_rows(kernel.body, old) else 1, UINT)
    row = brackets(binary(place, "/", width))
    higher = binary(binary(row, "/", items), "*", width)
    start = [
        declare(place, cast(UINT, query("get_global_id", 0))),
        declare(items, cast(UINT, binary(query("get_global_size", 0), "/", number(lanes)))),
        declare(lane, binary(higher, "+", binary(place, "%", width))),
    ]
    answers = {
        ("get_global_id", 0): cast(SIZE, binary(row, "%", items)),
        ("get_global_size", 0): cast(SIZE, items),
    }
    body = answering(kernel, answers).body

    def dealt(node: Node) -> Node | None:
        if isinstance(node, For):
            return _every_nth_trip(node, lane, lanes, names)
        is_store = isinstance(node, Evaluate) and has_effects(node)
        return when(binary(lane, "==", number(0, UINT)), node) if is_store else None

    return kernel.with_body(block([*start, *body.changed_below(dealt).statements]))


def _walks_along_rows(body: Block, loop: For) -> bool:
    """Whether neighbouring trips store to neighbouring elements."""
    assert loop.bounds
    polynomials = Polynomials(body)
    sites_in(body, polynomials)
    [counter] = polynomials.terms(loop.bounds.counter, 32)
    stores = (each for each in targets(loop) if isinstance(each, Element))
    return any(polynomials.terms(each.index, 32).get(counter) in (1, -1) for each in stores)


def _every_nth_trip(loop: For, lane: Node, lanes: int, names: Names) -> Node:
    """It counts in a `long`, which the longer steps cannot overflow."""
    assert loop.bounds and loop.bounds.start
    counter, _, comparison, limit, step = loop.bounds
    trip, own = names.variable("trip", LONG), names.variable(counter.name, counter.type)
    offset = binary(cast(LONG, lane), "*", number(step, LONG))
    first = binary(cast(LONG, cast(counter.type, loop.bounds.start)), "+", offset)
    inner = loop.body.renamed({counter.name: own.name}).statements
    return For(
        declare(trip, first),
        binary(trip, comparison, cast(LONG, cast(counter.type, limit))),
        assignment(trip, number(lanes * step, LONG), "+="),
        block([declare(own, cast(counter.type, trip)), *inner]),
    )
