"""Use the device's fast, rough forms of division and of the common functions.

Precondition: the user gave a tolerance, since this changes results.
"""

from dataclasses import replace

from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.tree import Binary, Brackets, Call, Cast, Node
from tunesmith.specs import rewriting as rw

_NATIVE = {
    *("exp", "exp2", "exp10", "log", "log2", "log10", "powr"),
    *("sin", "cos", "tan", "sqrt", "rsqrt"),
}


class Relaxing(Rewrite):
    parameters = (rw.RELAXED,)
    phrase = "relaxed maths"
    keeps_bits = False

    def applies_to(self, original: Original) -> bool:
        tolerance, body = original.problem.spec.tolerance, original.kernel.body
        return bool(tolerance.relative or tolerance.absolute) and _relaxed(body) is not body

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        return draft.with_kernel(draft.kernel.with_body(draft.kernel.body.mapped(_relaxed)))


def _relaxed(node: Node) -> Node:
    node = node.mapped(_relaxed)
    if node.type.scalar != "float" or any(each.type != node.type for each in node.children):
        return node
    match node:
        case Call(name, _, _, None) if name in _NATIVE:
            return replace(node, name=f"native_{name}")
        case Binary(_, "/", _):
            operands = (Brackets(each, type=node.type) for each in node.children)
            cast = tuple(Cast(f"({node.type.name})", each, type=node.type) for each in operands)
            return Call("native_divide", cast, type=node.type)
    return node
