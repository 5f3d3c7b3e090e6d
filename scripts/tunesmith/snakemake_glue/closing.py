"""The last words of a run: what was gained, or what went wrong."""

import re
import sqlite3
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from tabulate import tabulate

from tunesmith.documents import suggestion
from tunesmith.report.wording import assignments
from tunesmith.settings.config import Config
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS, withheld_winners

_MOST_ROWS = 30
_MOST_REASONS = 10
_case = itemgetter("version", "size", "device")


def summary(defaults: Path, headers: Path, settings: Config) -> str:
    with read_database(defaults, RESULTS) as database:
        known = {name for (name,) in database.execute("SELECT kernel FROM kernels")}
        lines = [*_gains(database), *_reasons(database)]
    for key, names in (("only", settings.only), ("tune.kernels", settings.tune.kernels)):
        for name in sorted({*names} - known):
            remedy = suggestion(name, sorted(known))
            lines.append(f"`{key}` names `{name}`, which is no tunable kernel; {remedy:.300}")
    return "\n".join(["", *lines, f"The headers are in {headers}/"])


def is_fresh(path: Path, start: float) -> bool:
    return path.exists() and path.stat().st_mtime >= start


def errors_since(start: float, logs: Path) -> str:
    """Snakemake's own report of a failed job buries the one line that matters."""
    fresh = (path for path in sorted(logs.rglob("*.log")) if is_fresh(path, start))
    texts = (path.read_text("utf-8", errors="replace") for path in fresh)
    found = (re.search(r"^\S+ \S+ (error: .*)", text, re.MULTILINE | re.DOTALL) for text in texts)
    return "\n".join(dict.fromkeys(match[1] for match in found if match))


def _gains(database: sqlite3.Connection) -> Iterator[str]:
    rows = database.execute(
        """SELECT best.kernel, variant, size, device, baseline_ms, time_ms, gflops, gbps, version
           FROM best JOIN kernels USING (version) WHERE local AND baseline_ms
           ORDER BY baseline_ms / time_ms DESC"""
    ).fetchall()
    withheld = withheld_winners(database) if rows else set()
    unsound = [row for row in rows if _case(row) in withheld]
    rows = [row for row in rows if _case(row) not in withheld]
    shown = sorted(rows[:_MOST_ROWS], key=lambda row: (row["kernel"], row["device"], row[4]))
    table = [
        [
            f"{row['kernel']} {row['variant'] or ''}",
            assignments(row["size"]),
            row["device"],
            f"{row['baseline_ms']:.4g} ms",
            f"{row['time_ms']:.4g} ms",
            f"{row['baseline_ms'] / row['time_ms']:.2f}x",
            _rate(row),
        ]
        for row in shown
    ]
    if table:
        headings = ["kernel", "size", "device", "baseline", "best", "speed-up", "rate"]
        alignment = ["left"] * 3 + ["right"] * 4
        yield tabulate(table, headings, colalign=alignment, disable_numparse=True)
        if len(rows) > len(shown):
            yield f"... and {len(rows) - len(shown)} with smaller gains; see the table `best`."
        yield ""
    for row in unsound[:_MOST_REASONS]:
        size = assignments(row["size"])
        yield (
            f"Not shipped: the winner of {row['kernel']} at {size} on {row['device']} "
            "miscomputes at another size; add a constraint that says which sizes it suits."
        )


def _rate(row: sqlite3.Row) -> str:
    if row["gflops"]:
        return f"{row['gflops']:,.1f} GFLOP/s"
    return f"{row['gbps']:,.1f} GB/s" if row["gbps"] else ""


def _reasons(database: sqlite3.Connection) -> Iterator[str]:
    # Kernels that have a version got as far as the device, so their reasons matter most.
    rows = database.execute(
        """SELECT kernel, group_concat(DISTINCT device), reason FROM skipped
           WHERE verdict != 'not_measured'
           GROUP BY kernel, reason ORDER BY max(version) IS NULL, kernel"""
    ).fetchall()
    for kernel, devices, reason in rows[:_MOST_REASONS]:
        yield f"Not tuned: {kernel} on {devices}: {' '.join(reason.split()):.300}"
    if len(rows) > _MOST_REASONS:
        yield f"... and {len(rows) - _MOST_REASONS} more; see the table `skipped`."
