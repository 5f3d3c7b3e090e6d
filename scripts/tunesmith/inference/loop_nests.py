"""How much work one work-item does, roughly, by its loops."""

from collections.abc import Collection, Iterator

from tunesmith.inference.body import Body
from tunesmith.rewrites.analyses.effects import sources
from tunesmith.rewrites.tree import LOOPS, Binary, Call, Do, For, Node, Reduce

_UNKNOWN_TRIPS = 3  # as from -radius to radius, with a radius of 1
_MOST_TRIPS = 1 << 16
_SHARED = {"get_global_size", "get_local_size"}
_GEOMETRIC = {"*", "/", "<<", ">>"}

Nest = tuple[int, int]  # a number of trips, and how many times an extent multiplies it


def loop_nests(body: Body, extents: Collection[str]) -> set[Nest]:
    """For each loop, how often its body runs. `extents` names the arguments that hold one."""

    def within(node: Node, outer: Nest) -> Iterator[Nest]:
        if isinstance(node, LOOPS):
            trips, power = _trips(body, node, extents)
            outer = outer[0] * trips, outer[1] + power
            yield outer
        for child in node.children:
            yield from within(child, outer)

    return {(1, 0), *within(body.tree, (1, 0))}


def _trips(body: Body, loop: For | Do, extents: Collection[str]) -> Nest:
    if isinstance(loop, For) and loop.advance:
        calls = (call for each in sources(body.tree, loop.advance) for call in each.find(Call))
        if any(call.name in _SHARED for call in calls):  # the work-items divide it among them
            return 1, 0
        steps = (each for each in loop.advance.nodes if isinstance(each, Binary | Reduce))
        if any(each.operator.removesuffix("=") in _GEOMETRIC for each in steps):
            return _UNKNOWN_TRIPS, 0
    if not loop.test:
        return _UNKNOWN_TRIPS, 0
    if not loop.test.variables.isdisjoint(extents):
        return 1, 1
    operands = (each for node in loop.test.find(Binary) for each in node.children)
    stated = max(filter(None, map(body.constant, operands)), default=_UNKNOWN_TRIPS)
    return min(max(stated, 2), _MOST_TRIPS), 0
