"""What `tunesmith run` saves on each device's host."""

from typing import Any

from tunesmith.report.contents import ReportedResults
from tunesmith.storage.frames import read_frame, rows_of

_WORDS = {
    "builds": "Caching builds",
    "buffers": "Reusing buffers",
    "transfers": "Transfers through pinned memory",
}


def savings_of(contents: ReportedResults) -> list[dict[str, Any]]:
    """The rows of `savings`, in words. As in the library, one must pay under every driver."""
    rows = read_frame(contents.connection, "SELECT * FROM savings")
    rows["paid"] = rows["settings"].astype(bool)
    alike = rows.groupby(["reported_platform", "reported_name", "saving"])
    rows = rows.assign(
        is_on=alike["paid"].transform("all"),
        place=rows["device"].map(contents.places),
        saving=rows["saving"].replace(_WORDS),
    )
    return rows_of(rows.sort_values(["place", "saving"]))
