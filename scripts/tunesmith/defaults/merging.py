"""Everybody's results as one set of tables, whatever the order in which they came."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tunesmith.defaults.adoption import find_adoptions
from tunesmith.defaults.cases import KernelResults, Measurements
from tunesmith.defaults.devices import merge_devices
from tunesmith.defaults.evidence import Row, wrong_baselines
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.results_files import ResultsFile
from tunesmith.settings.imports import Aliases


class Merge:
    def __init__(self, sources: Sequence[ResultsFile], aliases: Aliases) -> None:
        self._sources = sources
        self._rows: dict[tuple[str, bool | None], list[Row]] = {}
        self.devices = merge_devices(sources, aliases)
        self.identities = {entry.label: entry.device.identity for entry in self.devices}
        kernels = _merged_kernels(sources)
        self.adoptions = find_adoptions(kernels.values())
        self.kernels = {key: each for key, each in kernels.items() if key not in self.adoptions}

    def rows(self, table: str, local: bool | None = None) -> list[Row]:
        """The distinct rows of a small table, in a fixed order: all, or local or imported ones."""
        if (table, local) not in self._rows:
            sources = (each for each in self._sources if local in (None, each.local))
            rows = {repr([*row.values()]): row for s in sources for row in self._read(s, table)}
            self._rows[table, local] = [rows[key] for key in sorted(rows)]
        return self._rows[table, local]

    def results(self, measurements: Iterable[Measurements]) -> list[KernelResults]:
        """For each kernel version."""
        results = {version: KernelResults(kernel) for version, kernel in self.kernels.items()}
        for each in measurements:
            results[each.version].measurements.append(each)
        for row in self.rows("evidence"):
            results[row["version"]].evidence.append(row)
        failed = [row for row in self.rows("checks") if row["status"] != "ok"]
        for row in failed:
            results[row["version"]].failed_checks.append(row)
        skipped = [row for row in self.rows("skipped") if row["version"] in results]
        for row in wrong_baselines(self.kernels, skipped, failed):
            results[row["version"]].wrong_baselines.append(row)
        for row in skipped:
            results[row["version"]].is_size_dependent |= row["verdict"] == "size_dependent"
        for row in self.rows("choices"):
            results[row["version"]].stated_sizes.add(row["size"])
        return [*results.values()]

    def _read(self, source: ResultsFile, table: str) -> Iterator[Row]:
        labels = {old: d.label for d in self.devices for old in d.labels_in.get(source, ())}
        for row in map(dict, source.connection.execute(f"SELECT * FROM {table}")):
            row["device"] = labels[row["device"]]
            if adoption := self.adoptions.get(row["version"]):
                filed = row.keys() & {"kernel", "version", "size", "parameters"}
                row |= {column: adoption.changed(column, row[column]) for column in filed}
            yield row


def _merged_kernels(sources: Sequence[ResultsFile]) -> dict[str, KernelVersion]:
    """By version. What the local sources say wins."""
    merged: dict[str, KernelVersion] = {}
    for source in sources:
        for row in source.connection.execute("SELECT * FROM kernels"):
            kernel = replace(KernelVersion(**row), local=int(source.local))
            merged.setdefault(kernel.version, kernel)
    return dict(sorted(merged.items()))
