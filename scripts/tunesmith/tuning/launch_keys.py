"""Tell which configurations are launched alike: on the same grids, with the same arguments."""

from collections.abc import Hashable, Mapping

from tunesmith.specs.bindings import bindings_of, extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.programs import Parameters


class LaunchKeys:
    def __init__(self, problem: Problem, size: Mapping[str, int]) -> None:
        self._launches, self._size = problem.launches, size
        named = {*problem.input_parameters}
        for binding in (b for launch in problem.launches for b in bindings_of(problem, launch)):
            argument = binding.argument
            for given in (argument.count, argument.value, *(argument.shape or ())):
                named |= getattr(given, "names", set())
        self._in_arguments = sorted(named & problem.spec.parameters.keys())

    def of(self, parameters: Parameters) -> Hashable:
        values = {**self._size, **parameters}
        grids = tuple((extents_of(e, values), offset_of(e, values)) for e in self._launches)
        return grids, tuple(parameters[name] for name in self._in_arguments)
