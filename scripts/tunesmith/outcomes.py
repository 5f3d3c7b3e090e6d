"""What workers report."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tunesmith.errors import TunesmithError
from tunesmith.specs.criteria import DEVIATION_TO_ERROR

Status = Literal[
    "ok", "wrong", "out_of_bounds", "compile_error", "launch_error", "crash", "timeout"
]
MISCOMPUTED: tuple[Status, ...] = ("wrong", "out_of_bounds")
# A configuration that ends so at one size is in doubt at every other.
FAULTS: tuple[Status, ...] = (*MISCOMPUTED, "crash")

# What a timed launch finds. `cold`: none of its data in a cache. `fresh`: cold, and its blank
# outputs are pages that nothing has touched yet.
CacheState = Literal["warm", "cold", "fresh"]

_MAX_DETAIL = 4000
# These can pass with no change to the kernel, so the next run tries again.
PASSING_VERDICTS = {"killed", "too_large", "bad_arguments", "bad_function"}


@dataclass(frozen=True)
class Outcome:
    status: Status
    times_ms: tuple[float, ...] = ()
    local_memory: int | None = None
    detail: str = ""
    fastest_ms: float = math.inf  # of single runs, as the timer read them
    is_estimate: bool = False  # the machine was busy, and `times_ms` allow for that
    watts: tuple[float, ...] = ()

    @property
    def time_ms(self) -> float | None:
        return statistics.median(self.times_ms) if self.times_ms else None

    @property
    def spread_ms(self) -> float | None:
        return _standard_error(self.times_ms)

    @property
    def energy_mj(self) -> float | None:
        """Of one launch."""
        return statistics.median(self.watts) * (self.time_ms or 0) if self.watts else None

    @property
    def energy_spread_mj(self) -> float | None:
        if not self.watts:
            return None
        by_power = (_standard_error(self.watts) or 0) * (self.time_ms or 0)
        return math.hypot(by_power, statistics.median(self.watts) * (self.spread_ms or 0))

    def as_one_time(self) -> "Outcome":
        return replace(self, times_ms=(statistics.median(self.times_ms),))

    def after(self, earlier: "Outcome") -> "Outcome":
        """With the runs of an earlier turn."""
        return replace(
            earlier if earlier.is_estimate else self,
            times_ms=earlier.times_ms + self.times_ms,
            fastest_ms=min(earlier.fastest_ms, self.fastest_ms),
        )

    def as_baseline_fault(self) -> "Unfit":
        return Unfit(self.status, f"the baseline fails: {self.detail}")


def _standard_error(values: Sequence[float]) -> float | None:
    """Of their median, from the median absolute deviation."""
    if len(values) < 2:
        return None
    middle = statistics.median(values)
    deviation = statistics.median(abs(value - middle) for value in values)
    return DEVIATION_TO_ERROR * deviation / math.sqrt(len(values))


class Failure(TunesmithError):
    """A configuration has failed."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(status, detail)
        self.outcome = Outcome(status, detail=detail[:_MAX_DETAIL])


class Unfit(TunesmithError):
    """A kernel cannot be tuned at one size. The others go on."""

    def __init__(self, verdict: str, reason: str) -> None:
        super().__init__(verdict, reason)
        self.verdict, self.reason = verdict, reason[:_MAX_DETAIL]
