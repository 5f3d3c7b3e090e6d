"""A launch in words. Nothing here reads a buffer."""

from collections.abc import Mapping

import numpy as np

from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.running.inputs import element_layout
from tunesmith.tuning.running.scalars import scalar_bytes


def scalars_of(problem: Problem, size: Mapping[str, int]) -> dict[str, str]:
    """The values of the arguments that are not among the sizes."""
    bindings, found = bindings_of(problem, problem.launches[0]), {}
    for position, given in scalar_bytes(problem, size).items():
        if (binding := bindings[position]).name not in size:
            values = np.frombuffer(given, element_layout(binding)[0])
            found[binding.name] = str(values[0] if len(values) == 1 else values)
    return found
