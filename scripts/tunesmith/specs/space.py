"""The configurations that satisfy a spec's constraints at one size."""

import itertools
from collections.abc import Mapping, Sequence

from tunesmith.expressions import Expression

Configuration = tuple[int, ...]


class EmptySpaceError(ValueError):
    """No configuration satisfies the constraints that the message names."""


class Space:
    def __init__(
        self,
        parameters: Mapping[str, Sequence[int]],
        constraints: Sequence[Expression] = (),
        constants: Mapping[str, int] | None = None,
    ) -> None:
        self.names = tuple(parameters)
        self.values = tuple(tuple(values) for values in parameters.values())
        self.constraints = tuple(constraints)
        self.constants = dict(constants or {})

    def __contains__(self, configuration: Configuration) -> bool:
        if not all(v in values for v, values in zip(configuration, self.values, strict=True)):
            return False
        values = self.constants | dict(zip(self.names, configuration, strict=True))
        return all(constraint.holds(values) for constraint in self.constraints)

    def first(self) -> Configuration:
        """The first valid configuration, in the order in which the values are listed."""
        for configuration in itertools.product(*self.values):
            if configuration in self:
                return configuration
        named = ", ".join(f"`{constraint}`" for constraint in self.constraints)
        raise EmptySpaceError(f"no configuration satisfies {named}")
