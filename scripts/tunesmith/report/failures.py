"""The configurations that failed, by kernel and status, each with a few examples."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tunesmith.report.contents import ReportedResults
from tunesmith.report.wording import assignments, shortened

MOST_GROUPS = 1000
_EXAMPLES, _MOST_EXAMPLES = 1000, 5  # in all, and for one group
_CHARACTERS, _MOST_CHARACTERS = 600_000, 4000  # in all, and for one log

# Gravest first.
MEANINGS = {
    "wrong": "wrong result",
    "out_of_bounds": "wrote out of bounds",
    "crash": "crashed",
    "timeout": "timed out",
    "compile_error": "did not compile",
    "launch_error": "did not launch",
}


class Example(NamedTuple):
    device: str
    size: str
    parameters: str
    detail: str
    alike: int  # trials on that device with this very message


@dataclass(frozen=True)
class FailureGroup:
    kernel: str
    status: str
    trials: int
    devices: int
    examples: list[Example]


@dataclass(frozen=True)
class Failures:
    counts: dict[str, int]  # by status
    groups: list[FailureGroup]
    group_count: int


def failures_of(contents: ReportedResults) -> Failures:
    rows = contents.connection.execute(
        """SELECT version, status, count(*) AS trials, count(DISTINCT device) AS devices
           FROM trials WHERE status != 'ok' GROUP BY version, status"""
    ).fetchall()
    counts = dict.fromkeys(MEANINGS, 0)
    for row in rows:
        counts[row["status"]] += row["trials"]
    rows.sort(
        key=lambda row: (
            not contents.kernels[row["version"]].local,
            list(MEANINGS).index(row["status"]),
            contents.titles[row["version"]],
        )
    )
    listed = {
        (version, status): FailureGroup(contents.titles[version], status, trials, devices, [])
        for version, status, trials, devices in rows[:MOST_GROUPS]
    }
    if listed:
        _add_examples(contents, listed)
    return Failures({k: n for k, n in counts.items() if n}, list(listed.values()), len(rows))


def _add_examples(contents: ReportedResults, groups: dict[tuple[str, str], FailureGroup]) -> None:
    """Each device's commonest message comes before any device's second."""
    rows = contents.connection.execute(
        """WITH messages AS (
               SELECT version, status, device, size, min(parameters) AS parameters,
                      coalesce(detail, '') AS message, count(*) AS alike
               FROM trials
               WHERE status != 'ok' AND version || status IN (SELECT value FROM json_each(:groups))
               GROUP BY version, status, device, message
           ), turns AS (
               SELECT *, row_number() OVER (
                   PARTITION BY version, status, device ORDER BY alike DESC, message
               ) AS turn FROM messages
           ), places AS (
               SELECT *, row_number() OVER (
                   PARTITION BY version, status ORDER BY turn, message = '', alike DESC, device
               ) AS place FROM turns
           )
           SELECT * FROM places WHERE place <= :most ORDER BY place""",
        {
            "groups": json.dumps([*map("".join, groups)]),
            "most": min(_MOST_EXAMPLES, _EXAMPLES // len(groups)),
        },
    ).fetchall()
    length = min(_MOST_CHARACTERS, _CHARACTERS // len(rows))
    for row in rows:
        size = assignments(row["size"])
        parameters = contents.in_words(row["version"], row["parameters"])
        detail = shortened(row["message"].strip(), length)
        example = Example(row["device"], size, parameters, detail, row["alike"])
        groups[row["version"], row["status"]].examples.append(example)
