"""What workers report."""

import math
import statistics
from dataclasses import dataclass
from typing import Literal

from tunesmith.errors import TunesmithError

Status = Literal[
    "ok", "wrong", "out_of_bounds", "compile_error", "launch_error", "crash", "timeout"
]
MISCOMPUTED: tuple[Status, ...] = ("wrong", "out_of_bounds")
# A configuration that ends so at one size is in doubt at every other.
FAULTS: tuple[Status, ...] = (*MISCOMPUTED, "crash")

_MAX_DETAIL = 4000
# These can pass with no change to the kernel, so the next run tries again.
PASSING_VERDICTS = {"killed", "too_large", "bad_arguments", "bad_function"}


@dataclass(frozen=True)
class Outcome:
    status: Status
    times_ms: tuple[float, ...] = ()
    local_memory: int | None = None
    detail: str = ""

    @property
    def time_ms(self) -> float | None:
        return statistics.median(self.times_ms) if self.times_ms else None

    @property
    def spread_ms(self) -> float | None:
        """The median's standard error, from the median absolute deviation."""
        if len(self.times_ms) < 2:
            return None
        middle = statistics.median(self.times_ms)
        deviation = 1.4826 * statistics.median(abs(time - middle) for time in self.times_ms)
        return 1.2533 * deviation / math.sqrt(len(self.times_ms))

    def as_baseline_fault(self) -> "Unfit":
        return Unfit(self.status, f"the baseline fails: {self.detail}")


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
