"""The speed-ups over the baseline: the tables and totals that open the report."""

import math
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import NamedTuple

from tunesmith.report.contents import CaseKey, Contents
from tunesmith.report.wording import assignments, duration, figure

MOST_COLUMNS = 24
MOST_CELLS = 5000
_STANDARD_ERRORS = 2


class Gain(NamedTuple):
    factor: float
    error: float | None  # the standard error of its logarithm; None where a spread is unknown

    @property
    def interval(self) -> tuple[float, float]:
        reach = math.exp(min(_STANDARD_ERRORS * (self.error or 0), 100))
        return self.factor / reach, self.factor * reach


@dataclass(frozen=True)
class Cell:
    time: str
    gain: Gain | None  # None without a baseline
    baseline_time: str
    baseline_kept: bool
    rate: str


@dataclass(frozen=True)
class Row:
    key: CaseKey
    kernel: str
    size: str
    cells: list[Cell | str]  # a text stands for a missing result


@dataclass(frozen=True)
class Total:
    """One device's speed-ups."""

    gain: Gain  # their geometric mean
    cases: int
    improved: int
    most: float


@dataclass(frozen=True)
class Board:
    """A row for each kernel and size, and a column for each device."""

    devices: list[str]
    rows: list[Row]
    totals: dict[str, Total]  # these and the counts also cover what is not listed
    device_count: int
    case_count: int
    kernel_count: int
    longest_bar: float

    def bar(self, factor: float) -> float:
        """A length in percent, on a logarithmic scale from 1."""
        return round(100 * min(max(math.log(factor) / math.log(self.longest_bar), 0), 1), 1)


def board_of(
    contents: Contents, keys: Sequence[CaseKey], ruled_out: Collection[tuple[CaseKey, str]]
) -> Board:
    """`ruled_out` has the cases and devices whose winner may not be shipped."""
    standing = {
        key: {d: row for d, row in contents.best[key].items() if (key, d) not in ruled_out}
        for key in keys
    }
    gains: dict[str, list[Gain]] = {device: [] for key in keys for device in contents.best[key]}
    for rows in standing.values():
        for device, row in rows.items():
            gains[device].extend(filter(None, [gain_of(row)]))
    devices = sorted(gains, key=contents.places.__getitem__)
    columns = devices[:MOST_COLUMNS]
    skipped = set(
        map(tuple, contents.connection.execute("SELECT version, size, device FROM skipped"))
    )

    def cell(key: CaseKey, device: str) -> Cell | str:
        if row := standing[key].get(device):
            return _cell(contents, row)
        if (key, device) in ruled_out:
            return "winner no longer allowed"
        return "not tuned" if (*key, device) in skipped else "\N{EN DASH}"

    listed = [
        Row(
            key,
            contents.titles[key.version],
            assignments(key.size),
            [cell(key, d) for d in columns],
        )
        for key in keys[: MOST_CELLS // max(1, len(columns))]
    ]
    shown = (each.gain for row in listed for each in row.cells if isinstance(each, Cell))
    return Board(
        devices=columns,
        rows=listed,
        totals={device: _total(gains[device]) for device in devices if gains[device]},
        device_count=len(devices),
        case_count=len(keys),
        kernel_count=len({key.version for key in keys}),
        longest_bar=max([2, *(gain.interval[1] for gain in shown if gain)]),
    )


def gain_of(best: sqlite3.Row) -> Gain | None:
    if not (best["baseline_ms"] and best["time_ms"]):
        return None
    if best["parameters"] == best["baseline"]:
        return Gain(1, 0)
    factor = best["baseline_ms"] / best["time_ms"]
    if best["spread_ms"] is None or best["baseline_spread_ms"] is None:
        return Gain(factor, None)
    errors = best["spread_ms"] / best["time_ms"], best["baseline_spread_ms"] / best["baseline_ms"]
    return Gain(factor, math.hypot(*errors))


def _cell(contents: Contents, best: sqlite3.Row) -> Cell:
    gain = gain_of(best)
    rates = ((best["gflops"], "GFLOP/s"), (best["gbps"], "GB/s"))
    return Cell(
        time=contents.result(best["version"], best["time_ms"]),
        gain=gain,
        baseline_time=duration(best["baseline_ms"]) if gain else "",
        baseline_kept=best["parameters"] == best["baseline"],
        rate=next((f"{figure(rate)} {unit}" for rate, unit in rates if rate), ""),
    )


def _total(gains: Sequence[Gain]) -> Total:
    factors = [gain.factor for gain in gains]
    errors = [gain.error for gain in gains if gain.error is not None]
    error = math.hypot(*errors) / len(gains) if len(errors) == len(gains) else None
    improved = sum(factor > 1 for factor in factors)
    return Total(Gain(geometric_mean(factors), error), len(gains), improved, max(factors))
