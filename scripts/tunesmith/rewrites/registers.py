"""Keep an element that a loop updates again and again in a variable, and store it once.

Precondition: its buffer overlaps no other, and the kernel reaches it only as `buffer[index]`. The
index does not change in the loop, every other index into that buffer there is provably another
element, and every trip stores to it. So no element is stored that was not stored before. No other
work-item may touch it meanwhile, but that would have been a data race already.
"""

from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.effects import (
    assigned,
    certain,
    exposed,
    is_fixed,
    is_pure,
    leaves,
    whole_of,
)
from tunesmith.rewrites.indices import Indices
from tunesmith.rewrites.loops import start_of
from tunesmith.rewrites.tree import (
    BOOL,
    NOTHING,
    Function,
    Names,
    Node,
    assignment,
    brackets,
    cast,
    declare,
    evaluate,
    variable,
    when,
    with_statements,
)


def with_registers(kernel: Function, buffers: Buffers, names: Names) -> Function:
    indices, unstable = Indices(kernel.body), exposed(kernel.body)

    def promoted(loop: Node) -> list[Node]:
        if loop.kind != "for" or leaves(loop[3]) or not (first_test := _first_test(loop)):
            return [loop]
        changed = assigned(loop) | unstable
        loads, stores = [], []
        for element in _stored_each_trip(loop[3]):
            buffer = buffers.buffer_of(element)
            if not buffer or not is_fixed(element[1], changed) or element not in loop[3].nodes:
                continue
            index = indices.of(element[1])
            uses = [node for node in loop.nodes if buffers.buffer_of(node) == buffer]
            same = [node for node in uses if indices.of(node[1]) == index]
            apart = [node for node in uses if indices.of(node[1]).is_apart_from(index)]
            is_in_head = not {*same}.isdisjoint(loop[0].nodes + loop[1].nodes)
            if len(same) + len(apart) == len(uses) and not is_in_head:
                kept = variable(names.fresh(f"{buffer}_kept"), element.type)
                loop = loop.changed(dict.fromkeys(same, kept).get)
                loads.append(assignment(kept, element))
                stores.append(assignment(element, kept))
        if not loads:
            return [loop]
        runs = variable(names.fresh("loop_runs"), BOOL)
        return [
            declare(runs, first_test),
            *(declare(load[0]) for load in loads),
            when(runs, *map(evaluate, loads)),
            loop,
            when(runs, *map(evaluate, stores)),
        ]

    return kernel.with_body(with_statements(kernel.body, promoted))


def _first_test(loop: Node) -> Node | None:
    """Whether the loop makes a trip at all, as an expression that can stand before it."""
    if loop[1] is NOTHING or not is_pure(loop[1]):
        return None
    if loop[0] is NOTHING:
        return loop[1]
    start = start_of(loop)
    if not start or not start[0].type.name or not is_pure(start[1]):
        return None
    counter, value = start
    is_plain = value.kind != "cast" and value.type == counter.type
    first = brackets(value if is_plain else cast(counter.type, value))
    return loop[1].substituted({counter.label: first})


def _stored_each_trip(body: Node) -> list[Node]:
    parts = (node for each in body.children if each.kind == "evaluate" for node in certain(each))
    return [whole_of(node[0]) for node in parts if node.kind == "assign"]
