"""Indices as polynomials, to tell whether two are the same element, neighbours, or far apart.

They hold modulo 2 ** 32, so they need not know which conversions wrap around.
"""

import re
from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass

from tunesmith.rewrites.effects import changing, is_fixed
from tunesmith.rewrites.tree import INT, Node

_MODULUS = 2**32
_MOST_TERMS = 32
_WIDE_INTEGER = re.compile(r"u?(?:int|long)[24]?|size_t")
_LANE_NAMES = {f".{name}": lane for lane, each in enumerate("xyzw") for name in (each, f"s{lane}")}

_Terms = Mapping[tuple[str, ...], int]  # a coefficient for each product of symbols


@dataclass(frozen=True)
class Index:
    terms: frozenset[tuple[tuple[str, ...], int]]  # all but the constant one
    constant: int

    def is_apart_from(self, other: "Index") -> bool:
        return self.terms == other.terms and self.constant != other.constant

    def is_multiple_of(self, step: int) -> bool:
        return self.constant % step == 0 and all(factor % step == 0 for _, factor in self.terms)


class Indices:
    """Two indices compare only where the variables in them have not changed in between."""

    def __init__(self, body: Node) -> None:
        self.changing = changing(body)
        self._known: dict[tuple[str, int], _Terms] = {}  # by variable and lane
        for node in body.nodes:
            if node.kind == "declare" and node.label and not node.variables & self.changing:
                self.define(node)

    def define(self, declaration: Node) -> None:
        """From here on its variable stands for its initial value."""
        name, value = declaration[0], declaration[-1]
        if _is_wide_integer(name) and is_fixed(value):
            for lane in name.type.lanes:
                self._known[name.label, lane] = self._terms(value, lane)

    def copy(self) -> "Indices":
        """For what holds only in a part of the kernel."""
        other = copy(self)
        other._known = dict(self._known)
        return other

    def count(self, name: str, start: int, step: int) -> None:
        self._known[name, 0] = {(): start, (f"trips of {name}",): step}

    def of(self, node: Node, lane: int = 0) -> Index:
        terms = {symbols: n % _MODULUS for symbols, n in self._terms(node, lane).items()}
        constant = terms.pop((), 0)
        return Index(frozenset(term for term in terms.items() if term[1]), constant)

    def of_pixel(self, node: Node) -> object:
        """Equal for coordinates that are provably the same."""
        return tuple(self.of(node, lane) for lane in node.type.lanes)

    def value_of(self, node: Node) -> int | None:
        """Of an `int` that is known before the launch."""
        if node.type != INT or (index := self.of(node)).terms:
            return None
        return index.constant - _MODULUS * (2 * index.constant >= _MODULUS)

    def _terms(self, node: Node, lane: int) -> _Terms:
        """A scalar is the same in every lane."""
        lane *= node.type.is_vector
        if node.kind == "number":
            return {(): int(node.label)}
        if node.kind == "variable" and (node.label, lane) in self._known:
            return self._known[node.label, lane]
        is_integral = all(map(_is_wide_integer, (node, *node.children)))
        found = self._worked_out(node, lane) if is_integral else None
        return {(f"{node} lane {lane}",): 1} if found is None else found

    def _worked_out(self, node: Node, lane: int) -> _Terms | None:
        match node.kind, node.label, node.children:
            case ("brackets", _, [inner]) | ("unary", "+", [inner]):
                return self._terms(inner, lane)
            case "cast" | "list", _, [inner] if _keeps_lanes(node, inner):
                return self._terms(inner, lane)
            case "list", _, parts if len(parts) == len(node.type.lanes) > 1:
                return self._terms(parts[lane], 0)
            case "member", name, [vector] if name in _LANE_NAMES:
                return self._terms(vector, _LANE_NAMES[name])
            case "unary", "-", [inner]:
                return _combined({}, "-", self._terms(inner, lane))
            case "binary", "+" | "-" | "*", operands:
                left, right = (self._terms(each, lane) for each in operands)
                is_short = len(left) * len(right) <= _MOST_TERMS
                return _combined(left, node.label, right) if is_short else None
            case "binary", "/", operands:
                top, bottom = (self.value_of(each) or 0 for each in operands)
                return {(): top // bottom} if top > 0 and bottom > 0 else None
        return None


def _keeps_lanes(outer: Node, inner: Node) -> bool:
    """A scalar in a vector's brackets fills every lane, but in braces only the first."""
    return outer.type == inner.type or (outer.kind == "cast" and not inner.type.is_vector)


def _is_wide_integer(node: Node) -> bool:
    return bool(_WIDE_INTEGER.fullmatch(node.type.name))


def _combined(left: _Terms, operator: str, right: _Terms) -> _Terms:
    total = Counter(() if operator == "*" else left)
    for symbols, factor in right.items():
        if operator == "*":
            for others, scale in left.items():
                total[tuple(sorted(symbols + others))] += factor * scale
        else:
            total[symbols] += factor if operator == "+" else -factor
    return total
