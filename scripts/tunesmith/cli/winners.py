"""What `tunesmith show KERNEL` prints."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tunesmith.documents import suggestion
from tunesmith.errors import TunesmithError
from tunesmith.report.wording import assignments, configuration, duration
from tunesmith.rewrites.wording import file_stem
from tunesmith.snakemake_glue.gains import case_of, rate_of, stored_problem
from tunesmith.specs.basis import basis_of
from tunesmith.specs.bindings import extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import is_rewritten
from tunesmith.storage.results import withheld_winners

_WINNERS = """
    SELECT best.*, variant, (
        SELECT group_concat(DISTINCT serves) FROM defaults JOIN devices USING (name)
        WHERE (defaults.version, defaults.size, defaults.parameters, devices.device)
            = (best.version, best.size, best.parameters, best.device)
    ) AS serves
    FROM best JOIN kernels USING (version)
    WHERE best.kernel = :name AND (local OR :name NOT IN (SELECT kernel FROM kernels WHERE local))
    ORDER BY variant, device, baseline_ms, size
"""


def describe_winners(defaults: sqlite3.Connection, name: str, results: Path) -> Iterator[str]:
    """A paragraph for each variant, device and size."""
    rows = defaults.execute(_WINNERS, {"name": name}).fetchall()
    if not rows:
        raise TunesmithError(_why_none(defaults, name))
    withheld = withheld_winners(defaults)
    for row in rows:
        title = " ".join(filter(None, [name, row["variant"], "on", row["device"]]))
        facts = [*_facts(row, stored_problem(defaults, row["version"]), results)]
        if case_of(row) in withheld:
            facts.append(
                ("do not use", "it failed a check or `compare`, so the headers leave it out")
            )
        lines = (f"  {key + ':':<11} {text}" for key, text in facts if text)
        yield "\n".join([", ".join(filter(None, [title, assignments(row["size"])])), *lines])


def _facts(row: sqlite3.Row, problem: Problem | None, results: Path) -> Iterator[tuple[str, str]]:
    timing = [duration(row["time_ms"]) if row["time_ms"] else "", rate_of(row)]
    if row["baseline_ms"] and row["time_ms"]:
        gain = f"{row['baseline_ms'] / row['time_ms']:.2f}x as fast as the baseline"
        timing.append("the baseline" if row["baseline"] == row["parameters"] else gain)
    yield "time", ", ".join(filter(None, timing))
    parameters, size = json.loads(row["parameters"]), json.loads(row["size"])
    yield "parameters", configuration(row["parameters"], basis_of(problem) == "recording")
    if not problem:
        return
    yield "options", problem.build_options(parameters, size)
    for launch in problem.launches:
        grid, group = extents_of(launch, size | parameters)
        local = _extents(group) if group else "the driver's choice"
        offset = offset_of(launch, size | parameters)
        shape = f"global {_extents(grid)}, local {local}"
        key = "launch" if len(problem.launches) == 1 else launch.kernel
        yield key, f"{shape}, offset {_extents(offset)}" if offset else shape
    if is_rewritten(parameters):
        stem = file_stem(*(row[key] for key in ("kernel", "variant", "version", "size", "device")))
        yield "text", f"{results}/rewrites/{stem}.cl, whose first lines say what it assumes"
    yield "only where", row["serves"]
    if basis_of(problem) == "guess":
        yield "guess", "its arguments were guessed, so your program may gain more or less"


def _extents(extents: tuple[int, ...]) -> str:
    return " x ".join(map(str, extents))


def _why_none(defaults: sqlite3.Connection, name: str) -> str:
    reasons = defaults.execute("SELECT DISTINCT reason FROM skipped WHERE kernel = ?", [name])
    if found := [reason for (reason,) in reasons]:
        return f"`{name}` was not tuned: {'; '.join(found):.600}"
    known = [kernel for (kernel,) in defaults.execute("SELECT DISTINCT kernel FROM best")]
    remedy = suggestion(name, sorted(known)) if known else "none has"
    return f"no kernel `{name}` has a winner; {remedy:.400}"
