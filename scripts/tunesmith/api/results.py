"""What `tune` returns."""

import html
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tunesmith.api import PathLike
from tunesmith.devices.macros import device_options
from tunesmith.errors import ArgumentError
from tunesmith.expressions import Value
from tunesmith.opencl.discovery import label_of
from tunesmith.rewrites import assumptions
from tunesmith.specs.bindings import extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Assumptions
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.building.programs import program_alone
from tunesmith.tuning.cases import Case
from tunesmith.tuning.deciding.choosing import is_undecided, time_of, winner_of
from tunesmith.tuning.export import export_results
from tunesmith.tuning.workload import Workload

if TYPE_CHECKING:
    import pandas as pd


class TuningResult:
    """The winner at one size, and how to build and launch it.

    Of a spec with several sizes, this is the last. `at` gives the others.
    """

    def __init__(self, case: Case, cases: Sequence[Case], workload: Workload) -> None:
        self._case, self._cases, self._workload = case, cases, workload
        final = case.standing_final()
        assert final
        winner, problem = winner_of(final), case.problem
        self.kernel: str = problem.name
        self.device: str = case.journal.device.name
        self.size: dict[str, int] = dict(case.size)
        self.best: dict[str, Value] = self._in_order(winner.parameters)
        self.time_ms: float = time_of(winner)
        self.baseline: dict[str, Value] = self._in_order(final.trials[0].parameters)
        self.baseline_ms: float = time_of(final.trials[0])
        self.speedup: float = self.baseline_ms / self.time_ms
        self.energy_mj: float | None = winner.energy_mj
        self._is_undecided = is_undecided(final)
        self.serves: str | None = case.history.checks.serves(winner.parameters)
        assumed = assumptions(problem, self.best, self.size)
        self.assumes: list[str] = [*_in_words(problem, assumed)] if assumed else []
        program, values = program_alone(problem, self.best, self.size), self.size | self.best
        for_device = device_options(program.source, case.journal.device)
        self.code: str = program.source
        self.options: list[str] = f"{program.options} {for_device}".split()
        self.launches: list[dict[str, object]] = [
            dict(zip(("global_size", "local_size"), extents_of(each, values), strict=True))
            | {"kernel": each.kernel, "offset": offset_of(each, values)}
            for each in problem.launches
        ]
        self.global_size, self.local_size = extents_of(problem.launches[0], values)
        self.offset = offset_of(problem.launches[0], values)

    def at(self, **size: int) -> "TuningResult":
        """The result for another of the spec's sizes."""
        found = [case for case in self._cases if size.items() <= case.size.items()]
        if len(found) != 1:
            raise ArgumentError(f"choose one of {[dict(case.size) for case in self._cases]}")
        return TuningResult(found[0], self._cases, self._workload)

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """Every trial at every size, with the columns of a tuning database's `trials`."""
        import pandas as pd

        with TemporaryDirectory(prefix="tunesmith-") as folder:
            self.save(path := Path(folder, "trials.db"))
            with read_database(path, RESULTS) as database:
                return pd.read_sql_query("SELECT * FROM trials", database)

    def save(self, path: PathLike) -> None:
        """Write a tuning database, which a workflow can list under `imports`."""
        device = self._case.journal.device
        export_results(Path(path), label_of(device), device, self._workload, self._cases)

    def __repr__(self) -> str:
        return "\n\n".join(
            "\n".join([title, *(f"  {name:<9}{text}" for name, text in rows)])
            for title, rows in self._summaries()
        )

    def _repr_html_(self) -> str:
        left = ' style="text-align: left"'
        return "".join(
            f"<table><tr><th colspan=2{left}>{html.escape(title)}</th></tr>"
            + "".join(f"<tr><th>{k}</th><td{left}>{html.escape(v)}</td></tr>" for k, v in rows)
            + "</table>"
            for title, rows in self._summaries()
        )

    def _in_order(self, key: str) -> dict[str, Value]:
        parameters = json.loads(key)
        return {name: parameters[name] for name in self._case.space.names}

    def _summaries(self) -> list[tuple[str, list[tuple[str, str]]]]:
        results = (TuningResult(case, self._cases, self._workload) for case in self._cases)
        return [(f"{each._case} on {self.device}", each._rows()) for each in results]

    def _rows(self) -> list[tuple[str, str]]:
        statuses = Counter(trial.status for trial in self._case.trials())
        gain = f"{self.speedup:.2f}x as fast as the baseline ({self.baseline_ms:.4g} ms)"
        kept = "the baseline; nothing else was clearly faster"
        rows = [
            ("best", _spelt(self.best)),
            ("time", f"{self.time_ms:.4g} ms, {kept if self.best == self.baseline else gain}"),
            ("energy", f"{self.energy_mj:.4g} mJ a launch" if self.energy_mj else ""),
            ("timing", "disturbed, so a gain was left out; tune again" * self._is_undecided),
            ("options", " ".join(self.options)),
            *(("launch", _described(each)) for each in self.launches),
            ("serves", f"only sizes where {self.serves}" if self.serves else ""),
            *(("assumes", each) for each in self.assumes),
            ("trials", ", ".join(f"{count} {status}" for status, count in statuses.most_common())),
            *(("barred", each) for each in self._barred()),
        ]
        return [(name, text) for name, text in rows if text]

    def _barred(self) -> Iterator[str]:
        """Those that seemed faster than the winner, and that further checks found at fault."""
        checks = self._case.history.checks
        for trial in self._case.trials():
            is_faster = 0 < time_of(trial) < self.time_ms
            was_checked = trial.parameters in checks.evidence
            if is_faster and was_checked and (fault := checks.bar(trial.parameters)):
                yield f"{_spelt(self._in_order(trial.parameters))}: {fault.detail}"


def _in_words(problem: Problem, assumed: Assumptions) -> Iterator[str]:
    from tunesmith.rewrites.showing import facts_of  # only a rewritten winner pays for it

    return facts_of(problem, assumed)


def _spelt(parameters: dict[str, Value]) -> str:
    return " ".join(f"{name}={value}" for name, value in parameters.items())


def _described(launch: dict[str, object]) -> str:
    local = launch["local_size"] or "the driver's choice"
    offset = f", offset {launch['offset']}" if launch["offset"] else ""
    return f"{launch['kernel']}: global {launch['global_size']}, local {local}{offset}"
