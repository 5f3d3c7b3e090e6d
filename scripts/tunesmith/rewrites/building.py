"""Make new nodes, with names that the program does not use."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from tunesmith.rewrites.tree import (
    COMPOUND,
    Assign,
    Binary,
    Block,
    Brackets,
    Call,
    Cast,
    Declare,
    Element,
    Evaluate,
    Function,
    If,
    N,
    Node,
    Number,
    Part,
    Reduce,
    Subscript,
    Variable,
)
from tunesmith.rewrites.value_types import INT, SIZE, Type

_COMPARING = ("<", "<=", ">", ">=", "==", "!=", "&&", "||")


class Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    @staticmethod
    def beside(kernel: Function) -> "Names":
        return Names(kernel.words | kernel.body.variables)

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._counts[wish] = self._counts.get(wish, 1) + 1
            name = f"{wish}_{self._counts[wish]}"
        self._taken.add(name)
        return name

    def variable(self, wish: str, type: Type) -> Variable:
        return Variable(self.fresh(wish), type=type)

    def copy_of(self, node: N) -> N:
        """With new names for the variables that it declares."""
        declared = [each.variable.name for each in node.find(Declare)]
        return node.renamed({name: self._another(name) for name in declared}) if declared else node

    def _another(self, name: str) -> str:
        """A copy of `x_2` is `x_3`."""
        stem = re.sub(r"_\d+$", "", name)
        return self.fresh(stem if stem in self._taken else name)


def number(value: int, type: Type = INT) -> Number:
    suffix = {"int": "", "uint": "u", "long": "L", "ulong": "UL"}.get(type.name)
    text = f"{value}{suffix}"
    if type == INT and -(2**31) < value < 0:
        text = f"({value})"
    elif suffix is None or value < 0:  # 2147483648 is a long, even after a minus
        text = f"(({type.name}){value}{'L' * (type.size > 4)})"
    return Number(value, text, type=type)


def brackets(inner: Node) -> Node:
    is_whole = isinstance(inner, Variable | Number | Brackets | Call | Element | Part)
    return inner if is_whole else Brackets(inner, type=inner.type)


def binary(left: Node, operator: str, right: Node) -> Node:
    """Of the left operand's type, or a test. Operands that bind less tightly need `brackets`."""
    return Binary(left, operator, right, type=INT if operator in _COMPARING else left.type)


def cast(type: Type, value: Node) -> Node:
    return Cast(f"({type.name})", brackets(value), type=type)


def indexed(base: Node, index: Node, type: Type) -> Node:
    kind = Element if base.type.form == "pointer" else Subscript
    return kind(base, index, type=type)


def query(name: str, axis: int) -> Node:
    """As in `get_global_id(0)`."""
    return Call(name, (number(axis),), type=SIZE)


def assignment(target: Node, value: Node, operator: str = "=") -> Node:
    return (Assign if operator == "=" else Reduce)(target, operator, value, type=target.type)


def store(target: Node, value: Node) -> Node:
    return Evaluate(assignment(target, value))


def declare(name: Variable, value: Node | None = None) -> Declare:
    return Declare(f"{name.type.name} ", name, None, value)


def without_restrict(declaration: Declare) -> Declare:
    specifiers = re.sub(r"\b(?:__)?restrict(?:__)?\b *", "", declaration.specifiers)
    return replace(declaration, specifiers=specifiers)


def block(statements: Iterable[Node]) -> Block:
    return Block(tuple(statements))


def when(condition: Node, *statements: Node) -> Node:
    return If(condition, Block(statements))


def with_statements(body: Block, change: Callable[[Node], Iterable[Node]]) -> Block:
    """With each statement of each block replaced, the innermost first."""

    def within(node: Node) -> Node:
        if isinstance(node, Block):
            return with_statements(node, change)
        return node.mapped(within) if isinstance(node, COMPOUND) else node

    return block(new for old in body.statements for new in change(within(old)))
