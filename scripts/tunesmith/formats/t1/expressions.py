"""T1's Python expressions, translated without running them.

Python's `/` is exact and ours rounds down, so a value is carried as a fraction of two integer
expressions until something rounds or compares it.
"""

import ast
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from tunesmith.expressions import Expression, Value
from tunesmith.expressions.parsing import BIT_OPERATORS, COMPARISONS, MAX_CHARACTERS

MAX_VALUES = 10_000


class _Ratio(NamedTuple):
    over: str
    under: str = "1"


def _parsed(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"an expression may have at most {MAX_CHARACTERS} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, MemoryError):
        raise ValueError(f"cannot read `{text}`") from None


def _is_test(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_test, node.values))
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def _literal(node: ast.expr) -> str | float | None:
    """If it is a text, or a number with a fraction."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=float(real)) if real % 1 > 0:
            return real
    return None


def _times(*factors: str) -> str:
    kept = [factor for factor in factors if factor != "1"] or ["1"]
    return kept[0] if len(kept) == 1 else f"({' * '.join(kept)})"


class Translator:
    """`lists` are what `max(name)` and `name[0]` see: value lists, and `ProblemSize`."""

    def __init__(self, lists: Mapping[str, Sequence[Value]]) -> None:
        self._lists = lists
        self._not_integers = {
            name
            for name, values in lists.items()
            if name != "ProblemSize" and not all(isinstance(each, int) for each in values)
        }

    def condition(self, text: str) -> str:
        return self._ratio(_parsed(text)).over

    def integer(self, text: str) -> str:
        return self._truncated(self._ratio(_parsed(text)))

    def values(self, text: str) -> list[Value]:
        """Where one number has a fraction, all are reals."""
        node = _parsed(text)
        is_single = isinstance(node, ast.Constant | ast.UnaryOp)
        values = [self._value(node, {})] if is_single else self._sequence(node)
        has_reals = any(isinstance(each, float) for each in values)
        return [float(each) if has_reals and isinstance(each, int) else each for each in values]

    def _sequence(self, node: ast.expr) -> list[Value]:
        values: Sequence[Value]
        match node:
            case ast.List(elts=items) | ast.Tuple(elts=items):
                values = [self._value(item, {}) for item in items]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                values = self._sequence(left) + self._sequence(right)
            case ast.Call(func=ast.Name(id="list"), args=[inner]):
                values = self._sequence(inner)
            case ast.Call(func=ast.Name(id="range"), args=bounds) if 1 <= len(bounds) <= 3:
                values = range(*(self._number(each, {}) for each in bounds))[: MAX_VALUES + 1]
            case ast.ListComp(elt=item, generators=[loop]) if isinstance(loop.target, ast.Name):
                counted = (self._number(ast.Constant(v), {}) for v in self._sequence(loop.iter))
                scopes = ({loop.target.id: value} for value in counted)
                kept = (s for s in scopes if all(self._number(test, s) for test in loop.ifs))
                values = [self._value(item, scope) for scope in kept]
            case _:
                raise ValueError(f"`{ast.unparse(node)}` is no list, range or comprehension")
        if len(values) > MAX_VALUES:
            raise ValueError(f"a parameter may have at most {MAX_VALUES} values")
        return list(values)

    def _number(self, node: ast.expr, scope: Mapping[str, int]) -> int:
        if not isinstance(value := self._value(node, scope), int):
            raise ValueError(f"`{ast.unparse(node)}` is not an integer")
        return value

    def _value(self, node: ast.expr, scope: Mapping[str, int]) -> Value:
        if (literal := _literal(node)) is not None:
            return literal
        over, under = map(Expression, self._ratio(node))
        if unknown := (over.names | under.names) - scope.keys():
            raise ValueError(f"`{min(unknown)}` has no value here")
        numerator, denominator = over.value(scope), under.value(scope)
        if denominator == 0:
            raise ValueError(f"`{ast.unparse(node)}` divides by zero")
        return numerator / denominator if numerator % denominator else numerator // denominator

    def _ratio(self, node: ast.expr) -> _Ratio:
        ratio = self._translated(node)
        if len(ratio.over) + len(ratio.under) > MAX_CHARACTERS:
            raise ValueError(f"in integers, it would have over {MAX_CHARACTERS} characters")
        return ratio

    def _whole(self, node: ast.expr) -> str:
        over, under = self._ratio(node)
        if under != "1":
            raise ValueError(
                f"`{ast.unparse(node)}` may be a fraction; round it with `//` or `int`"
            )
        return over

    def _translated(self, node: ast.expr) -> _Ratio:
        match node:
            case ast.Constant(value=int(value) | float(value)) if abs(value) < 2**62:
                exact = Fraction(str(value + 0))
                return _Ratio(str(exact.numerator), str(exact.denominator))
            case ast.Name(id=name):
                return _Ratio(name)
            case ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=int(index))) if (
                index < len(self._lists.get(name, ()))
            ):
                return _Ratio(f"({self._lists[name][index]})")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _Ratio(f"(not {self._ratio(operand).over})")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                over, under = self._ratio(operand)
                return _Ratio(f"(-{over})", under)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.BoolOp(op=operator, values=[first, *others]) if not _is_test(node):
                rest = ast.BoolOp(operator, others) if len(others) > 1 else others[0]
                taken, other = (rest, first) if isinstance(operator, ast.And) else (first, rest)
                return self._ratio(ast.IfExp(first, taken, other))  # Python gives an operand
            case ast.BoolOp(op=operator, values=values):
                word = " and " if isinstance(operator, ast.And) else " or "
                return _Ratio(f"({word.join(self._ratio(each).over for each in values)})")
            case ast.Compare(left=left, ops=operators, comparators=rights):
                tests = map(self._comparison, [left, *rights], operators, rights)
                return _Ratio(f"({' and '.join(tests)})")
            case ast.IfExp(test=test, body=body, orelse=orelse):
                condition = self._ratio(test).over
                pairs = zip(self._ratio(body), self._ratio(orelse), strict=True)
                return _Ratio(
                    *(a if a == b else f"({a} if {condition} else {b})" for a, b in pairs)
                )
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=arguments):
                if called := self._call(name, arguments):
                    return _Ratio(called)
        raise ValueError(f"`{ast.unparse(node)}` is not integer arithmetic")

    def _arithmetic(self, node: ast.BinOp) -> _Ratio:
        if symbol := BIT_OPERATORS.get(type(node.op)):
            return _Ratio(f"({self._whole(node.left)} {symbol} {self._whole(node.right)})")
        (a, b), (c, d) = self._ratio(node.left), self._ratio(node.right)
        match node.op:
            case ast.Add() | ast.Sub() | ast.Mod():
                symbol = {ast.Add: "+", ast.Sub: "-", ast.Mod: "%"}[type(node.op)]
                return _Ratio(f"({_times(a, d)} {symbol} {_times(c, b)})", _times(b, d))
            case ast.Mult():
                return _Ratio(_times(a, c), _times(b, d))
            case ast.Div():
                return _Ratio(_times(a, d), _times(b, c))
            case ast.FloorDiv():
                return _Ratio(f"({_times(a, d)} / {_times(b, c)})")
            case ast.Pow():
                return _Ratio(f"({self._whole(node.left)} ** {self._whole(node.right)})")
        raise ValueError(f"`{ast.unparse(node)}` is not integer arithmetic")

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> str:
        if isinstance(operator, ast.In | ast.NotIn):
            listed = isinstance(right, ast.List | ast.Tuple | ast.Set)
            items = (
                getattr(right, "elts", []) if listed else map(ast.Constant, self._sequence(right))
            )
            found = " or ".join(self._comparison(left, ast.Eq(), item) for item in items) or "0"
            return f"({found})" if isinstance(operator, ast.In) else f"(not ({found}))"
        if not (symbol := COMPARISONS.get(type(operator))):
            raise ValueError("compare with `==` and `!=`, not with `is`")
        sides = (left, right)
        if any(getattr(side, "id", None) in self._not_integers for side in sides):
            return f" {symbol} ".join(map(ast.unparse, sides))  # specs compare these as they are
        (a, b), (c, d) = self._ratio(left), self._ratio(right)
        # Multiplying by squares keeps the direction, whatever the denominators' signs.
        sign = "1" if symbol in ("==", "!=") else _times(b, d)
        return f"{_times(a, d, sign)} {symbol} {_times(c, b, sign)}"

    def _call(self, name: str, arguments: list[ast.expr]) -> str | None:
        match name, arguments:
            case (("min" | "max"), [ast.Name(id=listed)]) if listed in self._lists:
                items = self._lists[listed]
                if len(whole := [item for item in items if isinstance(item, int)]) == len(items):
                    return f"({min(whole) if name == 'min' else max(whole)})"
                return f"{name}({items[0]}, {', '.join(map(str, items))})"
            case (("min" | "max"), [_, _, *_]) | ("abs", [_]):
                return f"{name}({', '.join(map(self._whole, arguments))})"
            case "int", [value]:
                return self._truncated(self._ratio(value))
            case "floor", [value]:
                return "({} / {})".format(*self._ratio(value))
            case "ceil", [value]:
                return "ceil_div({}, {})".format(*self._ratio(value))
        return None

    @staticmethod
    def _truncated(ratio: _Ratio) -> str:
        a, b = ratio
        return a if b == "1" else f"({a} / {b} if ({a} < 0) == ({b} < 0) else ceil_div({a}, {b}))"
