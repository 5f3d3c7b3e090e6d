"""Changes that cannot alter a result, so that one size's evidence holds for all."""

from collections.abc import Mapping

from tunesmith.expressions import Value
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP


def is_safe_by_construction(problem: Problem, parameters: Mapping[str, Value]) -> bool:
    """Whether it differs from the baseline only in rewrites and in a harmless work-group size.

    A rewrite is exact under its assumptions, which the lookup tests at each launch.
    """
    spec = problem.spec
    changed = {name for name, value in parameters.items() if value != spec.baseline.get(name)}
    if spec.rewriting:
        changed -= NEUTRAL.keys()
    if problem.inferred or spec.recorded:  # they are offered only to an indifferent kernel
        changed -= {*WORK_GROUP}
    return not changed or (changed <= _only_shape_groups(problem) and _is_indifferent(problem))


def _only_shape_groups(problem: Problem) -> set[str]:
    spec = problem.spec
    used = {*problem.macros, *spec.option_parameters}
    shaping: set[str] = set()
    for launch in problem.launches:
        shaping.update(*(each.names for each in launch.local_size or ()))
        others = (*launch.global_size, *(launch.offset or ()), *launch.arguments.values())
        used.update(*(each.names for each in others))
        used.update(each.name for each in problem.signatures[launch.kernel].parameters)
    for argument in spec.arguments.values():
        used.update(*(getattr(each, "names", ()) for _, each in argument))
    return shaping - used


def _is_indifferent(problem: Problem) -> bool:
    # Imported here, since most specs have no such parameter.
    from tunesmith.inference.body import Body
    from tunesmith.inference.indifference import dependence

    body = Body("\n".join([problem.code, *problem.spec.options]))
    return not any(dependence(body, each) for each in problem.signatures.values())
