"""What a piece of a kernel reads and changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tunesmith.rewrites.tree import (
    COMPOUND,
    LOOPS,
    Access,
    Address,
    Aggregate,
    Assign,
    Binary,
    Brackets,
    Call,
    Choice,
    Declare,
    Jump,
    Label,
    Node,
    Part,
    Shared,
    Sizeof,
    Subscript,
    Switch,
    Variable,
    Verbatim,
)


def whole_of(place: Node) -> Node:
    """The variable or the access that `place` is a part of, as `v` is of `v.x`."""
    while isinstance(place, Brackets | Part):
        place = place.children[0]
    return place


def targets(node: Node) -> Iterator[Node]:
    """Each variable or access that is declared or assigned to."""
    return (whole_of(each.children[0]) for each in (*node.find(Declare), *node.find(Assign)))


def assigned(node: Node | None) -> set[str]:
    return _names(targets(node)) if node else set()


def calls(node: Node, *kinds: str) -> bool:
    return any(call.kind in kinds for call in node.find(Call))


def has_effects(node: Node) -> bool:
    """Whether it can change anything but the variables that it names."""
    return calls(node, "effect") or not all(isinstance(each, Variable) for each in targets(node))


def reads_memory(node: Node) -> bool:
    return node.has(Access, Shared) or calls(node, "read", "effect") or _is_volatile(node)


def is_pure(node: Node) -> bool:
    return not node.has(Assign, Declare) and not calls(node, "effect")


def is_fixed(value: Node, changed: Iterable[str] = ()) -> bool:
    """Whether it gives the same each time, with no effect, while only these variables change."""
    return value.variables.isdisjoint(changed) and is_pure(value) and not reads_memory(value)


def has_escaping_jump(node: Node, caught: tuple[str, ...] = ()) -> bool:
    """Whether control can jump out of it, or into it."""
    if isinstance(node, Jump | Label):
        return (node.word if isinstance(node, Jump) else "case") not in caught
    caught += ("break", "continue") if isinstance(node, LOOPS) else ()
    caught += ("break", "case") if isinstance(node, Switch) else ()
    return isinstance(node, COMPOUND) and any(has_escaping_jump(c, caught) for c in node.children)


@lru_cache(maxsize=8)
def address_taken(node: Node) -> frozenset[str]:
    """The variables that a pointer may lead to, so that they can change without being named."""
    places = [each.place for each in node.find(Address)]
    for each in node.nodes:
        for operand in each.children:
            if operand.type.form == "array" and not isinstance(each, Sizeof | Brackets):
                is_indexed = isinstance(each, Subscript | Declare) and operand is each.children[0]
                places += [] if is_indexed else [operand]
    return frozenset(_names(map(whole_of, places)))


def changing(node: Node) -> set[str]:
    """The variables that may come to hold something else than they were declared with."""
    return _names(whole_of(each.target) for each in node.find(Assign)) | address_taken(node)


def certain(node: Node) -> Iterator[Node]:
    """The parts of an expression or a simple statement that are evaluated whenever it is."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, Choice) or (isinstance(node, Binary) and node.operator in ("&&", "||")):
            stack.append(node.children[0])
        elif not isinstance(node, Verbatim) or isinstance(node, Aggregate):
            stack += node.children[::-1]


def sources(body: Node, expression: Node) -> list[Node]:
    """`expression`, and all that is ever assigned to a variable from which it is worked out."""
    found, names = [expression], set[str]()
    for each in found:
        for name in each.variables - names:
            names.add(name)
            found += assignments(body).get(name, ())
    return found


@lru_cache(maxsize=16)
def assignments(body: Node) -> dict[str, list[Assign | Declare]]:
    """By variable."""
    found = defaultdict(list)
    for node in body.nodes:
        if isinstance(node, Assign | Declare):
            for name in _names([whole_of(node.children[0])]):
                found[name].append(node)
    return dict(found)


def _names(nodes: Iterable[Node]) -> set[str]:
    return {each.name for each in nodes if isinstance(each, Variable)}


def _is_volatile(node: Node) -> bool:
    return any(each.type.size and not each.type.name for each in node.find(Variable))
