"""What a corpus holds, in a few lines for the terminal."""

import re
import sqlite3
from pathlib import Path

import pandas as pd

_REJECTIONS_SHOWN = 10
_KERNELS = """SELECT status, json_extract(features, '$.lines') AS lines, count(*) AS places
              FROM kernels JOIN origins ON id = kernel_id GROUP BY id"""


def describe(connection: sqlite3.Connection, path: Path) -> str:
    files = pd.read_sql("SELECT digest, lines FROM files", connection)
    kernels = pd.read_sql(_KERNELS, connection)
    good = kernels[kernels["status"] == "ok"]
    rejected = kernels.drop(good.index).groupby("status").size()
    rejected = rejected.sort_values(ascending=False, kind="stable")
    unique, places = files["digest"].nunique(), good["places"].sum()
    rows = {
        "Files": f"{len(files):,} ({unique:,} unique), {files['lines'].sum():,} lines",
        "Lines per file": _distribution(files["lines"]),
        "Kernels": f"{len(good):,} (found in {places:,} places), {good['lines'].sum():,.0f} lines",
        "Lines per kernel": _distribution(good["lines"]),
        "Rejected": ", ".join(f"{count:,} {status}" for status, count in rejected.items()),
    }
    return "\n".join([str(path), *(f"  {label:<18}{text}" for label, text in rows.items() if text)])


def describe_rejections(connection: sqlite3.Connection, path: Path) -> str:
    """Those with a spec come first, and are all shown."""
    rows = connection.execute(
        "SELECT name, variant, origin, reason, spec IS NOT NULL FROM kernels WHERE status != 'ok'"
        " ORDER BY spec IS NULL, status = 'disabled', origin, name"
    )
    lines: list[str] = []
    for name, variant, origin, reason, has_spec in rows:
        if len(lines) >= _REJECTIONS_SHOWN and not has_spec:
            query = "select name, origin, reason from kernels where status != 'ok'"
            lines.append(f'  The rest: sqlite-utils {path} "{query}"')
            break
        place = "" if reason.startswith(f"{origin}:") else f"{origin}: "
        title = " ".join(filter(None, [name or "a file", variant]))
        lines.append(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", f"  Left out {title}: {place}{reason}"))
    return "\n".join(lines)


def _distribution(values: pd.Series) -> str:
    figures = values.dropna().agg(["min", "median", "mean", "max"]).dropna()
    return ", ".join(f"{name} {figure:,.0f}" for name, figure in figures.items())
