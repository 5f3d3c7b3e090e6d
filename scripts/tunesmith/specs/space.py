"""The configurations that satisfy a spec's constraints at one size.

A configuration is a tuple of codes, one for each parameter. An integer is its own code.
Every start of the workflow asks for `first`, so NumPy is loaded only when that is hard to find.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from tunesmith.expressions import Expression, Value, code_of

if TYPE_CHECKING:
    from numpy.random import Generator

    from tunesmith.specs.enumeration import Mask, Rows

Configuration = tuple[int, ...]

_PLAIN_STEPS = 3000  # values tried one at a time before NumPy is worth its import


class EmptySpaceError(ValueError):
    """No configuration satisfies the constraints that the message names."""


class Space:
    def __init__(
        self,
        parameters: Mapping[str, Sequence[Value]],
        constraints: Sequence[Expression] = (),
        constants: Mapping[str, int] | None = None,
    ) -> None:
        self._by_code = {
            name: {int(code_of(value)): value for value in values}
            for name, values in parameters.items()
        }
        self.parameters = {name: tuple(codes) for name, codes in self._by_code.items()}
        self.names = tuple(self.parameters)
        self.values = tuple(self.parameters.values())
        self.constraints = tuple(constraints)
        self.constants = dict(constants or {})

    def __contains__(self, configuration: Configuration) -> bool:
        if len(configuration) != len(self.names):
            return False
        if not all(v in values for v, values in zip(configuration, self.values, strict=True)):
            return False
        values = self.constants | dict(zip(self.names, configuration, strict=True))
        return all(constraint.holds(values) for constraint in self.constraints)

    def parameters_of(self, configuration: Configuration) -> dict[str, Value]:
        pairs = zip(self._by_code.items(), configuration, strict=True)
        return {name: values.get(code, code) for (name, values), code in pairs}

    def configuration_of(self, parameters: Mapping[str, Value]) -> Configuration:
        """Also of values that are not listed, which then lies outside the space."""
        return tuple(int(code_of(parameters[name])) for name in self.names)

    def first(self) -> Configuration:
        """The first valid configuration, in the order in which the values are listed."""
        found = self._first_by_backtracking()
        if found is None:
            from tunesmith.specs.solving import first_or_conflict

            outcome = first_or_conflict(self.parameters, self.constraints, self.constants)
            if not isinstance(outcome, tuple):
                raise EmptySpaceError(str(outcome))
            return outcome
        return found

    def allows(self, rows: Rows) -> Mask:
        """Which of these rows, all made of listed values, are valid."""
        from tunesmith.specs.enumeration import satisfying

        columns = dict(zip(self.names, rows.T, strict=True))
        return satisfying(self.constraints, self.constants | columns, len(rows))

    def batches(self, shuffle: Generator | None = None) -> Iterator[Rows]:
        """Every valid configuration once. Each batch takes little work, and may be empty.

        When shuffled, the first batch alone is a sample from all over the space.
        """
        from tunesmith.specs.enumeration import walk

        return walk(self.parameters, self.constraints, self.constants, shuffle)

    def _first_by_backtracking(self) -> Configuration | None:
        """None if there is none, or none within a few milliseconds' work."""
        depths = {name: depth for depth, name in enumerate(self.names, 1)}
        due: list[list[Expression]] = [[] for _ in range(len(self.names) + 1)]
        for constraint in self.constraints:
            due[max((depths.get(n, 0) for n in constraint.names), default=0)].append(constraint)
        values = dict(self.constants)
        untried: list[Iterator[int]] = []
        for _ in range(_PLAIN_STEPS):
            if all(constraint.holds(values) for constraint in due[len(untried)]):
                if len(untried) == len(self.names):
                    return tuple(values[name] for name in self.names)
                untried.append(iter(self.values[len(untried)]))
            while untried and (value := next(untried[-1], None)) is None:
                untried.pop()
            if not untried or value is None:
                break
            values[self.names[len(untried) - 1]] = value
        return None
