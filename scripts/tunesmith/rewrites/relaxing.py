"""Use the device's fast, rough forms of division and of the common functions.

Precondition: the user gave a tolerance, since this changes results.
"""

from tunesmith.rewrites.tree import Function, Node

_NATIVE = {
    "cos",
    "exp",
    "exp2",
    "exp10",
    "log",
    "log2",
    "log10",
    "powr",
    "rsqrt",
    "sin",
    "sqrt",
    "tan",
}


def relaxed(kernel: Function) -> Function:
    return kernel.with_body(_relaxed(kernel.body))


def _relaxed(node: Node) -> Node:
    node = node.with_children([_relaxed(each) for each in node.children])
    if not node.type.name.startswith("float") or any(c.type != node.type for c in node.children):
        return node
    if node.kind == "math" and node.label in _NATIVE:
        return Node("math", ["native_", *node.parts], f"native_{node.label}", node.type)
    if node.kind == "binary" and node.label == "/":
        left, right = (Node("cast", [f"({node.type.name})(", c, ")"]) for c in node.children)
        return Node("math", ["native_divide(", left, ", ", right, ")"], "native_divide", node.type)
    return node
