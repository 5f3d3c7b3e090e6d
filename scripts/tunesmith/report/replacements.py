"""How each replacement fared on each device."""

import json
import sqlite3
from collections.abc import Collection
from typing import Literal, NamedTuple

import pandas as pd

from tunesmith.outcomes import FAULTS
from tunesmith.report.contents import CaseKey, ReportedResults
from tunesmith.report.wording import counted, shortened
from tunesmith.specs.replacement import REPLACEMENT, Replacement

_MOST_CHARACTERS = 600
_CASE = ["version", "size", "device"]
_TRIALS = f"""
    SELECT version, size, device, json_extract(parameters, '$.{REPLACEMENT}') AS label,
           status, time_ms, detail
    FROM trials WHERE version IN (SELECT value FROM json_each(?))"""


class ReplacementOutcome(NamedTuple):
    kernel: str
    file: str
    conditions: list[str]  # what its user has waived
    device: str
    outcome: Literal["used", "not used", "rejected", "not measured"]
    # The least and the most over its sizes, each with its fastest configuration.
    over_original: tuple[float, float] | None = None
    over_tuned: tuple[float, float] | None = None  # the fastest trial without any replacement
    remark: str = ""


def replacements_of(
    contents: ReportedResults, withheld: Collection[tuple[CaseKey, str]]
) -> list[ReplacementOutcome]:
    offered = {
        version: kernel.parsed.spec.replacements
        for version, kernel in contents.kernels.items()
        if kernel.local and kernel.parsed and kernel.parsed.spec.replacements
    }
    if not offered:
        return []
    trials = _trials(contents, offered, withheld)
    outcomes = []
    for version in sorted(offered, key=contents.titles.__getitem__):
        for each in offered[version]:
            about = contents.titles[version], each.name, each.conditions
            own = trials[(trials["version"] == version) & (trials["label"] == each.label)]
            found = [_outcome(about, str(device), rows) for device, rows in own.groupby("device")]
            outcomes += found or [ReplacementOutcome(*about, "", "not measured")]
    return outcomes


def _trials(
    contents: ReportedResults,
    offered: dict[str, tuple[Replacement, ...]],
    withheld: Collection[tuple[CaseKey, str]],
) -> pd.DataFrame:
    """Each with its case's baseline, winner and fastest time without a replacement."""
    trials = pd.read_sql(_TRIALS, contents.connection, params=(json.dumps([*offered]),))
    winners = pd.DataFrame(
        [
            (*key, device, row["baseline_ms"], _label(row), (key, device) in withheld)
            for key, rows in contents.best.items()
            for device, row in rows.items()
        ],
        columns=[*_CASE, "baseline_ms", "winner", "withheld"],
    )
    tuned = trials[trials["label"] == 0].groupby(_CASE)["time_ms"].min().rename("tuned_ms")
    merged = trials.merge(winners, on=_CASE).merge(tuned, "left", _CASE)
    return merged.astype(dict.fromkeys(("time_ms", "baseline_ms", "tuned_ms"), float))


def _label(row: sqlite3.Row) -> object:
    return json.loads(row["parameters"]).get(REPLACEMENT)


def _outcome(
    about: tuple[str, str, list[str]], device: str, own: pd.DataFrame
) -> ReplacementOutcome:
    failed = own[own["status"] != "ok"]
    reason = shortened(next(iter(failed["detail"].dropna()), "").strip(), _MOST_CHARACTERS)
    is_at_fault = failed["status"].isin(FAULTS).any() and not own["winner"].eq(own["label"]).any()
    if is_at_fault or len(failed) == len(own):
        return ReplacementOutcome(*about, device, "rejected", remark=reason)
    fastest = own.drop(failed.index).sort_values("time_ms").drop_duplicates("size")
    won = fastest[fastest["winner"] == fastest["label"]]
    used, sizes = int((~won["withheld"]).sum()), counted(own["size"].nunique(), "size")
    remarks = [f"It wins at {used} of {sizes}." if used else "Another choice won."]
    if len(won) > used:
        remarks = [*remarks[: bool(used)], f"It is withheld at {len(won) - used} of {sizes}."]
    if len(failed):
        remarks.append(f"{len(failed)} of {counted(len(own), 'trial')} failed: {reason}")
    gains = (_range(fastest[other] / fastest["time_ms"]) for other in ("baseline_ms", "tuned_ms"))
    over_original, over_tuned = gains
    outcome: Literal["used", "not used"] = "used" if used else "not used"
    return ReplacementOutcome(*about, device, outcome, over_original, over_tuned, " ".join(remarks))


def _range(factors: pd.Series) -> tuple[float, float] | None:
    return (factors.min(), factors.max()) if factors.count() else None
