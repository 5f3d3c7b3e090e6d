"""Interval arithmetic: what an expression can still be while some of its names are open.

Bounds cover every defined value. They are floats, and are given up where floats skip integers.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tunesmith.expressions.evaluation import LIMIT, evaluate
from tunesmith.expressions.parsing import Call, Node

_Bounds = tuple[Any, Any]  # least and greatest, as numbers or NumPy columns

_EXACT = 2.0**52
_ANY = 2.0 * LIMIT  # stays beyond `_EXACT` whatever exact bound is added to it


def may_hold(node: Node, values: Mapping[str, Any], ranges: Mapping[str, tuple[int, int]]) -> Any:
    """False only where no choice within `ranges` makes the expression hold."""
    return _truth(_bounds(node, values, ranges))[1]


def _bounds(node: Node, values: Mapping[str, Any], ranges: Mapping[str, _Bounds]) -> _Bounds:
    if isinstance(node, int):
        low, high = node, node
    elif isinstance(node, str):
        low, high = ranges[node] if node in ranges else (values[node], values[node])
    else:
        low, high = _apply(node.operator, *(_bounds(n, values, ranges) for n in node.operands))
    return (
        np.where(low < -_EXACT, -_ANY, np.minimum(low, _EXACT)),
        np.where(high > _EXACT, _ANY, np.maximum(high, -_EXACT)),
    )


def _truth(a: _Bounds) -> _Bounds:
    return (a[0] > 0) | (a[1] < 0), (a[0] != 0) | (a[1] != 0)


def _apply(operator: str, a: _Bounds, b: _Bounds, c: _Bounds = (0, 0)) -> _Bounds:
    match operator:
        case "+":
            return a[0] + b[0], a[1] + b[1]
        case "-":
            return a[0] - b[1], a[1] - b[0]
        case "*":
            return _extremes(np.multiply, a, b)
        case "min" | "max":
            pick = np.minimum if operator == "min" else np.maximum
            return pick(a[0], b[0]), pick(a[1], b[1])
        case "<":
            return a[1] < b[0], a[0] < b[1]
        case "<=":
            return a[1] <= b[0], a[0] <= b[1]
        case ">" | ">=":
            return _apply(operator.replace(">", "<"), b, a)
        case "!=":
            return _truth(_apply("-", a, b))
        case "==":
            surely_differ, may_differ = _apply("!=", a, b)
            return ~may_differ, ~surely_differ
        case "and" | "or":
            return _apply("min" if operator == "and" else "max", _truth(a), _truth(b))
        case "if":
            surely, possibly = _truth(a)
            return (
                np.minimum(np.where(possibly, b[0], _ANY), np.where(surely, _ANY, c[0])),
                np.maximum(np.where(possibly, b[1], -_ANY), np.where(surely, -_ANY, c[1])),
            )
    applies, (low, high) = _for_usual_signs(operator, a, b)
    low, high = np.where(applies, low, -_ANY), np.where(applies, high, _ANY)
    settled = (a[0] == a[1]) & (b[0] == b[1])
    if not settled.any():
        return low, high
    operands = {"a": a[0].astype(np.int64), "b": b[0].astype(np.int64)}
    value, _ = evaluate(Call(operator, ("a", "b")), operands)
    return np.where(settled, value, low), np.where(settled, value, high)


def _for_usual_signs(operator: str, a: _Bounds, b: _Bounds) -> tuple[Any, _Bounds]:
    """Where the rule applies, and its bounds."""
    match operator:
        case "/" | "ceil_div":
            low, high = _extremes(np.divide, a, (np.maximum(b[0], 1), np.maximum(b[1], 1)))
            rounded = np.floor if operator == "/" else np.ceil
            return (b[0] >= 0) & (a[0] > -_ANY) & (a[1] < _ANY), (rounded(low), rounded(high))
        case "%":
            unchanged = (a[0] >= 0) & (a[1] < b[0])
            return b[0] >= 0, (np.where(unchanged, a[0], 0), np.where(unchanged, a[1], b[1]))
        case "<<" | ">>":
            factor = np.ldexp(1.0, _shift(b[0])), np.ldexp(1.0, _shift(b[1]))
            if operator == ">>":
                return _for_usual_signs("/", a, factor)
            return True, _extremes(np.multiply, a, factor)
    return (a[0] >= 0) & (b[0] >= 0), (0, a[1] + b[1])  # &, | and ^


def _shift(bound: Any) -> Any:
    return np.clip(bound, 0, 61).astype(np.int32)


def _extremes(function: np.ufunc, a: _Bounds, b: _Bounds) -> _Bounds:
    p, q, r, s = (function(x, y) for x in a for y in b)
    return (
        np.minimum(np.minimum(p, q), np.minimum(r, s)),
        np.maximum(np.maximum(p, q), np.maximum(r, s)),
    )
