"""What a corpus holds, in a few lines for the terminal."""

import re
import sqlite3
from pathlib import Path
from statistics import fmean, median

_REJECTIONS_SHOWN = 10


def describe(connection: sqlite3.Connection, path: Path) -> str:
    def column(query: str) -> list[int]:
        return [row[0] for row in connection.execute(query)]

    files = column("SELECT lines FROM files")
    kernels = column("SELECT json_extract(features, '$.lines') FROM kernels WHERE status = 'ok'")
    (unique,) = column("SELECT count(DISTINCT digest) FROM files")
    (places,) = column(
        "SELECT count(*) FROM origins JOIN kernels ON id = kernel_id WHERE status = 'ok'"
    )
    rejected = connection.execute(
        "SELECT status, count(*) FROM kernels WHERE status != 'ok' GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    rows = {
        "Files": f"{len(files):,} ({unique:,} unique), {sum(files):,} lines",
        "Lines per file": _distribution(files),
        "Kernels": f"{len(kernels):,} (found in {places:,} places), {sum(kernels):,} lines",
        "Lines per kernel": _distribution(kernels),
        "Rejected": ", ".join(f"{count:,} {status}" for status, count in rejected),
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


def _distribution(values: list[int]) -> str:
    if not values:
        return ""
    middle = f"median {median(values):,.0f}, mean {fmean(values):,.0f}"
    return f"min {min(values):,}, {middle}, max {max(values):,}"
