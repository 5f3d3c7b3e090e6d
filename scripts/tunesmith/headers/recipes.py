"""What a shortlisted configuration builds, and what that text assumes of a launch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tunesmith import rewrites
from tunesmith.expressions import Call, Node
from tunesmith.headers.entries import LaunchAssumption, LookupPlan, Recipe
from tunesmith.headers.plan import fold
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Assumptions


def recipe_of(
    problem: Problem, plan: LookupPlan, parameters: Mapping[str, Any], size: Mapping[str, int]
) -> tuple[Recipe, dict[str, int]]:
    """With the sizes that are built into it. `size` is where it was tuned."""
    spec = problem.spec
    options = " ".join(spec.options_with(parameters))
    built_in: dict[str, int] = {}
    if spec.recorded:  # `tunesmith run` builds ahead, before it knows a launch's size
        built_in = {name: size[name] for each in spec.size_macros.values() for name in each.names}
    if not spec.rewriting:
        return Recipe(options), built_in
    text = rewrites.text_of(problem, parameters, size)
    assumed = rewrites.assumptions(problem, parameters, size)
    tests = tuple(_tests(assumed, plan.launches[0].arguments))
    return Recipe(options, None if text == problem.code else text, tests), built_in | assumed.sizes


def is_size(size: Mapping[str, int]) -> Node:
    """The condition that these sizes have these values."""
    return fold("and", [Call("==", pair) for pair in sorted(size.items())], 1)


def _tests(assumed: Assumptions, indices: Sequence[int]) -> Iterator[LaunchAssumption]:
    if assumed.no_offset:
        yield LaunchAssumption("no_offset")
    for position, digits in sorted(assumed.scalars.items()):
        yield LaunchAssumption("scalar", indices[position], value=bytes.fromhex(digits))
    for position, alignment in sorted(assumed.aligned.items()):
        yield LaunchAssumption("aligned", indices[position], alignment)
    for first, second in assumed.disjoint:
        yield LaunchAssumption("disjoint", indices[first], indices[second])
