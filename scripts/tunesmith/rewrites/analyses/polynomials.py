"""Integer expressions as polynomials, whose symbols stand for all that is no sum or product."""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from typing import Literal, Self

from tunesmith.rewrites.analyses.effects import changing, is_fixed
from tunesmith.rewrites.analyses.folding import lane_of, value_of, wrapped
from tunesmith.rewrites.tree import Binary, Brackets, Call, Cast, Declare, Node, Unary, Variable

Monomial = tuple[str, ...]
Terms = Mapping[Monomial, int]  # the coefficients
Width = Literal[0, 32, 64]  # it holds modulo 2 to this power; 0: among the integers

_MOST_TERMS = 32


class Polynomials:
    """Two of them compare only where the variables in them have not changed in between."""

    def __init__(self, body: Node) -> None:
        self.changing = changing(body)
        self.symbols: dict[str, Node] = {}  # what each stands for
        self._values: dict[str, Node] = {}
        self._expanded: dict[tuple[str, int, int], Terms] = {}  # by variable, lane and width
        for node in body.find(Declare):
            if node.variables.isdisjoint(self.changing):
                self.define(node.variable, node.value)

    def define(self, name: Variable, value: Node | None) -> None:
        """From here on the variable stands for this value."""
        if value and name.type.bits >= 32 and is_fixed(value, [name.name]):
            self._values[name.name] = value

    def copy(self) -> Self:
        """For what holds only in a part of the kernel."""
        other = copy(self)
        other._values, other._expanded = dict(self._values), {}
        return other

    def terms(self, node: Node, width: Width, lane: int = 0) -> Terms:
        """A scalar is the same in every lane."""
        lane *= node.type.is_vector
        if (value := None if node.variables else value_of(node, {}, lane)) is not None:
            return {(): value}
        if node.type.bits == 32 and width == 64:  # it has wrapped around before it is widened
            narrow = reduced(self.terms(node, 32, lane), 32)
            if narrow.keys() <= {()}:
                return {(): wrapped(narrow.get((), 0), node.type)}
            return self._symbol(f"{sorted(narrow.items())}", node)
        # A signed sum never overflows, since that is undefined.
        is_plain = node.type.bits >= 32 and (width or node.type.is_signed)
        found = self._worked_out(node, width, lane) if is_plain else None
        return self._symbol(f"{node} lane {lane}", node) if found is None else found

    def _symbol(self, text: str, node: Node) -> Terms:
        name = f"{node.type.scalar} {text}"
        self.symbols[name] = node
        return {(name,): 1}

    def _worked_out(self, node: Node, width: Width, lane: int) -> Terms | None:
        def of(operand: Node) -> Terms:
            return self.terms(operand, width, lane)

        match node:
            case Variable(name) if name in self._values:
                if (name, lane, width) not in self._expanded:
                    self._expanded[name, lane, width] = of(self._values[name])
                return self._expanded[name, lane, width]
            case Brackets(inner) | Unary("+", inner):
                return of(inner)
            case Cast(_, inner) if inner.type.bits >= 32:
                is_exact = inner.type.is_signed and inner.type.bits <= node.type.bits
                return of(inner) if width or is_exact else None
            case Unary("-", inner):
                return difference({}, of(inner))
            case Binary(left, "+", right):
                return total(of(left), of(right))
            case Binary(left, "-", right):
                return difference(of(left), of(right))
            # Beyond 24 bits, `mul24` and `mad24` give what the device likes.
            case Binary(left, "*", right) | Call("mul24", (left, right), _, None):
                return product(of(left), of(right))
            case Call("mad24", (left, right, addend), _, None):
                scaled = product(of(left), of(right))
                return None if scaled is None else total(scaled, of(addend))
            case Binary(left, "<<", right) if width and (count := of(right)).keys() <= {()}:
                return product(of(left), {(): 1 << count.get((), 0) % node.type.bits})
        source = lane_of(node, lane)
        return self.terms(source[0], width, source[1]) if source else None


def reduced(terms: Terms, width: Width) -> dict[Monomial, int]:
    """With no coefficient that is 0."""
    factors = {symbols: n % (1 << width) if width else n for symbols, n in terms.items()}
    return {symbols: n for symbols, n in factors.items() if n}


def total(left: Terms, right: Terms, scale: int = 1) -> Terms:
    found = dict(left)
    for symbols, factor in right.items():
        found[symbols] = found.get(symbols, 0) + scale * factor
    return reduced(found, 0)


def difference(left: Terms, right: Terms) -> Terms:
    return total(left, right, -1)


def product(left: Terms, right: Terms) -> Terms | None:
    """None if it would be long."""
    if len(left) * len(right) > _MOST_TERMS:
        return None
    found = Counter[Monomial]()
    for symbols, factor in left.items():
        for others, scale in right.items():
            found[tuple(sorted(symbols + others))] += factor * scale
    return found
