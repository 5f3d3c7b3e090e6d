"""Turn the text of an expression into a small tree. Nothing is ever executed."""

import ast
import keyword
import re
import warnings
from typing import NamedTuple, TypeAlias

from tunesmith.expressions.codes import code_of

MAX_CHARACTERS = 4000
MAX_DEPTH = 100
MAX_NODES = 4000
MAX_LITERAL = 2**62 - 1


class ExpressionError(ValueError):
    """An expression that cannot be parsed, or that has no value."""


class Call(NamedTuple):
    """`if` takes a condition and two values; every other operator takes two operands."""

    operator: str
    operands: tuple["Node", ...]


Node: TypeAlias = int | str | Call

BIT_OPERATORS: dict[type[ast.AST], str] = {
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
}
COMPARISONS: dict[type[ast.AST], str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "/",
    ast.Mod: "%",
    **BIT_OPERATORS,
    **COMPARISONS,
}
_C_SPELLINGS = {"&&": " and ", "||": " or ", "true": "1", "false": "0"}
_PYTHON_WORDS = {"and", "or", "not", "if", "else", "in", "True", "False"}
_NAME_PREFIX = "v_"
_RESPELLED = re.compile(r"""'[^']*'|"[^"]*"|&&|\|\||!(?!=)|\b[A-Za-z_]\w*""")
_GRAMMAR = (
    "use integers, names, + - * / % << >> & | ^, comparisons, and, or, not, `a if c else b`, "
    "`x in (1, 2)`, min, max, abs, ceil_div and round_up"
)


def parse(text: str) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"an expression may have at most {MAX_CHARACTERS} characters")
    source = _RESPELLED.sub(_respell, " ".join(text.split()))
    try:
        if not source.isascii() or "#" in source or "~" in text:
            raise SyntaxError
        with warnings.catch_warnings(action="ignore"):
            syntax = ast.parse(source.strip(), mode="eval")
        tree = _convert(syntax.body)
    except SyntaxError:
        raise ExpressionError(f"cannot read `{text}`; {_GRAMMAR}") from None
    except (RecursionError, MemoryError):
        tree = None
    except ValueError as error:
        raise ExpressionError(f"in `{text}`: {error}") from None
    if tree is None or not _within_limits(tree):
        raise ExpressionError(
            f"an expression may have at most {MAX_DEPTH} levels and {MAX_NODES} terms"
        )
    return tree


def _respell(match: re.Match[str]) -> str:
    """C's operators become Python's, and names such as `lambda` stop being keywords."""
    word = match[0]
    if word == "!":
        return "~"  # binds as tightly as C's `!`, which `not` does not
    if word in _C_SPELLINGS:
        return _C_SPELLINGS[word]
    reserved = keyword.iskeyword(word) or word.startswith(_NAME_PREFIX)
    return _NAME_PREFIX + word if reserved and word not in _PYTHON_WORDS else word


def _within_limits(tree: Node) -> bool:
    level, nodes = [tree], 0
    for _ in range(MAX_DEPTH):
        nodes += len(level)
        if not level or nodes > MAX_NODES:
            break
        level = [child for node in level if isinstance(node, Call) for child in node.operands]
    return not level


def _call(operator: str, *operands: Node) -> Call:
    return Call(operator, operands)


def _fold(operator: str, operands: list[Node]) -> Node:
    """Balanced, so that a long list stays shallow. Only for associative operators."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return _call(operator, _fold(operator, operands[:half]), _fold(operator, operands[half:]))


def _convert(node: ast.expr) -> Node:
    match node:
        case ast.Constant(value=int(value)):
            if value > MAX_LITERAL:
                raise ValueError("a number is too large")
            return int(value)
        case ast.Constant(value=float(literal) | str(literal)):
            return code_of(literal)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=float(real))):
            return code_of(-real)
        case ast.Attribute(value=ast.Name(id="device"), attr=limit):
            return f"device.{limit}"
        case ast.Name(id=name):
            return name.removeprefix(_NAME_PREFIX)
        case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=operand):
            return _call("==", _convert(operand), 0)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _call("-", 0, _convert(operand))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _convert(operand)
        case ast.BinOp(op=ast.Pow(), left=ast.Constant(value=2), right=right):
            return _call("<<", 1, _convert(right))
        case ast.BinOp(op=ast.Pow(), left=left, right=ast.Constant(value=int(n))) if 0 < n < 63:
            return _fold("*", [_convert(left)] * n)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return _call(_OPERATORS[type(operator)], _convert(left), _convert(right))
        case ast.BoolOp(op=operator, values=values):
            return _fold("and" if isinstance(operator, ast.And) else "or", [*map(_convert, values)])
        case ast.Compare(left=left, ops=operators, comparators=rights):
            return _fold("and", [*map(_compare, [left, *rights], operators, rights)])
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return _call("if", _convert(test), _convert(body), _convert(orelse))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _function(name, [*map(_convert, arguments)])
    raise SyntaxError


def _compare(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Node:
    if type(operator) in _OPERATORS:
        return _call(_OPERATORS[type(operator)], _convert(left), _convert(right))
    if not (isinstance(right, ast.Tuple | ast.List | ast.Set) and right.elts):
        raise SyntaxError
    value = _convert(left)
    found = _fold("or", [_call("==", value, _convert(member)) for member in right.elts])
    return found if isinstance(operator, ast.In) else _call("==", found, 0)


def _function(name: str, arguments: list[Node]) -> Node:
    match name, arguments:
        case (("min" | "max"), [_, _, *_]):
            return _fold(name, arguments)
        case "abs", [value]:
            return _call("max", value, _call("-", 0, value))
        case "ceil_div", [value, step]:
            return _call("ceil_div", value, step)
        case "round_up", [value, step]:
            return _call("*", _call("ceil_div", value, step), step)
    raise ValueError(f"there is no function `{name}` of {len(arguments)} arguments; {_GRAMMAR}")
