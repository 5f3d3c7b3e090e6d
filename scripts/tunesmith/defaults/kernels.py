"""One description of each kernel version, and what its spec allows today."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunesmith.defaults.parameter_tables import Floats, ParameterTable, parameter_table
from tunesmith.digests import canonical_json
from tunesmith.expressions import Value, code_of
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
        columns = {}
        for name, choices in spec.parameters.items():
            column = table.columns.get(name, np.full(table.length, None))
            is_numeric = column.dtype != object
            distinct, rows = np.unique_inverse(column) if is_numeric else (column, slice(None))
            cells = distinct.tolist()
            # Which work-group sizes are listed for a kernel without a spec is a matter of budget.
            unlisted = filter(_is_integer, cells) if self.parsed.inferred else ()
            known = [*map(int, unlisted), spec.baseline.get(name, choices[0]), *choices]
            codes = {value: code_of(value) for value in known}
            found = [codes.get(cell) if isinstance(cell, Value) else None for cell in cells]
            allowed &= np.array([code is not None for code in found], dtype=bool)[rows]
            columns[name] = np.array([code or 0 for code in found], np.int64)[rows]
        for constraint in spec.constraints_on(None):
            allowed &= constraint.holds(sizes | columns)
        return allowed

    def allowed_table(self, size: str, tried: Iterable[str]) -> tuple[list[str], ParameterTable]:
        """The allowed configurations, sorted, and their values."""
        configurations = sorted(tried)
        values = parameter_table(configurations)
        allowed = self.allows(size, values)
        return [*compress(configurations, allowed)], values.where(allowed)

    def allowed(self, size: str, configurations: Sequence[str]) -> list[str]:
        return [*compress(configurations, self.allows(size, parameter_table(configurations)))]


def _is_integer(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**53 and value == int(value)
