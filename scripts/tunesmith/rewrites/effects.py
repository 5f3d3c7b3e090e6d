"""What a piece of a kernel reads and changes."""

from collections.abc import Iterable, Iterator

from tunesmith.rewrites.tree import LOOPS, Node


def is_access(node: Node) -> bool:
    """Whether it is memory that a pointer leads to."""
    return node.kind == "dereference" or (node.kind == "element" and node[0].type.form == "pointer")


def whole_of(place: Node) -> Node:
    """The variable or the access that `place` is a part of, as `v` is of `v.x`."""
    while place.kind in ("brackets", "member", "element") and not is_access(place):
        place = place[0]
    return place


def targets(node: Node) -> Iterator[Node]:
    """Each variable or access that is declared or assigned to."""
    return (whole_of(each[0]) for each in node.nodes if each.kind in ("assign", "declare"))


def assigned(node: Node) -> set[str]:
    return {each.label for each in targets(node) if each.kind == "variable"}


def has_effects(node: Node) -> bool:
    """Whether it can change anything but the variables that it names."""
    return node.has("effect") or any(each.kind != "variable" for each in targets(node))


def reads_memory(node: Node) -> bool:
    return any(each.kind in ("memory", "read", "effect") or is_access(each) for each in node.nodes)


def is_pure(node: Node) -> bool:
    return not node.has("assign", "declare", "effect")


def is_fixed(value: Node, changed: Iterable[str] = ()) -> bool:
    """Whether it gives the same each time, with no effect, while only these variables change."""
    return is_pure(value) and not reads_memory(value) and value.variables.isdisjoint(changed)


def leaves(node: Node, caught: tuple[str, ...] = ()) -> bool:
    """Whether control can jump out of it, or into it."""
    if node.kind in ("jump", "label"):
        return node.label not in caught
    caught += ("break", "continue") if node.kind in LOOPS else ()
    caught += ("break", "") if node.kind == "switch" else ()
    is_compound = node.kind in ("block", "if", "switch", *LOOPS)
    return is_compound and any(leaves(each, caught) for each in node.children)


def exposed(node: Node) -> set[str]:
    """The variables that a pointer may lead to, so that they can change without being named."""
    places = []
    for each in node.nodes:
        if each.kind == "address":
            places.append(each[0])
        elif each.kind not in ("sizeof", "brackets"):
            operands = each.children[each.kind in ("element", "declare") :]
            places += [operand for operand in operands if operand.type.form == "array"]
    return {whole.label for whole in map(whole_of, places) if whole.kind == "variable"}


def changing(node: Node) -> set[str]:
    """The variables that may come to hold something else than they were declared with."""
    wholes = (whole_of(each[0]) for each in node.nodes if each.kind == "assign")
    return {whole.label for whole in wholes if whole.kind == "variable"} | exposed(node)


def certain(node: Node) -> Iterator[Node]:
    """The parts of an expression or a simple statement that are evaluated whenever it is."""
    yield node
    is_lazy = node.kind == "choice" or (node.kind == "binary" and node.label in ("&&", "||"))
    if node.kind != "sizeof":
        for child in node.children[: 1 if is_lazy else None]:
            yield from certain(child)


def sources(body: Node, expression: Node) -> list[Node]:
    """`expression`, and all that is ever assigned to a variable from which it is worked out."""
    assignments = [each for each in body.nodes if each.kind in ("assign", "declare")]
    found, names = [expression], set(expression.variables)
    while new := [a for a in assignments if a not in found and whole_of(a[0]).label in names]:
        found += new
        names.update(*(each.variables for each in new))
    return found
