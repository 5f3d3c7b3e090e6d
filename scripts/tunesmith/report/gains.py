"""The speed-ups over the baseline: a row for each case and device, and their means."""

import json
import math
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from tunesmith.report.contents import CaseKey, ReportedResults
from tunesmith.report.wording import assignments, duration, energy, figure
from tunesmith.rewrites import file_stem
from tunesmith.specs.basis import Basis
from tunesmith.specs.rewriting import is_rewritten

MOST_DEVICES = 24
MOST_ROWS = 5000
_STANDARD_ERRORS = 2
_WORTH_A_WORD = 1.03  # a trial that looks this much faster than a kept baseline
_CACHES = {"cold": "cold caches", "fresh": "cold caches, untouched outputs"}
_DISTURBED = {
    "estimated": "Other work disturbed the timing, so the times are estimates.",
    "undecided": "Other work disturbed the timing, so no gain was trusted. Run again when idle.",
}

_Fastest = dict[tuple[str, str, str], tuple[float, str | None]]


class SpeedUp(NamedTuple):
    factor: float
    error: float | None  # the standard error of its logarithm; None where a spread is unknown

    @property
    def interval(self) -> tuple[float, float]:
        reach = math.exp(min(_STANDARD_ERRORS * (self.error or 0), 100))
        return self.factor / reach, self.factor * reach


@dataclass(frozen=True)
class Result:
    """One device's winner of one case."""

    key: CaseKey
    kernel: str
    size: str
    basis: Basis
    device: str
    time: str
    time_ms: float
    gain: SpeedUp | None  # None without a baseline, and for a winner that is withheld
    baseline_time: str
    rate: str
    energy: str  # before and after, where it was the objective
    caches: str  # what a timed launch found in them, unless they were warm
    winner: str
    baseline_kept: bool
    withheld: bool
    remark: str
    rewritten: str  # the stem of its files under `rewrites/`; empty if its text is the original


@dataclass(frozen=True)
class Total:
    """One device's speed-ups on one basis."""

    gain: SpeedUp  # their geometric mean
    cases: int
    improved: int
    most: float
    energy_saving: float | None  # the geometric mean, over the cases tuned for energy


@dataclass(frozen=True)
class Board:
    rows: list[Result]
    # By device and basis. These and the counts also cover what is not listed.
    totals: dict[tuple[str, Basis], Total]
    row_count: int
    case_count: int
    kernel_count: int
    longest_bar: float

    def bar(self, factor: float) -> float:
        """A length in percent, on a logarithmic scale from 1."""
        return round(100 * min(max(math.log(factor) / math.log(self.longest_bar), 0), 1), 1)


def board_of(
    contents: ReportedResults, keys: Sequence[CaseKey], withheld: Collection[tuple[CaseKey, str]]
) -> Board:
    """`withheld` has the cases and devices whose winner may not be shipped."""
    cells = [(key, device) for key in keys for device in contents.best[key]]
    totals = _totals(contents, [cell for cell in cells if cell not in withheld])
    devices = sorted({device for _, device in cells}, key=contents.places.__getitem__)
    listed = {*devices[:MOST_DEVICES]}
    cells_listed = [cell for cell in cells if cell[1] in listed][:MOST_ROWS]
    fastest = _fastest_trials(contents.connection) if totals else {}
    rows = [_result(contents, *cell, cell in withheld, fastest) for cell in cells_listed]
    return Board(
        rows=rows,
        totals=totals,
        row_count=len(cells),
        case_count=len(keys),
        kernel_count=len({key.version for key in keys}),
        longest_bar=max([2, *(row.gain.factor for row in rows if row.gain)]),
    )


def gain_of(best: sqlite3.Row) -> SpeedUp | None:
    if not (best["baseline_ms"] and best["time_ms"]):
        return None
    if best["parameters"] == best["baseline"]:
        return SpeedUp(1, 0)
    factor = best["baseline_ms"] / best["time_ms"]
    if best["spread_ms"] is None or best["baseline_spread_ms"] is None:
        return SpeedUp(factor, None)
    errors = best["spread_ms"] / best["time_ms"], best["baseline_spread_ms"] / best["baseline_ms"]
    return SpeedUp(factor, math.hypot(*errors))


def _fastest_trials(connection: sqlite3.Connection) -> _Fastest:
    """Where the baseline was kept: the time of the fastest other trial, and why it is barred."""
    rows = connection.execute(
        """SELECT best.version, best.size, best.device, min(trials.time_ms), evidence.reason
           FROM best JOIN trials USING (version, size, device)
           LEFT JOIN evidence ON (evidence.version, evidence.device, evidence.parameters)
               = (trials.version, trials.device, trials.parameters)
           WHERE best.parameters = baseline AND trials.parameters != baseline AND status = 'ok'
           GROUP BY 1, 2, 3"""
    )
    return {(version, size, device): (ms, fault) for version, size, device, ms, fault in rows}


def _result(
    contents: ReportedResults, key: CaseKey, device: str, withheld: bool, fastest: _Fastest
) -> Result:
    best = contents.best[key][device]
    gain, kept = None if withheld else gain_of(best), best["parameters"] == best["baseline"]
    rates = ((best["gflops"], "GFLOP/s"), (best["gbps"], "GB/s"))
    remark = _DISTURBED.get(best["disturbed"], "")
    if kept and best["disturbed"] != "undecided":
        remark = f"{_why_kept(best, *fastest.get((*key, device), (0, None)))} {remark}".strip()
    return Result(
        key=key,
        kernel=contents.titles[key.version],
        size=assignments(key.size),
        basis=contents.basis(key.version),
        device=device,
        time=contents.result(key.version, best["time_ms"]),
        time_ms=best["time_ms"],
        gain=gain,
        baseline_time=duration(best["baseline_ms"]) if gain else "",
        rate=next((f"{figure(rate)} {unit}" for rate, unit in rates if rate), ""),
        energy="" if withheld else _energy(best),
        caches=_CACHES.get(best["caches"], ""),
        winner=contents.in_words(key.version, best["parameters"]),
        baseline_kept=kept,
        withheld=withheld,
        remark=_why_withheld(contents, best) if withheld else remark,
        rewritten="" if withheld else _rewritten(contents, key, device),
    )


def _rewritten(contents: ReportedResults, key: CaseKey, device: str) -> str:
    kernel, best = contents.kernels[key.version], contents.best[key][device]
    if not (kernel.parsed and is_rewritten(json.loads(best["parameters"]))):
        return ""
    return file_stem(kernel.kernel, kernel.variant or "", *key, device)


def _why_withheld(contents: ReportedResults, best: sqlite3.Row) -> str:
    query = "SELECT program, detail FROM withheld WHERE (version, parameters) = (?, ?)"
    if found := contents.connection.execute(
        query, (best["version"], best["parameters"])
    ).fetchone():
        return f"When {found['program']} was compared: {found['detail']}."
    return "It fails a check, or the spec no longer allows it."


def _energy(best: sqlite3.Row) -> str:
    before, after = best["baseline_energy_mj"], best["energy_mj"]
    if before and after and best["parameters"] != best["baseline"]:
        return f"{energy(before)} → {energy(after)}"
    return energy(after) if after else ""


def _why_kept(best: sqlite3.Row, fastest_ms: float, fault: str | None) -> str:
    baseline_ms = best["time_ms"]
    if not fastest_ms:
        return "No other configuration passed."
    if best["energy_mj"]:
        return "Nothing tried clearly used less energy."
    if baseline_ms < _WORTH_A_WORD * fastest_ms:
        return "Nothing tried was clearly faster."
    looked = f"One trial looked {figure(baseline_ms / fastest_ms)}\N{MULTIPLICATION SIGN} faster"
    if fault:
        return f"{looked}, but failed a check: {fault:.300}"
    return f"{looked}, but timed in turns with the baseline, no leader gained more than the noise."


def _totals(
    contents: ReportedResults, cells: Sequence[tuple[CaseKey, str]]
) -> dict[tuple[str, Basis], Total]:
    found = (
        (device, contents.basis(key.version), *gain, best["baseline_energy_mj"], best["energy_mj"])
        for key, device in sorted(cells, key=lambda cell: contents.places[cell[1]])
        if (gain := gain_of(best := contents.best[key][device]))
    )
    numbers = ["factor", "error", "before_mj", "after_mj"]
    gains = pd.DataFrame(found, columns=["device", "basis", *numbers])
    gains = gains.astype(dict.fromkeys(numbers, float))
    totals = {}
    for (device, basis), own in gains.groupby(["device", "basis"], sort=False):
        factors, savings = own["factor"], (own["before_mj"] / own["after_mj"]).dropna()
        error = None if own["error"].hasnans else math.hypot(*own["error"]) / len(own)
        mean, improved = SpeedUp(_geometric_mean(factors), error), int((factors > 1).sum())
        saving = _geometric_mean(savings) if len(savings) else None
        total = Total(mean, len(own), improved, factors.max(), saving)
        totals[str(device), cast(Basis, basis)] = total
    return totals


def _geometric_mean(factors: pd.Series) -> float:
    return math.exp(np.log(factors).mean())
