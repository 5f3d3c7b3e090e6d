"""The configurations that a device can launch, and the one that the others are compared with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from tunesmith.devices.identity import Limits
from tunesmith.expressions import Expression
from tunesmith.outcomes import Unfit
from tunesmith.search.sampling import generator, sample
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL
from tunesmith.specs.space import EmptySpaceError, Space
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.verification.launching import constraints_within

CANNOT_RUN = ("compile_error", "launch_error")  # after these, another may stand in
_RANDOM_STAND_INS = 8


def space_on(limits: Limits, problem: Problem, size: Mapping[str, int]) -> Space:
    """Without what the device could not launch, which is dropped before any build."""
    return Space(problem.spec.parameters, constraints_within(problem, limits), size)


def baselines(problem: Problem, space: Space) -> Iterator[Parameters]:
    """The spec's baseline if it is valid here, then those that may stand in for it.

    Raises Unfit if there is none at all.
    """
    spec, values = problem.spec, {**space.constants, **problem.spec.baseline}
    is_valid = all(each.holds(values) for each in space.constraints)
    if is_valid:
        yield spec.baseline
        if problem.inferred or spec.recorded or not _may_be_replaced(problem):
            return
    unchanged = {name: (NEUTRAL[name],) for name in spec.parameters.keys() & NEUTRAL}
    unchanged |= dict.fromkeys(spec.parameters.keys() - problem.original_parameters, (0,))
    plain = Space(spec.parameters | unchanged, space.constraints, space.constants)
    if not is_valid:
        try:
            first = plain.first()
        except EmptySpaceError as error:
            raise Unfit("empty_space", str(error)) from None
        if not _may_be_replaced(problem):
            raise Unfit(
                "invalid_baseline",
                "the baseline breaks a constraint or a limit of the device here, and there is no "
                "`reference` to vouch for another configuration",
            )
        yield plain.parameters_of(first)
    constraints = (*space.constraints, *_whole_groups(problem))
    even = Space(spec.parameters | unchanged, constraints, space.constants)
    with suppress(EmptySpaceError):
        yield even.parameters_of(even.first())
        # Its neighbours in the list would probably fail as it did.
        yield from map(even.parameters_of, sample(even, _RANDOM_STAND_INS, (), generator(0)))


def _may_be_replaced(problem: Problem) -> bool:
    """If a reference gives the answers, or the baseline is merely the first configuration."""
    spec = problem.spec
    if spec.reference:
        return True
    for size in spec.sizes:
        listed = Space(spec.parameters, spec.constraints_on(None), size)
        with suppress(EmptySpaceError):
            return spec.baseline == listed.parameters_of(listed.first())
    return False


def _whole_groups(problem: Problem) -> Iterator[Expression]:
    for launch in problem.launches:
        for extent, group in zip(launch.global_size, launch.local_size or (), strict=False):
            yield Expression(f"({extent}) % max({group}, 1) == 0")
