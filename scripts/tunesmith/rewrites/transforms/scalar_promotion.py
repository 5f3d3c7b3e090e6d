"""Keep an element that a loop updates again and again in a variable, and store it once.

Precondition: its buffer overlaps no other, and the kernel reaches it only as `buffer[index]`. The
index does not change in the loop, every other index into that buffer there is provably another
element, and every trip stores to it. So no element is stored that was not stored before. No other
work-item may touch it meanwhile, but that would have been a data race already.
"""

from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.analyses.effects import (
    address_taken,
    assigned,
    certain,
    has_escaping_jump,
    is_fixed,
    is_pure,
    whole_of,
)
from tunesmith.rewrites.analyses.overlap import Index, are_apart
from tunesmith.rewrites.analyses.polynomials import Polynomials
from tunesmith.rewrites.building import Names, brackets, cast, declare, store, when, with_statements
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.tree import Assign, Block, Cast, Element, Evaluate, For, Function, Node
from tunesmith.rewrites.value_types import BOOL
from tunesmith.specs import rewriting as rw


class ScalarPromotion(Rewrite):
    parameters = (rw.REGISTERS,)
    needs = (rw.RESTRICT,)
    phrase = "sums in registers"

    def applies_to(self, original: Original) -> bool:
        kernel = original.kernel
        return _promoted(kernel, original.buffers).body.variables != kernel.body.variables

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        return draft.with_kernel(_promoted(draft.kernel, draft.buffers))


def _promoted(kernel: Function, buffers: Buffers) -> Function:
    polynomials, unstable = Polynomials(kernel.body), address_taken(kernel.body)
    names = Names.beside(kernel)

    def promoted(loop: Node) -> list[Node]:
        if not isinstance(loop, For) or has_escaping_jump(loop.body):
            return [loop]
        if not (first_test := _first_test(loop)):
            return [loop]
        changed, kept = assigned(loop) | unstable, {}
        head = {node for each in (loop.start, loop.test) if each for node in each.nodes}
        for element in _stored_each_trip(loop.body):
            buffer = buffers.buffer_of(element)
            if not buffer or not is_fixed(element.index, changed) or element not in loop.nodes:
                continue
            index = Index.of(element.index, polynomials)
            uses = [each for each in loop.find(Element) if each.buffer == buffer]
            same = [each for each in uses if Index.of(each.index, polynomials) == index]
            apart = [each for each in uses if are_apart(each.index, element.index, polynomials)]
            if len(same) + len(apart) == len(uses) and head.isdisjoint(same):
                name = names.variable(f"{buffer}_kept", element.type)
                loop, kept[name] = loop.replacing(dict.fromkeys(same, name)), element
        if not kept:
            return [loop]
        runs = names.variable("loop_runs", BOOL)
        return [
            declare(runs, first_test),
            *map(declare, kept),
            when(runs, *(store(name, element) for name, element in kept.items())),
            loop,
            when(runs, *(store(element, name) for name, element in kept.items())),
        ]

    return kernel.with_body(with_statements(kernel.body, promoted))


def _first_test(loop: For) -> Node | None:
    """Whether the loop makes a trip at all, as an expression that can stand before it."""
    if not loop.test or not is_pure(loop.test):
        return None
    if not loop.start:
        return loop.test
    if not loop.first_value:
        return None
    counter, value = loop.first_value
    if not counter.type.name or not is_pure(value):
        return None
    is_plain = not isinstance(value, Cast) and value.type == counter.type
    first = brackets(value if is_plain else cast(counter.type, value))
    return loop.test.substituted({counter.name: first})


def _stored_each_trip(body: Block) -> list[Element]:
    parts = (n for each in body.statements if isinstance(each, Evaluate) for n in certain(each))
    places = (whole_of(node.target) for node in parts if isinstance(node, Assign))
    return [each for each in places if isinstance(each, Element)]
