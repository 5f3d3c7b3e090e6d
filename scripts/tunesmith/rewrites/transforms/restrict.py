"""Tell the compiler which buffers do not overlap, and which are only read.

Precondition: the buffer overlaps no other argument, unless neither is written. A written buffer is
left alone in a kernel with barriers, fences, atomics or `volatile`: `restrict` would let the
compiler move accesses across them, and work-items may talk through it.
"""

import re
from dataclasses import replace

from tunesmith.rewrites.analyses.buffers import Buffers
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.tree import Declare
from tunesmith.specs import rewriting as rw


class Restrict(Rewrite):
    parameters = (rw.RESTRICT,)
    phrase = "restrict"

    def applies_to(self, original: Original) -> bool:
        return bool(original.buffers.exclusive)

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        original, separate = draft.original, draft.original.rewriting.separate
        parameters = tuple(_restricted(each, original.buffers) for each in draft.kernel.parameters)
        pairs = (pair for pair in original.clashes if {*pair} & {*separate})
        disjoint = tuple((draft.position_of(a), draft.position_of(b)) for a, b in pairs)
        draft = draft.with_kernel(replace(draft.kernel, parameters=parameters))
        return replace(draft, separate=separate).assuming(disjoint=disjoint)


def _restricted(parameter: Declare, buffers: Buffers) -> Declare:
    specifiers, name = parameter.specifiers, parameter.variable.name
    if name not in buffers.exclusive or "*" not in specifiers:
        return parameter
    if not re.search(r"\b(?:__)?restrict", specifiers):
        specifiers = f"{specifiers.rstrip()} restrict "
    is_constant = re.search(r"\b(?:const|(?:__)?constant)\b", specifiers.partition("*")[0])
    if name in buffers.indexed - buffers.written and not is_constant:
        specifiers = f"const {specifiers}"
    return replace(parameter, specifiers=specifiers)
