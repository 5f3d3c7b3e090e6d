"""May two accesses to one buffer touch the same element? Every answer errs towards yes.

`Index` compares two accesses between which no variable changes. `may_coincide` compares them in
different trips of their loops, from the loops' bounds and the tests that they have passed.

Kernels index with `row * width + column`, where `width` is an argument. Such a product is outside
the affine sets that a library such as isl decides, so it is split into row and column here.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tunesmith.rewrites.analyses.effects import (
    address_taken,
    has_escaping_jump,
    is_fixed,
    is_pure,
    reads_memory,
)
from tunesmith.rewrites.analyses.loops import counted
from tunesmith.rewrites.analyses.polynomials import (
    Monomial,
    Polynomials,
    Terms,
    Width,
    difference,
    reduced,
    total,
)
from tunesmith.rewrites.building import binary
from tunesmith.rewrites.built_ins import IDS
from tunesmith.rewrites.tree import (
    Access,
    Binary,
    Block,
    Call,
    Cast,
    Declare,
    Element,
    For,
    If,
    Jump,
    Node,
    Unary,
    Variable,
    bare,
)

_MOST_INEQUALITIES = 400
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_ONE: Terms = {(): 1}


@dataclass(frozen=True)
class Index:
    """Two that are equal are the same element."""

    type: str
    terms: frozenset[tuple[Monomial, int]]  # all but the constant one
    constant: int

    @staticmethod
    def of(node: Node, polynomials: Polynomials, lane: int = 0) -> "Index":
        width: Width = 64 if node.type.bits == 64 else 32
        # One with an effect is like no other, even where its value is.
        unique: Terms = {(str(id(node)),): 1}
        terms = reduced(polynomials.terms(node, width, lane) if is_pure(node) else unique, width)
        constant = terms.pop((), 0)
        return Index(node.type.scalar, frozenset(terms.items()), constant)

    def is_multiple_of(self, step: int) -> bool:
        return self.constant % step == 0 and all(factor % step == 0 for _, factor in self.terms)

    def plus(self, step: int) -> "Index":
        return replace(self, constant=self.constant + step)


def are_apart(first: Node, second: Node, polynomials: Polynomials) -> bool:
    """Of two indices. Modulo 2 ** 32, this need not know which conversions wrap around."""
    distance = difference(polynomials.terms(first, 32), polynomials.terms(second, 32))
    return reduced(distance, 32).keys() == {()}


class Site(NamedTuple):
    """An access or a call, with the tests that hold there."""

    node: Node
    facts: tuple[Node, ...]

    @property
    def subscript(self) -> Node:
        assert isinstance(self.node, Element)
        return self.node.index


def sites_in(body: Block, polynomials: Polynomials) -> list[Site]:
    """Also defines the variables that follow from the counters of their loops."""
    unstable = address_taken(body)

    def walk(node: Node, facts: tuple[Node, ...], changing: set[str]) -> Iterator[Site]:
        def holding(test: Node, holds: bool) -> tuple[Node, ...]:
            return (*facts, *(t for t in _comparisons(test, holds) if is_fixed(t, changing)))

        if isinstance(node, Access | Call):
            yield Site(node, facts)
        if isinstance(node, Declare) and node.variables.isdisjoint(changing):
            polynomials.define(node.variable, node.value)
        bounds = counted(node, unstable)
        if bounds and isinstance(node, For) and node.test:
            yield from walk(node.start, facts, changing) if node.start else ()
            counter, start = bounds.counter, bounds.start
            if start and is_fixed(start, changing):
                facts += (binary(counter, ">=" if bounds.step > 0 else "<=", start),)
            changing = changing - {counter.name}
            yield from walk(node.body, holding(node.test, True), changing)
        elif isinstance(node, If):
            yield from walk(node.test, facts, changing)
            for branch, holds in zip(node.branches, (True, False), strict=False):
                yield from walk(branch, holding(node.test, holds), changing)
        else:
            for child in node.children:
                yield from walk(child, facts, changing)
                if isinstance(child, If) and not _may_be_entered(node) and _ends(child.then):
                    facts = holding(child.test, False)

    return [*walk(body, (), polynomials.changing)]


def may_coincide(
    first: Site,
    second: Site,
    polynomials: Polynomials,
    varying: Collection[str],
    counter: Variable | None = None,
) -> bool:
    """`varying` variables may have other values at `second`, and `counter` has a larger one."""

    def later(terms: Terms) -> Terms:
        def renamed(symbol: str) -> str:
            node = polynomials.symbols[symbol]
            return symbol + "'" * (reads_memory(node) or not node.variables.isdisjoint(varying))

        return {tuple(sorted(map(renamed, symbols))): n for symbols, n in terms.items()}

    def distance(one: Node, other: Node, width: Width) -> Terms:
        found = difference(later(polynomials.terms(other, width)), polynomials.terms(one, width))
        return reduced(found, width)

    indices = first.subscript, second.subscript
    if not all(map(is_pure, indices)):
        return True
    residue = distance(*indices, 32)
    if residue.keys() == {()}:
        return False
    facts = [*_inequalities(first, polynomials), *map(later, _inequalities(second, polynomials))]
    if counter:
        trips = distance(counter, counter, 32)
        if counter.type.bits == 32 and residue in (trips, reduced(difference({}, trips), 32)):
            return False
        facts.append(difference(distance(counter, counter, 0), _ONE))
    return _may_be_zero(distance(*indices, 0), facts)


def _comparisons(test: Node, holds: bool) -> Iterator[Node]:
    """Those that are true if the test holds, or if it does not."""
    match bare(test):
        case Unary("!", inner):
            yield from _comparisons(inner, not holds)
        case Binary(left, "&&" | "||" as word, right) if holds == (word == "&&"):
            yield from _comparisons(left, holds)
            yield from _comparisons(right, holds)
        case Binary(left, word, right) if word in _OPPOSITE and left.type.bits:
            yield binary(left, word if holds else _OPPOSITE[word], right)


def _ends(branch: Block) -> bool:
    return any(isinstance(each, Jump) for each in branch.statements)


def _may_be_entered(node: Node) -> bool:
    return has_escaping_jump(node, ("break", "continue", "return"))


def _inequalities(site: Site, polynomials: Polynomials) -> Iterator[Terms]:
    """Each is at least 0. Ids are taken to be below 2 ** 31."""
    found = [polynomials.terms(site.subscript, 0)]
    for test in site.facts:
        assert isinstance(test, Binary)
        low, high = (polynomials.terms(each, 0) for each in (test.left, test.right))
        low, high = (low, high) if test.operator[0] == "<" else (high, low)
        found.append(difference(difference(high, low), {(): "=" not in test.operator}))
    yield from found[1:]
    for symbol in {symbol for terms in found for symbols in terms for symbol in symbols}:
        match polynomials.symbols[symbol]:
            case Cast(_, Call(name)) as id if name in IDS and id.type.bits >= 32:
                yield {(symbol,): 1}


def _may_be_zero(distance: Terms, facts: Sequence[Terms]) -> bool:
    """`rows * stride + columns` is 0 only if both are, where the columns stay within the stride."""
    if not _is_satisfiable([*facts, *_zero(distance)]):
        return False
    for stride in sorted({name for symbols in distance if len(symbols) == 2 for name in symbols}):
        columns = {symbols: n for symbols, n in distance.items() if stride not in symbols}
        rows = {
            (*symbols[: symbols.index(stride)], *symbols[symbols.index(stride) + 1 :]): n
            for symbols, n in distance.items()
            if stride in symbols
        }
        escapes = (difference(side, {(stride,): 1}) for side in _zero(columns))
        if not any(_is_satisfiable([*facts, each]) for each in escapes):
            return _may_be_zero(rows, [*facts, *_zero(columns)])
    return True


def _zero(terms: Terms) -> tuple[Terms, Terms]:
    return terms, difference({}, terms)


def _is_satisfiable(inequalities: Sequence[Terms]) -> bool:
    """By Fourier-Motzkin elimination, with each product of symbols as an unknown of its own."""
    while unknowns := {symbols for each in inequalities for symbols in each if symbols}:
        unknown = min(unknowns)
        lower = [each for each in inequalities if each.get(unknown, 0) > 0]
        upper = [each for each in inequalities if each.get(unknown, 0) < 0]
        if len(lower) * len(upper) > _MOST_INEQUALITIES:
            return True
        inequalities = [reduced(each, 0) for each in inequalities if not each.get(unknown)] + [
            total(total({}, low, -high[unknown]), high, low[unknown])
            for low in lower
            for high in upper
        ]
    return all(each.get((), 0) >= 0 for each in inequalities)
