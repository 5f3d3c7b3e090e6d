"""Put constants in the place of integer scalars, of the grid's size and of the work-group's.

Precondition: the launch has these values, and none of them decides a floating-point number alone.
The compiler would work such a number out itself, and it rounds otherwise than the device's
division, square root or fused multiply-add. For that reason no float is ever built in.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tunesmith.rewrites.effects import assigned, changing, is_access, sources
from tunesmith.rewrites.loops import literal
from tunesmith.rewrites.tree import CALLS, SIZE, Function, Node, number

# By function and dimension, as in `get_global_size(0)`.
Queries = Mapping[tuple[str, int | None], int]


def foldable(kernel: Function) -> set[str]:
    """The variables and queries that, as constants, could change how a float is rounded."""
    found: set[str] = set()
    loops = [node for node in kernel.body.nodes if node.kind == "for"]
    seen: set[str] = set()
    for operand in (each for node in kernel.body.nodes for each in _deciding(node, kernel)):
        if str(operand) in seen or operand.kind == "number" or _varies(operand):
            continue
        seen.add(str(operand))
        inputs = sources(kernel.body, operand)
        if not any(map(_varies, inputs)):
            names = set().union(*(each.variables for each in inputs))
            # A loop with a known number of trips is unrolled, and its counter is then known.
            for loop in loops:
                inputs += sources(kernel.body, loop[1]) if assigned(loop[2]) & names else []
            found |= {each.label for value in inputs for each in value.nodes}
    return found


def _deciding(node: Node, kernel: Function) -> list[Node]:
    """Its integer operands that become floats, or that stand between a product and a sum."""
    is_real = node.type.form == "real"
    if is_real and node.kind == "choice":
        return [node[0]] if any(each.bare.label == "*" for each in node.children[1:]) else []
    is_helper = node.kind in CALLS and node.label in kernel.helper_words and node.kind != "math"
    if is_helper or (is_real and node.kind in ("cast", "math", "assign", "list", "other")):
        return [each for each in node.children if each.type.form == "integer"]
    return []


def _varies(value: Node) -> bool:
    calls = (node.label for node in value.nodes if node.kind == "math")
    return any(map(is_access, value.nodes)) or any(name.endswith("_id") for name in calls)


def candidates(kernel: Function) -> set[str]:
    """The integer scalars and the queries that the kernel uses, and that may become constants."""
    integers = (each[0] for each in kernel.parameters if each[0].type.form == "integer")
    scalars = {each.label for each in integers if each.type.name and not each.type.is_vector}
    queries = {node.label for node in kernel.body.nodes if node.kind == "math"}
    return (scalars & kernel.body.variables) - changing(kernel.body) | queries


def with_constants(kernel: Function, scalars: Mapping[str, int], queries: Queries) -> Function:
    def constant(node: Node) -> Node | None:
        if node.kind == "variable" and node.label in scalars:
            return number(scalars[node.label], node.type)
        if node.kind == "math" and len(node.children) == 1:
            value = queries.get((node.label, literal(node[0])))
            return None if value is None else number(value, SIZE)
        return None

    return kernel.with_body(kernel.body.changed(constant))


def with_fixed_group(kernel: Function, group: Sequence[int]) -> Function:
    if "reqd_work_group_size" in kernel.words:
        return kernel
    sides = ", ".join(map(str, [*group, 1, 1][:3]))
    return replace(kernel, head=f"__attribute__((reqd_work_group_size({sides})))\n{kernel.head}")
