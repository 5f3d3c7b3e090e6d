"""Everybody's results as one set of tables, whatever the order in which they came."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from tunesmith.defaults.adoption import adopt, find_adoptions
from tunesmith.defaults.devices import merge_devices
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.sources import Source
from tunesmith.settings.imports import Aliases

CASE = ["device", "kernel", "version", "size"]
TRIAL = [*CASE, "parameters"]


class Merge:
    def __init__(self, sources: Sequence[Source], aliases: Aliases) -> None:
        self._sources = sources
        self.devices = merge_devices(sources, aliases)
        kernels = _merged_kernels(sources)
        self.adoptions = find_adoptions(kernels.values())
        self.kernels = {key: each for key, each in kernels.items() if key not in self.adoptions}

    def table(self, name: str) -> pd.DataFrame:
        """All rows of a small table, with a column `local` added."""
        parts = []
        for source in self._sources:
            labels = {old: d.label for d in self.devices for old in d.labels_in.get(source, ())}
            rows = source.frame(name)
            parts.append(rows.assign(device=rows["device"].map(labels), local=source.local))
        rows = pd.concat(parts, ignore_index=True).astype(object)
        adopt(rows, self.adoptions)
        return rows.drop_duplicates().sort_values([*rows.columns], ignore_index=True)


def _merged_kernels(sources: Sequence[Source]) -> dict[str, KernelVersion]:
    """By version. What the local sources say wins."""
    merged: dict[str, KernelVersion] = {}
    for source in sources:
        for row in source.connection.execute("SELECT * FROM kernels"):
            kernel = replace(KernelVersion(**row), local=int(source.local))
            merged.setdefault(kernel.version, kernel)
    return dict(sorted(merged.items()))


def best_rows(stated: pd.DataFrame, fastest: pd.DataFrame) -> pd.DataFrame:
    """The winners: those that tuning confirmed, else the fastest trials."""
    confirmed = stated.sort_values("time_ms", kind="stable")
    confirmed = confirmed.sort_values("local", ascending=False, kind="stable")
    rows = pd.concat([confirmed, fastest], ignore_index=True)
    return rows.drop_duplicates(CASE).sort_values(CASE)
