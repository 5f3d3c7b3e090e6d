"""What each operator means. The arithmetic works alike on integers and on int64 NumPy columns.

Division and remainder round towards minus infinity. A result is undefined after a division by
zero, a shift outside 0..61, or a magnitude of `LIMIT` or more. `and`, `or` and `if` give no weight
to an operand that they skip.
"""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from tunesmith.expressions.codes import code_of
from tunesmith.expressions.parsing import MAX_LITERAL, Node

LIMIT = MAX_LITERAL + 1

_Result = tuple[Any, Any]  # the value, and whether it is defined


def _select(condition: Any, chosen: Any, other: Any) -> Any:
    return other + (chosen - other) * condition


def _total(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], _Result]:
    return lambda a, b: (function(a, b) * 1, True)


def _dividing(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], _Result]:
    return lambda a, b: (function(a, b + (b == 0)), b != 0)


def _multiply(a: Any, b: Any) -> _Result:
    fits = abs((a * 1.0) * (b * 1.0)) < float(LIMIT)
    return a * fits * b, fits


def _shifting(function: Callable[[Any, Any], _Result]) -> Callable[[Any, Any], _Result]:
    def shift(a: Any, b: Any) -> _Result:
        in_range = (b >= 0) & (b < 62)
        value, defined = function(a, 1 << (b * in_range))
        return value, defined & in_range

    return shift


_BINARY: dict[str, Callable[[Any, Any], _Result]] = {
    "+": _total(operator.add),
    "-": _total(operator.sub),
    "*": _multiply,
    "/": _dividing(operator.floordiv),
    "%": _dividing(operator.mod),
    "ceil_div": _dividing(lambda a, b: -(-a // b)),
    "<<": _shifting(_multiply),
    ">>": _shifting(_total(operator.floordiv)),
    "&": _total(operator.and_),
    "|": _total(operator.or_),
    "^": _total(operator.xor),
    "==": _total(operator.eq),
    "!=": _total(operator.ne),
    "<": _total(operator.lt),
    "<=": _total(operator.le),
    ">": _total(operator.gt),
    ">=": _total(operator.ge),
    "min": _total(lambda a, b: _select(a < b, a, b)),
    "max": _total(lambda a, b: _select(a > b, a, b)),
}


def evaluate(node: Node, values: Mapping[str, Any]) -> _Result:
    if isinstance(node, int):
        return node, True
    if isinstance(node, str):
        return code_of(values[node]), True
    (a, a_defined), (b, b_defined), *rest = (evaluate(child, values) for child in node.operands)
    match node.operator:
        case "and":
            return ((a != 0) & (b != 0)) * 1, a_defined & (b_defined | (a == 0))
        case "or":
            return ((a != 0) | (b != 0)) * 1, a_defined & (b_defined | (a != 0))
        case "if":
            c, c_defined = rest[0]
            taken_defined = ((a != 0) & b_defined) | ((a == 0) & c_defined)
            return _select(a != 0, b, c), a_defined & taken_defined
    value, defined = _BINARY[node.operator](a, b)
    defined = defined & a_defined & b_defined & (abs(value) < LIMIT)
    return value * defined, defined
