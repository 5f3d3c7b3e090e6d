"""Indices as polynomials, to tell whether two are the same element, neighbours, or far apart.

They hold modulo 2 ** 32, so they need not know which conversions wrap around.
"""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass

from tunesmith.rewrites.effects import changing, is_pure, reads_memory
from tunesmith.rewrites.tree import Node

_MODULUS = 2**32
_MOST_TERMS = 32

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
        self._known: dict[str, _Terms] = {}
        for node in body.nodes:
            if node.kind == "declare" and node.label and not node.variables & self.changing:
                self.define(node)

    def define(self, declaration: Node) -> None:
        """From here on its variable stands for its initial value."""
        name, value = declaration[0], declaration[-1]
        if _is_wide_integer(name) and is_pure(value) and not reads_memory(value):
            self._known[name.label] = self._terms(value)

    def copy(self) -> "Indices":
        """For what holds only in a part of the kernel."""
        other = copy(self)
        other._known = dict(self._known)
        return other

    def count(self, name: str, start: int, step: int) -> None:
        self._known[name] = {(): start, (f"trips of {name}",): step}

    def of(self, node: Node) -> Index:
        terms = {symbols: factor % _MODULUS for symbols, factor in self._terms(node).items()}
        constant = terms.pop((), 0)
        return Index(frozenset(term for term in terms.items() if term[1]), constant)

    def _terms(self, node: Node) -> _Terms:
        if node.kind == "number":
            return {(): int(node.label)}
        if node.kind == "variable" and node.label in self._known:
            return self._known[node.label]
        if _is_wide_integer(node) and all(map(_is_wide_integer, node.children)):
            if node.kind in ("brackets", "cast"):
                return self._terms(node[0])
            if node.kind == "binary" and node.label in ("+", "-", "*"):
                left, right = self._terms(node[0]), self._terms(node[1])
                if len(left) * len(right) <= _MOST_TERMS:
                    return _combined(left, node.label, right)
        return {(str(node),): 1}


def _is_wide_integer(node: Node) -> bool:
    return node.type.form == "integer" and node.type.size >= 4 and not node.type.is_vector


def _combined(left: _Terms, operator: str, right: _Terms) -> _Terms:
    total = Counter(() if operator == "*" else left)
    for symbols, factor in right.items():
        if operator == "*":
            for others, scale in left.items():
                total[tuple(sorted(symbols + others))] += factor * scale
        else:
            total[symbols] += factor if operator == "+" else -factor
    return total
