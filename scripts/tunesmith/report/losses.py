"""What a configuration costs on a device, against that device's own winner."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from tunesmith.report.trials import Tried

FAILED, UNMEASURED = "failed", "unmeasured"

Loss = float | str | None  # a factor from 1, a word from above, or no configuration to ask about


class Losses:
    def __init__(self, tried: Tried, best: str) -> None:
        self._tried = tried
        # The spec may have ruled out the stated winner since. The fastest then stands in.
        self.winner = best if best in tried.slowdowns else next(iter(tried.slowdowns))

    def of(self, configuration: str | None) -> Loss:
        slowdowns = self._tried.slowdowns
        if configuration is None:
            return None
        if configuration not in slowdowns:
            return FAILED if configuration in self._tried.failed else UNMEASURED
        # Whatever seemed to beat the winner that tuning confirmed was lucky.
        return math.exp(max(slowdowns[configuration] - slowdowns[self.winner], 0))


def tallies(losses: Iterable[tuple[Hashable, int, Loss]]) -> dict[Any, list[float | None]]:
    """From each cell's loss in each case, a summary of the cell.

    That is the geometric mean, the worst and its case; then how many cases were measured, failed,
    or never run.
    """
    rows = pd.DataFrame(losses, columns=["cell", "case", "loss"], dtype=object).dropna()
    rows["factor"] = pd.to_numeric(rows["loss"], errors="coerce").astype(float)
    rows = rows.assign(
        log=np.log(rows["factor"]),
        worst_case=rows["case"].where(rows["factor"].notna()),
        failed=rows["loss"] == FAILED,
        unmeasured=rows["loss"] == UNMEASURED,
    )
    cells = rows.sort_values(["factor", "case"]).groupby("cell", sort=False)
    table = cells.agg(
        mean=("log", "mean"),
        worst=("factor", "max"),
        case=("worst_case", "last"),
        measured=("factor", "count"),
        failed=("failed", "sum"),
        unmeasured=("unmeasured", "sum"),
    ).assign(mean=lambda table: np.exp(table["mean"]))
    summaries = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    return dict(zip(table.index, summaries, strict=True))
