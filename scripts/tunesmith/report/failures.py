"""The configurations that failed, by kernel and status, each with a few examples."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from tunesmith.report.contents import ReportedResults
from tunesmith.report.wording import assignments, shortened
from tunesmith.storage.frames import read_frame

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
_GROUP = ["version", "status"]
_MESSAGES = """
    SELECT version, status, device, size, min(parameters) AS parameters,
           CAST(coalesce(detail, '') AS TEXT) AS message, count(*) AS alike
    FROM trials WHERE status != 'ok' GROUP BY version, status, device, message"""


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
    messages = read_frame(contents.connection, _MESSAGES).astype({"alike": int})
    groups = messages.groupby(_GROUP).agg(trials=("alike", "sum"), devices=("device", "nunique"))
    counts = groups.groupby("status")["trials"].sum().reindex([*MEANINGS]).dropna()

    def order(group: tuple[str, str]) -> tuple[bool, int, str]:
        version, status = group
        is_foreign = not contents.kernels[version].local
        return is_foreign, [*MEANINGS].index(status), contents.titles[version]

    shown = groups.loc[sorted(groups.index, key=order)[:MOST_GROUPS]].reset_index()
    listed = {
        (version, status): FailureGroup(contents.titles[version], status, trials, devices, [])
        for version, status, trials, devices in shown.to_numpy()
    }
    examples = _examples(messages.merge(shown[_GROUP]), _EXAMPLES // max(1, len(shown)))
    length = min(_MOST_CHARACTERS, _CHARACTERS // max(1, len(examples)))
    for version, status, device, size, parameters, message, alike in examples.to_numpy():
        words, detail = contents.in_words(version, parameters), shortened(message.strip(), length)
        example = Example(device, assignments(size), words, detail, alike)
        listed[version, status].examples.append(example)
    by_status = {str(status): int(count) for status, count in counts.items()}
    return Failures(by_status, [*listed.values()], len(groups))


def _examples(messages: pd.DataFrame, most: int) -> pd.DataFrame:
    """Each device's commonest message comes before any device's second."""
    commonest = messages.sort_values(["alike", "message"], ascending=[False, True])
    in_turns = commonest.assign(
        turn=commonest.groupby([*_GROUP, "device"]).cumcount(), silent=commonest["message"] == ""
    ).sort_values(["turn", "silent", "alike", "device"], ascending=[True, True, False, True])
    return in_turns.groupby(_GROUP).head(min(_MOST_EXAMPLES, most))[messages.columns]
