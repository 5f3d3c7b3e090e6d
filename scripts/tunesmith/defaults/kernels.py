"""One description of each kernel version, and what its spec allows today."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.parameter_tables import Floats, ParameterTable
from tunesmith.digests import canonical_json
from tunesmith.specs.problem import Problem


@dataclass(frozen=True)
class KernelVersion:
    """A row of `kernels`."""

    version: str
    kernel: str
    variant: str | None = ""
    origin: str | None = None
    problem: str | None = None
    local: int = 0
    details: str | None = None

    @cached_property
    def parsed(self) -> Problem | None:
        return Problem.model_validate_json(self.problem) if self.problem else None

    @cached_property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self.details or "{}"))

    @cached_property
    def baseline(self) -> str | None:
        return canonical_json(self.parsed.spec.baseline) if self.parsed else None

    def logarithms(self, times: Floats) -> Floats:
        """A penalty score is a relative loss already, and the best one is near zero."""
        return np.log1p(times) if "score" in self.facts else np.log(times)

    def allows(self, size: str, table: ParameterTable) -> NDArray[np.bool_]:
        """Which rows have listed values and satisfy the constraints. Without a spec, all."""
        allowed = np.ones(table.length, dtype=bool)
        if self.parsed is None:
            return allowed
        spec, sizes = self.parsed.spec, json.loads(size)
        if not all(isinstance(sizes.get(name), int) for name in spec.size_names):
            return ~allowed
        for surplus in table.columns.keys() - spec.parameters.keys():
            allowed &= np.array([value is None for value in table.columns[surplus]], dtype=bool)
        columns, listed, is_baseline = {}, allowed.copy(), allowed.copy()
        for name, choices in spec.parameters.items():
            values = table.columns.get(name, np.full(table.length, None))
            if values.dtype != np.int64:
                whole = np.array([_is_integer(value) for value in values], dtype=bool)
                allowed &= whole
                values = np.where(whole, values, 0)
            columns[name] = values.astype(np.int64)
            listed &= np.isin(columns[name], choices)
            is_baseline &= columns[name] == spec.baseline.get(name)
        # Which work-group sizes are listed for a kernel without a spec is a matter of budget.
        if not self.parsed.inferred:
            allowed &= listed | is_baseline
        for constraint in spec.constraints:
            allowed &= constraint.holds(sizes | columns)
        return allowed


def _is_integer(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**53 and value == int(value)
