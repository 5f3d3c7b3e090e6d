"""A kernel as a typed tree. A node is never changed once made, and equals only itself.

`str` of an expression is its source. Operands keep their `Brackets`, so none are added in printing.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar, dataclass_transform

from tunesmith.rewrites.value_types import OTHER, AddressSpace, Type

_T = TypeVar("_T")
N = TypeVar("N", bound="Node")


class NotRewritable(Exception):
    """The message says why, as a sentence about "it"."""


_BITS: dict[object, int] = {}  # one for each class of nodes, in the order of their definitions
_OWN_BITS: dict[object, int] = {}  # with those of its base classes


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def _node(cls: type[_T]) -> type[_T]:
    _BITS[cls] = 1 << len(_BITS)
    _OWN_BITS[cls] = sum(_BITS.get(each, 0) for each in cls.__mro__)
    return dataclass(cls, eq=False, repr=False)


@_node
class Node:
    type: Type = field(default=OTHER, kw_only=True)
    __match_args__: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        self.children: list[Node] = []
        for name in self.__match_args__:
            value = getattr(self, name)
            if isinstance(value, Node):
                self.children.append(value)
            elif isinstance(value, tuple):
                self.children += [each for each in value if isinstance(each, Node)]
        # The classes of all its nodes, so that a search can pass over a branch without any.
        self._classes = _OWN_BITS[self.__class__]
        for child in self.children:
            self._classes |= child._classes

    @cached_property
    def nodes(self) -> list["Node"]:
        """Itself and all below it, in the order of the text."""
        return self.find(Node)

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset(node.name for node in self.find(Variable))

    def find(self, kind: Callable[..., N]) -> list[N]:
        """Those of its nodes that are of this class."""
        found: list[Any] = []
        bit, stack = _BITS[kind], [self]
        while stack:
            node = stack.pop()
            if node._classes & bit:
                if _OWN_BITS[node.__class__] & bit:
                    found.append(node)
                stack += node.children[::-1]
        return found

    def has(self, *kinds: Any) -> bool:
        return any(self._classes & _BITS[kind] for kind in kinds)

    def mapped(self, change: Callable[["Node"], "Node"]) -> Self:
        """With each child replaced by what `change` makes of it."""
        return self._with_children([change(each) for each in self.children])

    def _with_children(self, new: list["Node"]) -> Self:
        if new == self.children:
            return self
        take = iter(new).__next__
        values = []
        for name in self.__match_args__:
            value = getattr(self, name)
            if isinstance(value, Node):
                value = take()
            elif isinstance(value, tuple):
                value = tuple(take() if isinstance(each, Node) else each for each in value)
            values.append(value)
        return self.__class__(*values, type=self.type)

    def changed(self, change: Callable[["Node"], "Node | None"]) -> "Node":
        """With each outermost node replaced for which `change` gives another."""
        return change(self) or self.changed_below(change)

    def changed_below(self, change: Callable[["Node"], "Node | None"], kind: Any = None) -> Self:
        """`change` need see only the branches that have a node of this class."""
        bit = _BITS[kind or Node]

        def within(node: N) -> N:
            return node._with_children(
                [
                    change(child) or (within(child) if child.children else child)
                    if child._classes & bit
                    else child
                    for child in node.children
                ]
            )

        return within(self)

    def replacing(self, new: Mapping[Any, "Node"]) -> Self:
        """With other nodes in the place of these, which lie below it."""
        return self.changed_below(new.get)

    def substituted(self, values: Mapping[str, "Node"]) -> "Node":
        return self.changed(lambda n: values.get(n.name) if isinstance(n, Variable) else None)

    def renamed(self, names: Mapping[str, str]) -> Self:
        def rename(node: Node) -> Node | None:
            if isinstance(node, Variable) and node.name in names:
                return Variable(names[node.name], type=node.type)
            return None

        return self.changed_below(rename, Variable)


# Expressions


@_node
class Variable(Node):
    """A parameter, or a variable that is private to the work-item. No two have the same name."""

    name: str

    def __str__(self) -> str:
        return self.name


@_node
class Shared(Node):
    """The name of what work-items share: a local or constant variable, or a sampler."""

    name: str
    space: AddressSpace

    def __str__(self) -> str:
        return self.name


@_node
class Number(Node):
    """An integer."""

    value: int
    text: str

    def __str__(self) -> str:
        return self.text


@_node
class Access(Node):
    """Memory that a pointer leads to. Its `type` is the element's."""

    pointer: Node

    @property
    def space(self) -> AddressSpace:
        return self.pointer.type.space


@_node
class Element(Access):
    """Also stands for `*(pointer + index)`."""

    index: Node

    @property
    def buffer(self) -> str | None:
        return self.pointer.name if isinstance(self.pointer, Variable) else None

    def __str__(self) -> str:
        return f"{self.pointer}[{self.index}]"


@_node
class Dereference(Access):
    member: str = ""

    def __str__(self) -> str:
        return f"{self.pointer}->{self.member}" if self.member else f"*{self.pointer}"


@_node
class Part(Node):
    """Of an array, a vector or a struct."""

    whole: Node


@_node
class Subscript(Part):
    index: Node

    def __str__(self) -> str:
        return f"{self.whole}[{self.index}]"


@_node
class Member(Part):
    name: str

    def __str__(self) -> str:
        return f"{self.whole}.{self.name}"


@_node
class Address(Node):
    place: Node

    def __str__(self) -> str:
        return f"&{self.place}"


@_node
class Assign(Node):
    target: Node
    operator: str
    value: Node

    def __str__(self) -> str:
        return f"{self.target} {self.operator} {self.value}"


@_node
class Reduce(Assign):
    """It combines the value with what the target holds, as `+=` does."""


@_node
class Increment(Reduce):
    """`++` or `--`, whose `value` is 1."""

    is_prefix: bool = False

    def __str__(self) -> str:
        marks = 2 * self.operator[0]
        return f"{marks}{self.target}" if self.is_prefix else f"{self.target}{marks}"


@_node
class Binary(Node):
    left: Node
    operator: str
    right: Node

    def __str__(self) -> str:
        return f"{self.left} {self.operator} {self.right}"


@_node
class Unary(Node):
    operator: str
    operand: Node

    def __str__(self) -> str:
        operand = str(self.operand)
        return self.operator + " " * (operand[0] in "+-" or len(self.operator) > 1) + operand


@_node
class Choice(Node):
    test: Node
    then: Node
    otherwise: Node

    def __str__(self) -> str:
        return f"{self.test} ? {self.then} : {self.otherwise}"


@_node
class Cast(Node):
    spelling: str  # with its brackets; empty where the conversion is implicit
    operand: Node

    def __str__(self) -> str:
        return f"{self.spelling}{self.operand}"


@_node
class Brackets(Node):
    inner: Node

    def __str__(self) -> str:
        return f"({self.inner})"


@_node
class Call(Node):
    name: str
    arguments: tuple[Node, ...]
    kind: Literal["math", "read", "effect"] = "math"  # what it does to memory: `math`, nothing
    helper: "Helper | None" = None  # unless it is built in

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


@_node
class Verbatim(Node):
    """Any other expression, such as a real number: its text, with the operands in their places."""

    pieces: tuple[Node | str, ...]

    def __str__(self) -> str:
        return "".join(map(str, self.pieces))


@_node
class Aggregate(Verbatim):
    """A vector's literal or an initialiser list."""


@_node
class Sizeof(Verbatim):
    """Its operand is not evaluated."""


# Statements


@_node
class Block(Node):
    statements: tuple[Node, ...]


@_node
class Declare(Node):
    specifiers: str  # all that stands before the name
    variable: Variable
    extents: Node | None = None  # all that follows the name, as in `[3][N]`
    value: Node | None = None

    def __str__(self) -> str:
        start = f" = {self.value}" if self.value else ""
        return f"{self.specifiers}{self.variable}{self.extents or ''}{start}"


@_node
class DeclareShared(Node):
    """Of local or constant variables, samplers or types."""

    text: str
    names: tuple[Shared, ...]

    def __str__(self) -> str:
        return self.text


@_node
class Evaluate(Node):
    expression: Node

    def __str__(self) -> str:
        return str(self.expression)


@_node
class Barrier(Evaluate):
    """The work-group's items wait for each other."""


@_node
class If(Node):
    test: Node
    then: Block
    otherwise: Block | None = None

    @property
    def branches(self) -> list[Block]:
        return [self.then, self.otherwise] if self.otherwise else [self.then]


@_node
class Switch(Node):
    test: Node
    body: Block


class Bounds(NamedTuple):
    """Of `for (counter = start; counter < limit; counter += step)`."""

    counter: Variable
    start: Node | None  # None where the loop's head does not set the counter
    comparison: str
    limit: Node
    step: int  # towards the limit


@_node
class For(Node):
    """Also stands for `while`."""

    start: Node | None
    test: Node | None
    advance: Node | None
    body: Block
    hint: str = ""  # such as `#pragma unroll 4`

    @property
    def first_value(self) -> tuple[Variable, Node] | None:
        """The variable that its first clause sets, and to what."""
        match self.start:
            case Declare(_, name, _, Node() as value):
                return name, value
            case Assign(Variable() as name, "=", value):
                return name, value
        return None

    @cached_property
    def bounds(self) -> Bounds | None:
        """As its head states them, in a test or in its first half. The body may upset them."""
        test, advance = self.test, self.advance
        test = test.left if isinstance(test, Binary) and test.operator == "&&" else test
        match test, advance:
            case (
                Binary(Variable(name), "<" | "<=" | ">" | ">=" as comparison, limit),
                Reduce(Variable() as counter, "+=" | "-=" as operator, size),
            ) if counter.name == name and counter.type.bits >= 32 and name not in limit.variables:
                step = (literal(size) or 0) * (1 if operator == "+=" else -1)
                first = self.first_value
                start = first[1] if first and first[0].name == name else None
                if step and (step > 0) == (comparison[0] == "<") and not counter.type.is_vector:
                    return Bounds(counter, start, comparison, limit, step)
        return None


@_node
class Do(Node):
    body: Block
    test: Node
    hint: str = ""


@_node
class Label(Node):
    text: str  # with its colon

    def __str__(self) -> str:
        return self.text


@_node
class Jump(Node):
    word: str
    value: Node | None = None  # what a helper returns, or where `goto` leads

    def __str__(self) -> str:
        return f"{self.word} {self.value}" if self.value else self.word


LOOPS = (For, Do)
COMPOUND = (Block, If, Switch, *LOOPS)


def literal(node: Node | None) -> int | None:
    while isinstance(node, Cast | Brackets) and node.type.bits >= 32:
        node = node.children[0]
    return node.value if isinstance(node, Number) else None


def bare(node: Node) -> Node:
    return bare(node.inner) if isinstance(node, Brackets) else node


# Functions


@dataclass(frozen=True, eq=False)
class Helper:
    """A function of the program's own that the kernel reaches."""

    parameters: tuple[Declare, ...]
    body: Block
    words: frozenset[str]
    is_movable: bool  # its tree is exact, and would mean the same in the kernel's place


def helpers_of(node: Node) -> Iterator[Helper]:
    """All that it calls, directly or not, each once."""
    found = dict.fromkeys(call.helper for call in node.find(Call))
    pending = [*filter(None, found)]
    for helper in pending:
        yield helper
        for call in helper.body.find(Call):
            if call.helper and call.helper not in found:
                found[call.helper] = None
                pending.append(call.helper)


@dataclass(frozen=True, eq=False)
class Function:
    """The kernel, and the text around it."""

    before: str
    head: str  # up to its parameters
    parameters: tuple[Declare, ...]
    body: Block
    after: str
    words: frozenset[str]  # of the whole program, with its macros expanded
    skipped_words: frozenset[str]  # of the branches of `#if` that were not taken
    obstacle: str = ""  # why it must not be rewritten. The tree then serves only for guesses

    def with_body(self, body: Block) -> "Function":
        return replace(self, body=body)

    def changed(self, change: Callable[[Node], Node | None]) -> "Function":
        return self.with_body(self.body.changed_below(change))

    @property
    def vocabulary(self) -> set[str]:
        """Its words, but for those that only name its variables."""
        called = {call.name for call in self.body.find(Call)}
        return self.helper_words | called | (self.words - self.body.variables)

    @property
    def helper_words(self) -> set[str]:
        return {word for helper in helpers_of(self.body) for word in helper.words}
