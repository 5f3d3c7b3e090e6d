"""Put constants in the place of integer scalars and of the grid's size.

Precondition: the launch has these values, and none of them decides a floating-point number alone,
for the reason given in `analyses.rounding`. No float is ever built in.
"""

from collections.abc import Mapping

from tunesmith.expressions import Expression, Value
from tunesmith.rewrites.analyses.effects import changing
from tunesmith.rewrites.analyses.folding import value_of
from tunesmith.rewrites.building import number
from tunesmith.rewrites.original import Original
from tunesmith.rewrites.rewrite import Chosen, Draft, Rewrite
from tunesmith.rewrites.transforms.queries import answering, asked_by
from tunesmith.rewrites.tree import Declare, For, Function, Reduce, Variable
from tunesmith.rewrites.value_types import SIZE
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import bindings_of

_GRID = "get_global_size"


class Constants(Rewrite):
    parameters = (rw.CONSTANTS,)
    phrase = "constants"

    def applies_to(self, original: Original) -> bool:
        sizes = {*original.rewriting.constants} & {*original.problem.spec.size_names}
        return bool(_scalars(original) or (sizes and _asks_for_grid(original, original.kernel)))

    def apply(self, draft: Draft, chosen: Chosen) -> Draft:
        original, scalars = draft.original, {}
        for name, value in _scalars(original).items():
            position = draft.position_of(name)
            width = original.arguments[position].type.size
            scalars[position] = (
                (value.value(draft.values) % 256**width).to_bytes(width, "little").hex()
            )
        kernel = with_scalars(original, draft.kernel, draft.values)
        allowed = {*original.rewriting.constants}
        grid = {axis: each for axis, each in enumerate(draft.grid) if each.names <= allowed}
        if _asks_for_grid(original, kernel):
            sizes = {axis: number(each.value(draft.values), SIZE) for axis, each in grid.items()}
            kernel = answering(kernel, {(_GRID, axis): size for axis, size in sizes.items()})
            draft = draft.assuming_sizes(name for each in grid.values() for name in each.names)
        return draft.with_kernel(_with_known_steps(kernel)).assuming(scalars=scalars)


def _with_known_steps(kernel: Function) -> Function:
    """A loop that steps by a variable, as one across the whole grid does, can then be unrolled."""
    changed, known = changing(kernel.body), dict[tuple[str, int], int]()
    for each in kernel.body.find(Declare):
        value = value_of(each.value, known) if each.value else None
        if value is not None and each.variable.name not in changed:
            known[each.variable.name, 0] = value
    advances = (each.advance for each in kernel.body.find(For))
    steps = {}
    for step in (each.value for each in advances if isinstance(each, Reduce)):
        if not step.type.is_vector and (value := value_of(step, known)) is not None:
            steps[step] = number(value, step.type)
    return kernel.with_body(kernel.body.replacing(steps))


def with_scalars(original: Original, kernel: Function, values: Mapping[str, Value]) -> Function:
    known = {name: each.value(values) for name, each in _scalars(original).items()}
    return kernel.changed(
        lambda n: (
            number(known[n.name], n.type) if isinstance(n, Variable) and n.name in known else None
        )
    )


def _scalars(original: Original) -> dict[str, Expression]:
    """The integer arguments that the kernel uses, and that may become constants."""
    problem, kernel = original.problem, original.kernel
    given = (each.variable for each in kernel.parameters)
    integers = {each.name for each in given if each.type.bits and not each.type.is_vector}
    names = integers & kernel.body.variables & {*original.rewriting.constants}
    names -= changing(kernel.body) | original.foldable
    return {
        each.name: each.argument.value
        for each in bindings_of(problem, problem.launches[0])
        if each.name in names and isinstance(each.argument.value, Expression)
    }


def _asks_for_grid(original: Original, kernel: Function) -> bool:
    return _GRID in asked_by(kernel) - original.foldable
