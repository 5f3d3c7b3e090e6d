"""A kernel as a tree that rewrites take apart and put together. Its leaves are the source's text.

Statements: block, declare, fixed (a declaration that is no work-item's own), evaluate, if, for, do,
switch, label, jump. Expressions: variable (private to the work-item), memory (any other name),
number, element, dereference, member, address, assign, binary, unary, choice, cast, brackets,
sizeof, list, other, and three kinds of call: math, read and effect.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_letters
from typing import Literal, NamedTuple

from tunesmith.rewrites.layout import INDENT


class NotRewritable(Exception):
    """The message says why, as a sentence about "it"."""


class Type(NamedTuple):
    form: Literal["integer", "real", "pointer", "array", "other"] = "other"
    name: str = ""  # as in `float4`; empty unless a plain variable can hold such a value
    size: int = 0  # in bytes
    is_vector: bool = False

    @property
    def lanes(self) -> range:
        return range(int(self.name.lstrip(ascii_letters + "_") or 1))


OTHER = Type()
INT = Type("integer", "int", 4)
SIZE = Type("integer", "size_t", 8)
BOOL = Type("integer", "bool", 1)
LOOPS = ("for", "do")
CALLS = ("math", "read", "effect")


class Node:
    """Never changed once made. `label` is its operator, its name, or a loop's unrolling hint."""

    def __init__(
        self, kind: str, parts: Iterable["Node | str"], label: str = "", type: Type = OTHER
    ) -> None:
        self.kind, self.parts, self.label, self.type = kind, tuple(parts), label, type
        self.children = [part for part in self.parts if isinstance(part, Node)]

    def __getitem__(self, index: int) -> "Node":
        return self.children[index]

    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @cached_property
    def nodes(self) -> list["Node"]:
        """Itself and all below it, in the order of the text."""
        found, stack = [], [self]
        while stack:
            found.append(stack.pop())
            stack += reversed(found[-1].children)
        return found

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(node.label for node in self.nodes if node.kind == "variable")

    @property
    def bare(self) -> "Node":
        return self[0].bare if self.kind == "brackets" else self

    def has(self, *kinds: str) -> bool:
        return any(node.kind in kinds for node in self.nodes)

    def with_children(self, children: Iterable["Node"]) -> "Node":
        new = list(children)
        if new == self.children:
            return self
        each = iter(new)
        parts = [part if isinstance(part, str) else next(each) for part in self.parts]
        return Node(self.kind, parts, self.label, self.type)

    def changed(self, change: Callable[["Node"], "Node | None"]) -> "Node":
        """With each outermost node replaced for which `change` gives another."""
        return change(self) or self.with_children([each.changed(change) for each in self.children])

    def substituted(self, values: Mapping[str, "Node"]) -> "Node":
        if self.kind == "variable":
            return values.get(self.label, self)
        return self.with_children([each.substituted(values) for each in self.children])

    def renamed(self, names: Mapping[str, str]) -> "Node":
        if self.kind == "variable":
            return variable(names[self.label], self.type) if self.label in names else self
        return self.with_children([each.renamed(names) for each in self.children])


NOTHING = Node("other", ())  # in the place of a `for` loop's missing clause


@dataclass(frozen=True)
class Function:
    """The kernel, and the text around it. Each of its variables has a name of its own."""

    before: str
    head: str  # up to its parameters
    parameters: tuple[Node, ...]  # declarations
    body: Node
    after: str
    words: frozenset[str]  # of the whole program
    helper_words: frozenset[str]  # of all but the kernel

    def with_body(self, body: Node) -> "Function":
        return replace(self, body=body)

    def __str__(self) -> str:
        parameters = f",\n{INDENT}".join(map(str, self.parameters))
        lines = [f"{self.head}(\n{INDENT}{parameters})", *_lines(self.body)]
        return self.before + "\n".join(lines) + self.after


class Names:
    """Hands out names that the program does not use."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._counts[wish] = self._counts.get(wish, 1) + 1
            name = f"{wish}_{self._counts[wish]}"
        self._taken.add(name)
        return name


def variable(name: str, type: Type) -> Node:
    return Node("variable", [name], name, type)


def number(value: int, type: Type = INT) -> Node:
    suffix = {"int": "", "uint": "u", "long": "L", "ulong": "UL"}.get(type.name)
    text = f"{value}{suffix}"
    if type == INT and -(2**31) < value < 0:
        text = f"({value})"
    elif suffix is None or value < 0:  # 2147483648 is a long, even after a minus
        text = f"(({type.name}){value}{'L' * (type.size > 4)})"
    return Node("number", [text], str(value), type)


def brackets(inner: Node) -> Node:
    is_whole = inner.kind in ("variable", "number", "brackets", *CALLS)
    return inner if is_whole else Node("brackets", ["(", inner, ")"], type=inner.type)


def binary(left: Node, operator: str, right: Node) -> Node:
    """Of the left operand's type. Operands that bind less tightly need `brackets`."""
    return Node("binary", [left, f" {operator} ", right], operator, left.type)


def cast(type: Type, value: Node) -> Node:
    return Node("cast", [f"({type.name})", brackets(value)], type=type)


def assignment(target: Node, value: Node, operator: str = "=") -> Node:
    return Node("assign", [target, f" {operator} ", value], operator, target.type)


def evaluate(expression: Node) -> Node:
    return Node("evaluate", [expression])


def declare(name: Node, value: Node | None = None) -> Node:
    start: list[Node | str] = [" = ", value] if value else []
    return Node("declare", [f"{name.type.name} ", name, *start], "=" * bool(value))


def block(statements: Iterable[Node]) -> Node:
    return Node("block", statements)


def when(condition: Node, *statements: Node) -> Node:
    return Node("if", [condition, block(statements)])


def jump(text: str) -> Node:
    return Node("jump", [text], text.partition(" ")[0])


def with_statements(node: Node, change: Callable[[Node], list[Node]]) -> Node:
    """With each statement of each block replaced, the innermost first."""
    if node.kind == "block":
        return block(new for old in node.children for new in change(with_statements(old, change)))
    if node.kind in ("if", "switch", *LOOPS):
        return node.with_children(with_statements(each, change) for each in node.children)
    return node


def _lines(node: Node, opening: str = "") -> Iterator[str]:
    if node.kind in LOOPS and node.label:
        yield node.label
    if node.kind == "block":
        yield opening + "{"
        yield from (INDENT + line for each in node.children for line in _lines(each))
        yield "}"
    elif node.kind in ("if", "switch"):
        yield from _lines(node[1], f"{node.kind} ({node[0]}) ")
        for otherwise in node.children[2:]:
            yield from _lines(otherwise, "else ")
    elif node.kind == "for":
        yield from _lines(node[3], f"for ({node[0]}; {node[1]}; {node[2]}) ")
    elif node.kind == "do":
        yield from _lines(node[0], "do ")
        yield f"while ({node[1]});"
    else:
        yield f"{node};"
