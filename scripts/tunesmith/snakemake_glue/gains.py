"""The table of what tuning gained."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from operator import itemgetter

from tabulate import tabulate

from tunesmith.report.wording import assignments, duration, is_recorded_size
from tunesmith.specs.basis import basis_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.storage.results import withheld_winners

_MOST_ROWS = 30
_HEADINGS = ("kernel", "size", "device", "baseline", "best", "speed-up")
_GUESS = "guess"
case_of = itemgetter("version", "size", "device")


def gains_table(defaults: sqlite3.Connection) -> Iterator[str]:
    """The kernels of the sources, without winners that the headers leave out."""

    @cache
    def is_guess(version: str) -> bool:
        return basis_of(stored_problem(defaults, version)) == "guess"

    rows = defaults.execute(
        """SELECT best.*, variant
           FROM best JOIN kernels USING (version) WHERE local AND baseline_ms
           ORDER BY baseline_ms / time_ms DESC"""
    ).fetchall()
    withheld = withheld_winners(defaults) if rows else set()
    rows = [row for row in rows if case_of(row) not in withheld]
    shown = sorted(rows[:_MOST_ROWS], key=itemgetter("kernel", "device", "baseline_ms"))
    if not shown:
        return
    table = [
        [
            f"{row['kernel']} {row['variant'] or ''}",
            _brief_size(row, shown),
            row["device"],
            duration(row["baseline_ms"]),
            duration(row["time_ms"]),
            f"{row['baseline_ms'] / row['time_ms']:.2f}x",
            f"({_GUESS})" if is_guess(row["version"]) else _energy_of(row) or rate_of(row),
        ]
        for row in shown
    ]
    last = "energy" if any(map(_energy_of, shown)) else "rate" * any(map(rate_of, shown))
    headings = [*_HEADINGS, last]
    if not any(row[-1] for row in table):
        headings, table = headings[:-1], [row[:-1] for row in table]
    sides = ["left"] * 3 + ["right"] * (len(headings) - 3)
    yield tabulate(table, headings, colalign=sides, disable_numparse=True)
    if len(rows) > len(shown):
        yield f"... and {len(rows) - len(shown)} with smaller gains; the report has them all."
    if any(is_guess(row["version"]) for row in shown):
        yield (
            f"({_GUESS}): measured with guessed arguments, so your program may gain more or less. "
            "Record the program, or write a spec."
        )
    yield from _disturbance(rows)


def _disturbance(rows: Sequence[sqlite3.Row]) -> Iterator[str]:
    if undecided := sorted({row["kernel"] for row in rows if row["disturbed"] == "undecided"}):
        yield (
            "Other work disturbed the timing, so unproven gains were left out for "
            f"{', '.join(undecided):.300}. Run again when the machine is quiet; after "
            "three tries, use `tunesmith forget` first."
        )
    elif any(row["disturbed"] for row in rows):
        yield "Other work disturbed the timing, so some of these times are rough."


def _energy_of(row: sqlite3.Row) -> str:
    energies = row["energy_mj"], row["baseline_energy_mj"]
    return "{:.4g} mJ, from {:.4g}".format(*energies) if all(energies) else ""


def _brief_size(row: sqlite3.Row, rows: Sequence[sqlite3.Row]) -> str:
    """A recorded launch may have dozens of scalars. Only those that tell its rows apart stay."""
    size = json.loads(row["size"])
    if is_recorded_size(size):
        others = [json.loads(each["size"]) for each in rows if each["version"] == row["version"]]
        differing = {name for other in others for name in size if other.get(name) != size[name]}
        kept = {*GLOBAL_SIZES, *GROUP_SIZES, *differing}
        size = {name: value for name, value in size.items() if name in kept}
    return assignments(json.dumps(size))


def stored_problem(results: sqlite3.Connection, version: str) -> Problem | None:
    """None where a foreign file gave results without a kernel."""
    found = results.execute("SELECT problem FROM kernels WHERE version = ?", [version]).fetchone()
    return Problem.model_validate_json(found[0]) if found and found[0] else None


def rate_of(row: sqlite3.Row) -> str:
    if row["gflops"]:
        return f"{row['gflops']:,.1f} GFLOP/s"
    return f"{row['gbps']:,.1f} GB/s" if row["gbps"] else ""
