"""Unroll the innermost loops.

Precondition: none for the compiler's hint. A loop is written out, so that its loads can be hoisted,
only if it counts by a constant step towards a bound that its body does not change, and nothing
jumps out of it. A loop whose counter decides a floating-point number is left alone, for the reason
given in `analyses.rounding`.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from tunesmith.rewrites.analyses.effects import address_taken, assigned
from tunesmith.rewrites.analyses.loops import counted, has_second_test
from tunesmith.rewrites.analyses.rounding import foldable
from tunesmith.rewrites.building import (
    Names,
    assignment,
    binary,
    block,
    brackets,
    cast,
    declare,
    number,
    with_statements,
)
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Choices, Chosen, Draft, Rewrite, Terms, most_copies
from tunesmith.rewrites.transforms.unroll_and_jam import copies_term
from tunesmith.rewrites.tree import LOOPS, Bounds, Declare, DeclareShared, For, Node
from tunesmith.rewrites.value_types import Type
from tunesmith.specs import rewriting as rw

_FACTORS = (1, 2, 4, 8, 16, 32, 64, 128)
_MOST_NODES_IN_LOOP = 16_000  # it may have grown since the factors were offered
_LONGEST_STEP = 2**20
_SHORTER = 4  # a long body is followed by one so many times shorter, to leave few single trips


class Unrolling(Rewrite):
    parameters = (rw.UNROLL,)
    reads = (rw.PREFETCH,)
    phrase = "unrolled {} times"

    def offer(self, original: Original) -> Choices:
        most = _most_copies(original)
        return {rw.UNROLL: tuple(each for each in _FACTORS if each <= most)} if most > 1 else {}

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        yield f"{copies_term(term)} * {rw.UNROLL} <= {_most_copies(original)}"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        kernel, factor = draft.kernel, chosen[rw.UNROLL]
        unstable, names = address_taken(kernel.body), Names.beside(kernel)
        # Copies of a variable have other names than in the original.
        deciding = draft.original.foldable and draft.original.foldable | foldable(kernel.body)

        def unrolled(loop: Node) -> list[Node]:
            if not isinstance(loop, For) or not _can_unroll(loop, deciding):
                return [loop]
            if not chosen[rw.PREFETCH]:
                return [loop if loop.hint else replace(loop, hint=f"#pragma unroll {factor}")]
            bounds = counted(loop, unstable)
            if not bounds or has_second_test(loop) or loop.has(DeclareShared):
                return [loop]
            is_large = factor * len(loop.nodes) > _MOST_NODES_IN_LOOP
            if is_large or abs(bounds.step) > _LONGEST_STEP:
                return [loop]
            return [_written_out(loop, bounds, factor, names)]

        return draft.with_kernel(kernel.with_body(with_statements(kernel.body, unrolled)))


def _can_unroll(loop: For, deciding: Collection[str]) -> bool:
    return not loop.body.has(*LOOPS) and assigned(loop.advance).isdisjoint(deciding)


def _most_copies(original: Original) -> int:
    """How often its largest innermost loop may be written. 0 if no loop can be unrolled."""
    loops = [
        each for each in original.kernel.body.find(For) if _can_unroll(each, original.foldable)
    ]
    return min(map(most_copies, loops), default=0)


def _written_out(loop: For, bounds: Bounds, factor: int, names: Names) -> Node:
    first, before = loop.start, list[Node]()
    if isinstance(first, Declare):  # the loops that follow go on with its variable
        before = [declare(bounds.counter) if bounds.start else first]
        first = bounds.start and assignment(bounds.counter, bounds.start)
    loops = [_repeated(loop, first, bounds, factor, names)]
    if factor >= _SHORTER**2:
        loops.append(_repeated(loop, None, bounds, factor // _SHORTER, names))
    return block([*before, *loops, For(None, loop.test, loop.advance, loop.body)])


def _repeated(loop: For, first: Node | None, bounds: Bounds, times: int, names: Names) -> Node:
    assert loop.test
    counter, sign, step = bounds.counter, "+" if bounds.step > 0 else "-", abs(bounds.step)
    later = (brackets(binary(counter, sign, number(trip * step))) for trip in range(1, times))
    trips = [names.copy_of(loop.body).substituted({counter.name: at}) for at in (counter, *later)]
    # Unsigned, the distance to the bound cannot overflow.
    unsigned = Type("integer", "uint" if counter.type.bits == 32 else "ulong", counter.type.size)
    ends = (bounds.limit, counter) if sign == "+" else (counter, bounds.limit)
    far, near = (cast(unsigned, each) for each in ends)
    enough = ">=" if "=" in bounds.comparison else ">"
    has_room = binary(binary(far, "-", near), enough, number((times - 1) * step))
    advance = assignment(counter, number(times * step), f"{sign}=")
    return For(first, binary(loop.test, "&&", has_room), advance, block(trips))
