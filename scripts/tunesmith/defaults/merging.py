"""Everybody's results as one set of tables, whatever the order in which they came."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import pandas as pd

from tunesmith.defaults.adoption import find_adoptions
from tunesmith.defaults.cases import CaseResults, KernelResults, cases_of
from tunesmith.defaults.devices import merge_devices
from tunesmith.defaults.evidence import wrong_baselines
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.results_files import ResultsFile
from tunesmith.settings.imports import Aliases
from tunesmith.storage.frames import rows_of

_DISCREDITING = ("size_dependent", "unfaithful")


class Merge:
    def __init__(self, sources: Sequence[ResultsFile], aliases: Aliases) -> None:
        self.sources = sources
        self._tables: dict[str, pd.DataFrame] = {}
        self.devices = merge_devices(sources, aliases)
        self.identities = {entry.label: entry.device.identity for entry in self.devices}
        # For each source, what its labels become.
        self.labels = {
            source: {old: d.label for d in self.devices for old in d.labels_in.get(source, ())}
            for source in sources
        }
        kernels = _merged_kernels(sources)
        self.adoptions = find_adoptions(kernels.values())
        self.kernels = {key: each for key, each in kernels.items() if key not in self.adoptions}

    def table(self, name: str) -> pd.DataFrame:
        """The distinct rows of a small table, in a fixed order. The index is 1 for an import."""
        if name not in self._tables:
            rows = self.adopted(self._relabelled(name)).drop_duplicates()
            self._tables[name] = rows.sort_values([*rows], key=lambda cells: cells.map(repr))
        return self._tables[name]

    @cached_property
    def results(self) -> dict[str, KernelResults]:
        """By kernel version."""
        results = {version: KernelResults(kernel) for version, kernel in self.kernels.items()}
        checks, skipped = self.table("checks"), self.table("skipped")
        failed = rows_of(checks[checks["status"] != "ok"])
        untuned = rows_of(skipped[skipped["version"].isin(results)])
        for row in rows_of(self.table("evidence")):
            results[row["version"]].evidence.append(row)
        for row in failed:
            results[row["version"]].failed_checks.append(row)
        for row in wrong_baselines(self.kernels, untuned, failed):
            results[row["version"]].wrong_baselines.append(row)
        for row in untuned:
            results[row["version"]].is_discredited |= row["verdict"] in _DISCREDITING
        for version, sizes in self.table("choices").groupby("version")["size"]:
            results[str(version)].stated_sizes = set(sizes)
        return results

    def cases(self, trials: pd.DataFrame) -> Iterator[CaseResults]:
        """Those with a trial or a stated choice."""
        places = trials.groupby("version").indices
        for version, results in self.results.items():
            if version in places or results.stated_sizes:
                yield from cases_of(results, trials.iloc[places.get(version, [])], self.identities)

    def _relabelled(self, table: str) -> pd.DataFrame:
        """Its first column is `device`."""
        cursors = {each: each.connection.execute(f"SELECT * FROM {table}") for each in self.sources}
        rows = [
            (int(not source.local), self.labels[source][device], *rest)
            for source, cursor in cursors.items()
            for device, *rest in cursor
        ]
        names = [name for name, *_ in cursors[self.sources[0]].description]
        return pd.DataFrame(rows, columns=["imported", *names], dtype=object).set_index("imported")

    def adopted(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With foreign results filed under the kernels that they belong to."""
        adopted = rows["version"].isin(self.adoptions).to_numpy()
        if adoptions := [self.adoptions[version] for version in rows["version"][adopted]]:
            for name in rows.columns.intersection(["kernel", "version", "size", "parameters"]):
                cells = zip(adoptions, rows[name][adopted], strict=True)
                rows.loc[adopted, name] = [each.changed(name, cell) for each, cell in cells]
        return rows


def _merged_kernels(sources: Sequence[ResultsFile]) -> dict[str, KernelVersion]:
    """By version. What the local sources say wins."""
    rows = (
        KernelVersion(**{**row, "local": int(source.local)})
        for source in reversed(sources)
        for row in source.connection.execute("SELECT * FROM kernels")
    )
    return dict(sorted({each.version: each for each in rows}.items()))
