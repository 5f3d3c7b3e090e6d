"""Do a work-item's items in step, with their loops merged, so that they share loads and sums.

Each statement is repeated only in the dimensions in which it differs, and a loop whose head is the
same for all items is written once. Each item keeps the order of its own statements, so this is one
of the orders in which a device may run independent work-items.

Precondition: that of `coarsening`, and the items never return at different places after a store.
Items that disagree on a guard such as `if (i < n)` start anew, one by one, before any store.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import product

from tunesmith.rewrites.analyses.uniformity import Axes, Uniformity
from tunesmith.rewrites.building import Names, binary, block, declare, number, when
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite, Terms, most_copies
from tunesmith.rewrites.transforms.coarsening import Items, as_one_item, items_term, one_by_one
from tunesmith.rewrites.transforms.global_ids import with_global_ids
from tunesmith.rewrites.transforms.store_splitting import with_stores_apart
from tunesmith.rewrites.tree import Block, Function, If, Jump, Label, Node, Variable, Verbatim
from tunesmith.rewrites.value_types import BOOL
from tunesmith.specs import rewriting as rw

_Item = dict[int, int]  # its place in each dimension


class UnrollAndJam(Rewrite):
    parameters = (rw.MERGE,)
    phrase = "loops merged"

    def applies_to(self, original: Original) -> bool:
        if not original.free_axes or most_copies(original.kernel.body) < 2:
            return False
        counts = (2,) * original.dimensions
        return _Jammer(
            *as_one_item(with_global_ids(original.kernel, counts), counts, 0)
        ).is_possible

    def constraints(self, original: Original, term: Terms) -> Iterator[str]:
        yield f"{rw.MERGE} < {items_term(term)}"
        yield f"{copies_term(term)} <= {most_copies(original.kernel.body)}"

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        assert draft.items
        jammer = _Jammer(with_stores_apart(draft.kernel), draft.items)
        if not jammer.is_possible:
            return draft
        body, rest = jammer.jammed(), list[Node]()
        if jammer.fallback:
            singly = one_by_one(draft.kernel, draft.items).statements
            rest = [Jump("return"), Label(f"{jammer.fallback}:"), *singly]
        items = replace(draft.items, are_jammed=True, fallback=rest)
        return replace(draft, kernel=draft.kernel.with_body(body), items=items)

    def finish(self, draft: Draft, chosen: Chosen) -> Draft:
        """The code for items that disagree is seldom run, so later rewrites have not seen it."""
        if not (draft.items and draft.items.fallback):
            return draft
        body = block([draft.kernel.body, *draft.items.fallback])
        return draft.with_kernel(draft.kernel.with_body(body))


def copies_term(term: Terms) -> str:
    """How often a statement may stand in the text."""
    return f"({items_term(term)} if {term[rw.MERGE]} else 1)"


class _Jammer:
    def __init__(self, kernel: Function, items: Items) -> None:
        self._body, self._items, self._names = kernel.body, items, Names.beside(kernel)
        self._uniformity = Uniformity(kernel.body, items.counters)
        self._types = {each.name: each.type for each in kernel.body.find(Variable)}
        self._copies: dict[tuple[str, str], Node] = {}
        self.fallback: str | None = None  # the label at which items that disagree start anew

    @property
    def is_possible(self) -> bool:
        return not self._uniformity.diverges(self._body)

    def jammed(self) -> Block:
        return self._block(self._body)

    def _block(self, node: Block) -> Block:
        return block(new for old in node.statements for new in self._statements(old))

    def _statements(self, node: Node) -> Iterator[Node]:
        uniformity = self._uniformity
        if not uniformity.is_shared(node):
            yield from (self._for_item(node, item) for item in self._each(uniformity.of(node)))
            return
        if isinstance(node, Block):
            yield self._block(node)
            return
        jammed = node.mapped(lambda each: self._block(each) if isinstance(each, Block) else each)
        if isinstance(jammed, If) and (axes := uniformity.of(jammed.test)):  # a guard
            tests = [self._for_item(jammed.test, item) for item in self._each(axes)]
            answers = [self._names.variable("guard", BOOL) for _ in tests]
            yield from map(declare, answers, tests)
            self.fallback = self.fallback or self._names.fresh("one_by_one")
            differences = (binary(answers[0], "!=", other) for other in answers[1:])
            disagree = reduce(lambda left, right: binary(left, "||", right), differences)
            yield when(disagree, Jump("goto", Verbatim((self.fallback,))))
            jammed = replace(jammed, test=answers[0])
        yield jammed

    def _each(self, axes: Axes) -> Iterator[_Item]:
        slowest_first = sorted(axes, reverse=True)
        for places in product(*(range(self._items.counts[axis]) for axis in slowest_first)):
            yield dict(zip(slowest_first, places, strict=True))

    def _for_item(self, node: Node, item: _Item) -> Node:
        values: dict[str, Node] = {self._items.counters[a].name: number(n) for a, n in item.items()}
        for name in sorted(node.variables - values.keys()):
            if axes := self._uniformity.axes[name]:
                key = name, "".join(f"{'xyz'[axis]}{item[axis]}" for axis in sorted(axes))
                if key not in self._copies:
                    self._copies[key] = self._names.variable("_".join(key), self._types[name])
                values[name] = self._copies[key]
        return node.substituted(values)
