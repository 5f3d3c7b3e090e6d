"""Reals and text can be compared, and nothing else: their codes are no numbers to reckon with."""

from collections.abc import Iterator, Mapping, Sequence

from tunesmith.expressions.codes import RealCode, TextCode, Value, code_of
from tunesmith.expressions.parsing import Call, Node

_ORDERINGS = ("<", "<=", ">", ">=")


def misuses(node: Node, non_integers: Mapping[str, Sequence[Value]]) -> Iterator[str]:
    """`non_integers` has the values of each parameter that takes reals or text."""
    if isinstance(node, RealCode | TextCode):
        yield "a real or a text can only be compared with a parameter that takes such values"
    elif isinstance(node, str) and node in non_integers:
        example = f"{node} == {non_integers[node][0]!r}"
        yield f"`{node}` is not an integer, so it can only be compared, as in `{example}`"
    elif isinstance(node, Call):
        named = [each for each in node.operands if isinstance(each, str) and each in non_integers]
        if named and node.operator in ("==", "!=", *_ORDERINGS):
            yield from _miscomparisons(node, named[0], non_integers)
        else:
            for operand in node.operands:
                yield from misuses(operand, non_integers)


def _miscomparisons(
    node: Call, name: str, non_integers: Mapping[str, Sequence[Value]]
) -> Iterator[str]:
    values, other = non_integers[name], node.operands[node.operands[0] == name]
    own = [code_of(value) for value in values]
    is_parameter = isinstance(other, str) and other in non_integers
    others = [*map(code_of, non_integers[str(other)])] if is_parameter else [other]
    if node.operator in _ORDERINGS:
        if not all(isinstance(code, RealCode) for code in (*own, *others)):
            yield f"to order `{name}`, write its values and the bound as reals, such as 2.0"
    elif {*own}.isdisjoint(others):
        listed = ", ".join(map(repr, values))
        yield f"`{name}` is compared with what is none of its values ({listed:.200})"
