"""Work out an integer expression before the launch, exactly as a device would."""

import operator
from collections.abc import Callable, Mapping

from tunesmith.rewrites.tree import (
    Aggregate,
    Binary,
    Brackets,
    Call,
    Cast,
    Choice,
    Member,
    Node,
    Number,
    Unary,
    Variable,
)
from tunesmith.rewrites.value_types import Type

Known = Mapping[tuple[str, int], int]  # by variable and lane

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
}
_TESTS: dict[str, Callable[[int, int], bool]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne},
}


def value_of(node: Node, known: Known, lane: int = 0) -> int | None:
    """None unless it is known, and has no effect."""
    if not node.type.bits:
        return None
    value = _unwrapped(node, known, lane * node.type.is_vector)
    return None if value is None else wrapped(value, node.type)


def wrapped(value: int, type: Type) -> int:
    if type.bits == 1:
        return int(value != 0)
    half = 1 << type.bits - 1 if type.is_signed else 0
    return (value + half) % (1 << type.bits) - half


def lane_of(node: Node, lane: int) -> tuple[Node, int] | None:
    """The operand, and its lane, whose value one lane of a vector's literal or swizzle is."""
    match node:
        case Member(vector) if vector.type.is_vector and lane < len(lanes := lanes_of(node)):
            return vector, lanes[lane]
        case Aggregate(children=[inner]) if inner.type == node.type:
            return inner, lane
        case Aggregate(children=parts) if len(parts) == len(node.type.lanes) > 1:
            return parts[lane], 0
    return None


def lanes_of(swizzle: Member) -> list[int]:
    name, lanes = swizzle.name.lower(), swizzle.whole.type.lanes
    if name[0] == "s":
        return [int(digit, 16) for digit in name[1:]]
    half = (len(lanes) + 1) // 2
    named = {"lo": lanes[:half], "hi": lanes[half:], "even": lanes[::2], "odd": lanes[1::2]}
    return [*(named.get(name) or ("xyzwrgba".find(letter) % 4 for letter in name))]


def _unwrapped(node: Node, known: Known, lane: int) -> int | None:
    def of(operand: Node) -> int | None:
        return value_of(operand, known, lane)

    is_scalar = not node.type.is_vector  # a vector's `true` is -1
    match node:
        case Number(value):
            return value
        case Variable(name):
            return known.get((name, lane))
        case Brackets(inner) | Unary("+", inner):
            return of(inner)
        case Cast(_, inner) if is_scalar or inner.type.bits > 1:
            return of(inner)
        case Unary("-" | "~" as sign, inner) if (found := of(inner)) is not None:
            return -found - (sign == "~")
        case Unary("!", inner) if is_scalar and (found := of(inner)) is not None:
            return int(not found)
        case Choice(test, then, otherwise) if not test.type.is_vector:
            return None if (found := of(test)) is None else of(then if found else otherwise)
        case Binary(left, "&&" | "||" as word, right) if is_scalar:
            if (found := of(left)) is not None and bool(found) == (word == "&&"):
                found = of(right)
            return None if found is None else int(found != 0)
        case Binary(left, word, right) if is_scalar or word not in _TESTS:
            first = of(left)
            second = None if first is None else of(right)
            return (
                None if first is None or second is None else _binary(first, word, second, node.type)
            )
        case Call("min" | "max" as word, operands, _, None):
            values = [each for each in map(of, operands) if each is not None]
            return (min if word == "min" else max)(values) if len(values) == 2 else None
    source = lane_of(node, lane)
    return source and value_of(source[0], known, source[1])


def _binary(left: int, word: str, right: int, type: Type) -> int | None:
    if word in ("<<", ">>"):  # OpenCL takes the count modulo the width
        return left << right % type.bits if word == "<<" else left >> right % type.bits
    if word in ("/", "%") and right:
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if word == "/" else left - quotient * right
    function = _ARITHMETIC.get(word) or _TESTS.get(word)
    return int(function(left, right)) if function else None
