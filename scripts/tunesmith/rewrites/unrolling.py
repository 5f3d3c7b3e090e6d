"""Unroll the innermost loops.

Precondition: none for the compiler's hint. A loop is written out only if it counts by a constant
step towards a bound that its body does not change, and nothing jumps out of it. A loop whose
counter decides a floating-point number is left alone, for the reason given in `constants`.
"""

from collections.abc import Collection

from tunesmith.rewrites.effects import assigned, exposed
from tunesmith.rewrites.indices import Indices
from tunesmith.rewrites.loops import Count, count_of
from tunesmith.rewrites.tree import (
    LOOPS,
    NOTHING,
    Function,
    Names,
    Node,
    Type,
    assignment,
    binary,
    block,
    brackets,
    cast,
    declare,
    evaluate,
    number,
    with_statements,
)

_FEW_TRIPS = 16
_MOST_NODES = 8000
_SHORTER = 4  # a long body is followed by one so many times shorter, to leave few single trips


def innermost(body: Node, foldable: Collection[str]) -> list[Node]:
    return [node for node in body.nodes if _can_unroll(node, foldable)]


def _can_unroll(node: Node, foldable: Collection[str]) -> bool:
    return node.kind == "for" and not node[3].has(*LOOPS) and assigned(node[2]).isdisjoint(foldable)


def with_hints(kernel: Function, factor: int, foldable: Collection[str]) -> Function:
    def hinted(node: Node) -> list[Node]:
        is_open = _can_unroll(node, foldable) and not node.label
        return [Node("for", node.parts, f"#pragma unroll {factor}") if is_open else node]

    return kernel.with_body(with_statements(kernel.body, hinted))


def without_short_loops(kernel: Function, foldable: Collection[str], names: Names) -> Function:
    """Loops with a few known trips, such as a stencil's, become straight code."""
    indices, unstable = Indices(kernel.body), exposed(kernel.body)

    def straight(loop: Node) -> list[Node]:
        count = _can_unroll(loop, foldable) and count_of(loop, unstable)
        if not count or not count.start or loop[1].label == "&&" or loop[3].has("fixed"):
            return [loop]
        start, bound = indices.value_of(count.start), indices.value_of(loop[1][1])
        if start is None or bound is None:
            return [loop]
        end = bound + ("=" in loop[1].label) * (1 if count.step > 0 else -1)
        trips = range(start, end, count.step)
        if len(trips) > _FEW_TRIPS or len(trips) * len(loop.nodes) > _MOST_NODES:
            return [loop]
        copies = [_trip(loop[3], count.counter, number(at), names) for at in trips]
        last = assignment(count.counter, number(start + len(trips) * count.step))
        return copies if loop[0].kind == "declare" else [*copies, evaluate(last)]

    return kernel.with_body(with_statements(kernel.body, straight))


def _trip(body: Node, counter: Node, value: Node, names: Names) -> Node:
    declared = [node[0].label for node in body.nodes if node.kind == "declare"]
    copy = body.renamed({name: names.fresh(name) for name in declared}) if declared else body
    return copy.substituted({counter.label: value})


def written_out(kernel: Function, factor: int, foldable: Collection[str], names: Names) -> Function:
    unstable = exposed(kernel.body)

    def unrolled(loop: Node) -> list[Node]:
        count = _can_unroll(loop, foldable) and count_of(loop, unstable)
        if not count or loop[1].label == "&&" or loop[3].has("fixed") or abs(count.step) > 2**20:
            return [loop]
        if factor * len(loop.nodes) > 2 * _MOST_NODES:  # short loops in it were made straight
            return [loop]
        first, before = loop[0], []
        if first.kind == "declare":  # the loops that follow go on with its variable
            before = [declare(count.counter) if count.start else first]
            first = assignment(count.counter, count.start) if count.start else NOTHING
        loops = [_repeated(loop, first, count, factor, names)]
        if factor >= _SHORTER**2:
            loops.append(_repeated(loop, NOTHING, count, factor // _SHORTER, names))
        return [block([*before, *loops, Node("for", [NOTHING, *loop.children[1:]])])]

    return kernel.with_body(with_statements(kernel.body, unrolled))


def _repeated(loop: Node, first: Node, count: Count, times: int, names: Names) -> Node:
    _, test, _, body = loop.children
    counter, sign, step = count.counter, "+" if count.step > 0 else "-", abs(count.step)
    later = (brackets(binary(counter, sign, number(trip * step))) for trip in range(1, times))
    statements = [_trip(body, counter, value, names) for value in (counter, *later)]
    # Unsigned, the distance to the bound cannot overflow.
    unsigned = Type("integer", f"u{counter.type.name.removeprefix('u')}", counter.type.size)
    far, near = (cast(unsigned, each) for each in test.children[:: -1 if sign == "+" else 1])
    enough = ">=" if "=" in test.label else ">"
    has_room = binary(binary(far, "-", near), enough, number((times - 1) * step))
    advance = assignment(counter, number(times * step), f"{sign}=")
    return Node("for", [first, binary(test, "&&", has_room), advance, block(statements)])
