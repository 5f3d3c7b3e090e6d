"""One description of each kernel version, and what its spec allows today."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic_core import from_json

from tunesmith.defaults.sources import Source
from tunesmith.digests import canonical_json
from tunesmith.specs.problem import Problem

_PARSED_AT_ONCE = 50_000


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

    def allows(self, size: str, table: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows have listed values and satisfy the constraints. Without a spec, all."""
        allowed = np.ones(len(table), dtype=bool)
        if self.parsed is None:
            return allowed
        spec, sizes = self.parsed.spec, json.loads(size)
        if not all(isinstance(sizes.get(name), int) for name in spec.size_names):
            return ~allowed
        surplus = table.drop(columns=[*spec.parameters], errors="ignore")
        allowed &= surplus.isna().to_numpy(bool).all(axis=1)
        columns, listed, is_baseline = {}, allowed.copy(), allowed.copy()
        for name, choices in spec.parameters.items():
            values = table[name] if name in table else pd.Series([None] * len(table))
            if values.dtype != np.int64:
                whole = np.array([_is_integer(value) for value in values], dtype=bool)
                allowed &= whole
                values = values.where(whole, 0)
            columns[name] = values.to_numpy(np.int64)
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


def parameter_table(configurations: Sequence[str]) -> pd.DataFrame:
    """A row for each configuration, and a column for each parameter."""
    starts = range(0, len(configurations), _PARSED_AT_ONCE)
    parts = [_parsed(configurations[start : start + _PARSED_AT_ONCE]) for start in starts]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _parsed(configurations: Sequence[str]) -> pd.DataFrame:
    rows = from_json(f"[{','.join(configurations)}]")
    return pd.DataFrame(rows, index=range(len(rows)))


def merge_kernels(sources: Sequence[Source]) -> dict[str, KernelVersion]:
    """By version. What the local sources say wins."""
    merged: dict[str, KernelVersion] = {}
    for source in sources:
        for row in source.connection.execute("SELECT * FROM kernels"):
            kernel = replace(KernelVersion(**row), local=int(source.local))
            merged.setdefault(kernel.version, kernel)
    return dict(sorted(merged.items()))
