"""Everybody's results as one set of tables, whatever the order in which they came."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tunesmith.defaults.adoption import adopt, find_adoptions
from tunesmith.defaults.devices import MergedDevice, merge_devices
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.sources import Source
from tunesmith.settings.imports import Aliases

CASE = ["device", "kernel", "version", "size"]
TRIAL = [*CASE, "parameters"]

# Of two records of one trial, the one with the graver status is kept.
_GRAVITY = ["wrong", "out_of_bounds", "crash", "launch_error", "compile_error", "timeout", "ok"]
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Merge:
    def __init__(self, sources: Sequence[Source], aliases: Aliases) -> None:
        self._sources = sources
        self.devices = merge_devices(sources, aliases)
        kernels = _merged_kernels(sources)
        self._adoptions = find_adoptions(kernels.values())
        self.kernels = {key: each for key, each in kernels.items() if key not in self._adoptions}

    def trials(self, local_versions: bool = False) -> Iterator[pd.DataFrame]:
        """Each trial once, device by device, which bounds the memory needed."""
        wanted = [*self._adoptions, *(key for key, each in self.kernels.items() if each.local)]
        only = f" AND version {_IN_LIST}" if local_versions else ""
        extra = [json.dumps(wanted)] if local_versions else []
        for device in self.devices:
            parts = [
                source.frame("trials", f"device {_IN_LIST}{only}", [json.dumps(labels), *extra])
                for source, labels in device.labels_in.items()
            ]
            yield self._distinct(device, parts)

    def table(self, name: str) -> pd.DataFrame:
        """All rows of a small table, with a column `local` added."""
        parts = []
        for source in self._sources:
            labels = {old: d.label for d in self.devices for old in d.labels_in.get(source, ())}
            rows = source.frame(name)
            parts.append(rows.assign(device=rows["device"].map(labels), local=source.local))
        rows = pd.concat(parts, ignore_index=True).astype(object)
        adopt(rows, self._adoptions)
        return rows.drop_duplicates().sort_values([*rows.columns], ignore_index=True)

    def _distinct(self, device: MergedDevice, parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat(parts, keys=[source.local for source in device.labels_in])
        local = rows.index.get_level_values(0).to_numpy(bool)
        rows = rows.reset_index(drop=True)
        rows["device"] = pd.Series(device.label, index=rows.index, dtype=object)
        adopt(rows, self._adoptions)
        # Equal texts share their memory from here on.
        for name in ("kernel", "version", "size", "parameters", "status"):
            rows[name] = pd.Series([*map(sys.intern, rows[name].tolist())], dtype=object)
        key = ["kernel", "version", "size", "parameters"]
        if rows.duplicated(key).any():
            preference: dict[str, Any] = {
                "gravity": rows["status"].map(_GRAVITY.index),
                "imported": ~local,
                "fewer_runs": -rows["runs"].astype(float).fillna(0),
            }
            ranked = rows.assign(**preference).sort_values([*preference, *rows.columns])
            rows = ranked.drop_duplicates(key)[rows.columns]
        return rows.sort_values(key, ignore_index=True)


def _merged_kernels(sources: Sequence[Source]) -> dict[str, KernelVersion]:
    """By version. What the local sources say wins."""
    merged: dict[str, KernelVersion] = {}
    for source in sources:
        for row in source.connection.execute("SELECT * FROM kernels"):
            kernel = replace(KernelVersion(**row), local=int(source.local))
            merged.setdefault(kernel.version, kernel)
    return dict(sorted(merged.items()))


def best_rows(stated: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """One device's winners: those that tuning confirmed, else its fastest trials."""
    passed = trials["status"] == "ok"
    failed = set(trials.loc[~passed, TRIAL].itertuples(index=False, name=None))
    standing = [row not in failed for row in stated[TRIAL].itertuples(index=False, name=None)]
    confirmed = stated.loc[standing].sort_values("time_ms", kind="stable")
    confirmed = confirmed.sort_values("local", ascending=False, kind="stable")
    fastest = trials.loc[passed, [*TRIAL, "time_ms", "spread_ms"]]
    order = fastest["time_ms"].to_numpy(float).argsort(kind="stable")
    rows = pd.concat([confirmed, fastest.iloc[order].drop_duplicates(CASE)], ignore_index=True)
    return rows.drop_duplicates(CASE).sort_values(CASE)
