"""The arguments that a launch passes by value."""

from collections.abc import Mapping

from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.running.inputs import scalar_value


def scalar_bytes(problem: Problem, size: Mapping[str, int]) -> dict[int, bytes]:
    """By position, as the baseline gets them at a tuned size."""
    spec, found = problem.spec, {}
    launch = spec.recorded.launch_at(size) if spec.recorded else None
    for position, binding in enumerate(bindings_of(problem, problem.launches[0])):
        if binding.parameter.kind != "value":
            continue
        if launch and binding.name not in (*spec.arguments, *spec.parameters):
            found[position] = bytes.fromhex(launch.arguments[position].value or "")
        else:
            found[position] = scalar_value(binding, {**spec.baseline, **size}).tobytes()
    return found
