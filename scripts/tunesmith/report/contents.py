"""The devices, kernels and winners in `defaults.db`, named and ordered once for the whole page."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from tunesmith.defaults.kernels import KernelVersion
from tunesmith.digests import digest
from tunesmith.report.wording import assignments, configuration, duration, figure
from tunesmith.specs.basis import Basis, basis_of

_VERSION_DIGITS = 6


class CaseKey(NamedTuple):
    version: str
    size: str

    @property
    def address(self) -> str:
        """Its fragment in the page, which stays the same from run to run."""
        return f"case-{digest(self)[:10]}"


class ReportedResults:
    def __init__(self, connection: sqlite3.Connection, own_devices: Sequence[str]) -> None:
        self.connection = connection
        self.kernels = {
            row["version"]: KernelVersion(**row)
            for row in connection.execute("SELECT * FROM kernels")
        }
        self.titles = _titles(list(self.kernels.values()))
        rows = connection.execute("SELECT * FROM best").fetchall()
        self.devices = _ordered_devices(connection, own_devices)
        self.places = {label: place for place, label in enumerate(self.devices)}
        best: dict[CaseKey, dict[str, sqlite3.Row]] = {}
        for row in sorted(rows, key=lambda row: self.places[row["device"]]):
            best.setdefault(CaseKey(row["version"], row["size"]), {})[row["device"]] = row
        self.best = {key: best[key] for key in sorted(best, key=self._order)}

    def is_local(self, key: CaseKey) -> bool:
        return bool(self.kernels[key.version].local)

    def basis(self, version: str) -> Basis:
        return basis_of(self.kernels[version].parsed)

    def title(self, key: CaseKey) -> str:
        mark = "(guess)" if self.basis(key.version) == "guess" else ""
        return " ".join(filter(None, [self.titles[key.version], assignments(key.size), mark]))

    def in_words(self, version: str, parameters: str | None) -> str:
        return configuration(parameters, self.basis(version) == "recording")

    def result(self, version: str, time_ms: float) -> str:
        """Some foreign tuners record a penalty score where the time belongs."""
        is_score = "score" in self.kernels[version].facts
        return f"score {figure(time_ms)}" if is_score else duration(time_ms)

    def _order(self, key: CaseKey) -> tuple[object, ...]:
        """The sources' own kernels first, and each from its smallest size."""
        volume = math.prod(each for each in json.loads(key.size).values() if isinstance(each, int))
        title = self.titles[key.version]
        return not self.is_local(key), title.casefold(), title, volume, key.size


def _ordered_devices(connection: sqlite3.Connection, own: Sequence[str]) -> dict[str, sqlite3.Row]:
    """Where only some fit, this workflow's own come first, then those with most to show."""
    rows = {row["device"]: row for row in connection.execute("SELECT * FROM devices")}
    best = pd.read_sql("SELECT device, baseline_ms, time_ms FROM best", connection)
    counts = best.groupby("device").count().reindex(sorted(rows), fill_value=0)
    counts.insert(0, "own", counts.index.isin(own))
    order = counts.sort_values([*counts], ascending=False).index
    return {label: rows[label] for label in order}


def _titles(kernels: Sequence[KernelVersion]) -> dict[str, str]:
    """Namesakes are told apart by their files, or else by their versions."""
    options = []
    for kernel in kernels:
        name = " ".join(filter(None, [kernel.kernel, kernel.variant]))
        origin = f"{name} ({kernel.origin})" if kernel.origin else name
        options.append([name, origin, f"{name} ({kernel.version[:_VERSION_DIGITS]})"])
    everywhere = Counter(title for titles in options for title in set(titles))
    local = Counter(
        title for k, titles in zip(kernels, options, strict=True) if k.local for title in {*titles}
    )
    return {
        kernel.version: next(
            (title for title in titles if (local if kernel.local else everywhere)[title] == 1),
            titles[-1],
        )
        for kernel, titles in zip(kernels, options, strict=True)
    }
