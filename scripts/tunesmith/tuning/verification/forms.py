"""Tell a kernel's forms from its other configurations.

A *form* differs from the baseline only in rewrites and in the size of its work-groups. It is meant
to do the same at every size, so comparisons at smaller sizes can speak for larger ones.
"""

from collections.abc import Mapping

from tunesmith.expressions import Value
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP


def is_a_form(problem: Problem, parameters: Mapping[str, Value]) -> bool:
    spec = problem.spec
    changed = {name for name, value in parameters.items() if value != spec.baseline.get(name)}
    if spec.rewriting:
        changed -= NEUTRAL.keys()
    if problem.inferred or spec.recorded:
        changed -= {*WORK_GROUP}
    return not changed or (changed <= _only_shape_groups(problem) and _is_indifferent(problem))


def has_only_forms(problem: Problem) -> bool:
    return problem.spec.parameters.keys() <= {*NEUTRAL, *WORK_GROUP}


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
    from tunesmith.inference.completion import is_indifferent

    return is_indifferent(problem)
