"""Give each work-item several items. An item is the work of one work-item of the original.

Precondition: work-items are independent and never ask about their work-group, the kernel itself
asks for its global id in fixed dimensions, and the grid starts at 0.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tunesmith.rewrites.analyses.effects import changing
from tunesmith.rewrites.building import (
    Names,
    binary,
    block,
    brackets,
    declare,
    number,
    query,
    without_restrict,
)
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Choices, Chosen, Draft, Rewrite, Terms
from tunesmith.rewrites.transforms.queries import answering
from tunesmith.rewrites.tree import (
    Binary,
    Block,
    Declare,
    DeclareShared,
    For,
    Function,
    Increment,
    Jump,
    Label,
    Node,
    Variable,
    Verbatim,
    literal,
)
from tunesmith.rewrites.value_types import INT, SIZE
from tunesmith.rewrites.wording import shape_of
from tunesmith.specs import rewriting as rw

_COUNTS = ((1, 2, 4, 8, 16), (1, 2, 4, 8), (1, 2, 4))
_MOST_ITEMS = 32


@dataclass(frozen=True)
class Items:
    counts: Sequence[int]  # by axis
    counters: Mapping[int, Variable]  # an item's place in its work-item, where there are several
    shared: Sequence[Node]  # samplers and constants may be declared only in the outermost scope
    are_jammed: bool = False  # the body does them all
    fallback: Sequence[Node] = ()  # and this does, where they cannot go in step


class Coarsening(Rewrite):
    parameters = rw.ITEMS
    needs = (rw.GLOBAL_IDS,)
    reads = (rw.STRIDED,)

    def offer(self, original: Original) -> Choices:
        return {rw.ITEMS[axis]: _COUNTS[axis] for axis in original.free_axes}

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        yield f"{items_term(term)} <= {_MOST_ITEMS}"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        counts = [chosen[name] for name in rw.ITEMS]
        kernel, items = as_one_item(draft.kernel, counts, chosen[rw.STRIDED], draft.group)
        return replace(draft, kernel=kernel, items=items).assuming(no_offset=True)

    def finish(self, draft: Draft, chosen: Chosen) -> Draft:
        assert draft.items
        body = draft.kernel.body
        body = body if draft.items.are_jammed else one_by_one(draft.kernel, draft.items)
        kernel = draft.kernel.with_body(block([*draft.items.shared, *body.statements]))
        return replace(draft, kernel=kernel, items=None)

    def words(self, chosen: Mapping[str, object]) -> str:
        return f"{shape_of([chosen[name] for name in rw.ITEMS])} items a work-item"


class Striding(Rewrite):
    """In so many dimensions the items lie a work-group apart. In the others they are adjacent."""

    parameters = (rw.STRIDED,)
    phrase = "strided"

    def offer(self, original: Original) -> Choices:
        axes = original.free_axes
        return {rw.STRIDED: (0, *(axis + 1 for axis in axes))} if axes else {}

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        for axis, name in enumerate(rw.ITEMS, 1):
            yield f"{rw.STRIDED} != {axis} or {term[name]} > 1"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        return draft  # `Coarsening` has read it


def items_term(term: Terms) -> str:
    return " * ".join(name for name in rw.ITEMS if term[name] == name) or "1"


def as_one_item(
    kernel: Function, counts: Sequence[int], strided: int, group: Sequence[int] = ()
) -> tuple[Function, Items]:
    """With a body that does the item to which the counters point."""
    names, start, answers = Names.beside(kernel), list[Node](), dict[tuple[str, int], Node]()
    counters, shares = {}, []
    for axis, count in ((axis, count) for axis, count in enumerate(counts) if count > 1):
        counters[axis] = names.variable(f"item_{'xyz'[axis]}", INT)
        id = answers["get_global_id", axis] = names.variable(f"id_{'xyz'[axis]}", SIZE)
        answers["get_global_size", axis] = binary(
            query("get_global_size", axis), "*", number(count)
        )
        side = number(group[axis], SIZE) if group else query("get_local_size", axis)
        spacing = side if axis < strided else None
        start.append(declare(id, _id(axis, count, counters[axis], spacing)))
        shares.append((id, axis, count, spacing))
    kernel = answering(kernel, answers)
    for share in shares:
        kernel = kernel.changed(partial(_common_to_items, *share))
    statements = kernel.body.statements
    own = block(each for each in statements if not isinstance(each, DeclareShared))
    changed, copies = changing(own), {}
    for each in (each for each in kernel.parameters if each.variable.name in changed):
        copy = names.variable(f"own_{each.variable}", each.variable.type)
        copies[each.variable.name] = copy.name
        start.append(replace(each, variable=copy, value=each.variable))
    body = block([*start, *own.renamed(copies).statements])
    # The copies that several items have of one pointer may lead to the same memory.
    body = body.changed_below(
        lambda n: without_restrict(n) if isinstance(n, Declare) else None, Declare
    )
    shared = [each for each in statements if isinstance(each, DeclareShared)]
    return kernel.with_body(body), Items(counts, counters, shared)


def _id(axis: int, count: int, counter: Node, spacing: Node | None) -> Node:
    """Items lie `spacing` apart, which is a work-group's side, or else next to each other."""
    first = query("get_group_id" if spacing else "get_global_id", axis)
    place = binary(binary(first, "*", number(count)), "+", counter)
    if not spacing:
        return place
    return binary(binary(brackets(place), "*", spacing), "+", query("get_local_id", axis))


def _common_to_items(
    id: Node, axis: int, count: int, spacing: Node | None, node: Node
) -> Node | None:
    """`id % n` or `id / n` where all items have the same, written so that they can share it."""
    if not (
        isinstance(node, Binary) and node.left is id and (divisor := literal(node.right) or 0) > 0
    ):
        return None
    if node.operator == "%" and (side := literal(spacing)) and side % divisor == 0:
        return replace(node, left=query("get_local_id", axis))
    if node.operator == "/" and not spacing and divisor % count == 0:
        return binary(query("get_global_id", axis), "/", number(divisor // count, SIZE))
    return None


def one_by_one(kernel: Function, items: Items) -> Block:
    """Loops that do a work-item's items in turn."""
    body = kernel.body
    if returns := [each for each in body.find(Jump) if each.word == "return"]:
        end = Names.beside(kernel).fresh("next_item")
        inner = body.replacing(dict.fromkeys(returns, Jump("goto", Verbatim((end,)))))
        body = block([inner, Label(f"{end}:")])
    for axis, counter in items.counters.items():
        test = binary(counter, "<", number(items.counts[axis]))
        advance = Increment(counter, "+=", number(1), type=INT)
        body = block([For(declare(counter, number(0)), test, advance, body)])
    return body
