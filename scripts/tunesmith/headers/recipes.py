"""What a shortlisted configuration builds, and what that text assumes of a launch."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tunesmith import rewrites
from tunesmith.expressions import Call, Node
from tunesmith.headers.entries import BuildRecipe, LaunchAssumption, LookupPlan
from tunesmith.headers.plan import fold
from tunesmith.replacements import programs
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import chosen_in
from tunesmith.specs.rewriting import METHOD, Assumptions, Reach, reach_of
from tunesmith.tuning.running.scalars import scalar_bytes


def recipe_of(
    problem: Problem,
    plan: LookupPlan,
    parameters: Mapping[str, Any],
    size: Mapping[str, int],
    serves: str | None,
) -> tuple[BuildRecipe, Node]:
    """With what it needs of the sizes. `size` is where it was tuned."""
    recipe, condition = _recipe_of(problem, plan, parameters, size)
    spec = problem.spec
    # Its bits may be known only for some places of the grid's edge, which an offset would move.
    is_kept_to_exact_sizes = "==" in (serves or "") and parameters != spec.baseline
    if spec.recorded and spec.is_bit_for_bit and is_kept_to_exact_sizes:
        launch = spec.recorded.launch_at(size)
        assumptions = (*recipe.assumptions, _starts_at(launch.offset if launch else ()))
        recipe = recipe._replace(assumptions=tuple(dict.fromkeys(assumptions)))
        if len({each.offset for each in spec.recorded.launches}) > 1:
            condition = fold("and", [condition, is_size(size)], 1)
    is_as_built = not (
        recipe.rewritten or plan.macros or plan.size_macros or spec.option_parameters
    )
    # A second program would have variables of its own, and not the values that the first has set.
    if spec.recorded and not is_as_built and any(it.startswith("-cl-std=") for it in spec.options):
        from tunesmith.syntax.variables import has_program_variables  # libclang is slow to load

        if has_program_variables(problem.code, tuple(spec.options)):
            return recipe, 0
    return recipe, condition


def _recipe_of(
    problem: Problem, plan: LookupPlan, parameters: Mapping[str, Any], size: Mapping[str, int]
) -> tuple[BuildRecipe, Node]:
    spec = problem.spec
    options = " ".join(spec.options_with(parameters))
    built_in: dict[str, int] = {}
    if spec.recorded:  # `tunesmith run` builds ahead, before it knows a launch's size
        built_in = {name: size[name] for each in spec.size_macros.values() for name in each.names}
    if replacement := chosen_in(spec.replacements, parameters):
        scalars = {place: each.hex() for place, each in scalar_bytes(problem, size).items()}
        checked = programs.assumptions(problem, replacement, size, scalars)
        tests = tuple(_tests(checked, plan.launches[0].arguments))
        text = programs.text_of(problem, parameters, size)
        return BuildRecipe(options, text, tests), is_size(checked.sizes)
    if not spec.rewriting or reach_of(parameters) == Reach.ANY_LAUNCH:
        return BuildRecipe(options), is_size(built_in)
    if spec.rewriting.method != METHOD:  # we would write another text than the one that was checked
        return BuildRecipe(options), 0
    text = rewrites.text_of(problem, parameters, size)
    assumed = rewrites.assumptions(problem, parameters, size)
    tests = tuple(_tests(assumed, plan.launches[0].arguments))
    recipe = BuildRecipe(options, None if text == problem.code else text, tests)
    return recipe, is_size(built_in | assumed.sizes)


def is_size(size: Mapping[str, int]) -> Node:
    """The condition that these sizes have these values."""
    return fold("and", [Call("==", pair) for pair in sorted(size.items())], 1)


def _starts_at(offset: Sequence[int]) -> LaunchAssumption:
    if not any(offset):
        return LaunchAssumption("no_offset")
    return LaunchAssumption("offset", value=struct.pack("<3Q", *[*offset, 0, 0][:3]))


def _tests(assumed: Assumptions, indices: Sequence[int]) -> Iterator[LaunchAssumption]:
    if assumed.no_offset:
        yield LaunchAssumption("no_offset")
    for position, digits in sorted(assumed.scalars.items()):
        yield LaunchAssumption("scalar", indices[position], value=bytes.fromhex(digits))
    for position, alignment in sorted(assumed.aligned.items()):
        yield LaunchAssumption("aligned", indices[position], alignment)
    for first, second in assumed.disjoint:
        yield LaunchAssumption("disjoint", indices[first], indices[second])
