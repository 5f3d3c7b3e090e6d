"""The step that writes each winning rewrite as a kernel and as a diff, for adoption by hand."""

import difflib
import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path

from tunesmith.rewrites import assumptions, promises_of, text_of
from tunesmith.rewrites.gains import Parameters, Timed, gain_of
from tunesmith.rewrites.original import tree_of
from tunesmith.rewrites.printing import program_text
from tunesmith.rewrites.wording import describe, file_stem, rewrites_in
from tunesmith.specs.bindings import extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import (
    METHOD,
    NEUTRAL,
    PAD,
    REGISTERS,
    Assumptions,
    is_rewritten,
)
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

_CASE = ("kernel", "variant", "version", "size", "device")
_WINNERS = """SELECT best.*, variant, origin, problem FROM best JOIN kernels USING (version)
    WHERE json_extract(problem, '$.spec.rewriting.method') = ?
    AND (version, parameters) NOT IN
        (SELECT version, parameters FROM withheld WHERE cause = 'differs')"""
_TRIALS = """SELECT parameters, time_ms FROM trials
    WHERE version = :version AND size = :size AND device = :device AND time_ms > 0"""


def write_rewrites(defaults: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with read_database(defaults, RESULTS) as database:
        for row in database.execute(_WINNERS, [METHOD]).fetchall():
            if is_rewritten(json.loads(row["parameters"])):
                rows = database.execute(_TRIALS, dict(row))
                trials = [(json.loads(parameters), time) for parameters, time in rows]
                _write(target / file_stem(*(row[key] for key in _CASE)), row, trials)


def _write(stem: Path, row: sqlite3.Row, trials: list[Timed]) -> None:
    problem = Problem.model_validate_json(row["problem"])
    winner, size = json.loads(row["parameters"]), json.loads(row["size"])
    text = text_of(problem, winner, size)
    # Laid out alike, the two differ only where a rewrite changed something.
    original = program_text(tree_of(problem, winner, size)) if text != problem.code else text
    changes = difflib.unified_diff(
        original.splitlines(keepends=True),
        text.splitlines(keepends=True),
        f"{problem.name} as written, with its macros expanded",
        f"{problem.name} rewritten",
    )
    lines = (re.sub(r"[^ -~]|\\|\?\?", " ", each) for each in _notes(problem, row, trials))
    notes = "".join(f"// {line}".rstrip() + "\n" for line in lines) + "\n"
    stem.parent.mkdir(exist_ok=True)
    stem.with_suffix(".cl").write_text(notes + text, encoding="utf-8")
    stem.with_suffix(".diff").write_text(notes + "".join(changes), encoding="utf-8")


def _notes(problem: Problem, row: sqlite3.Row, trials: list[Timed]) -> Iterator[str]:
    winner, size = json.loads(row["parameters"]), json.loads(row["size"])
    yield f"{problem.name} ({row['origin']}), rewritten by tunesmith for {row['device']}"
    yield f"Size: {_listed(size) or 'its only one'}"
    if row["baseline_ms"] and row["time_ms"]:  # an imported winner may have neither
        yield f"Time: {_change(row['baseline_ms'], row['time_ms'])}"
    yield f"Configuration: {describe(winner, bool(problem.spec.recorded))}"
    yield ""
    yield from _launch(problem, winner, size)
    yield ""
    yield "It assumes that:"
    facts = facts_of(problem, assumptions(problem, winner, size))
    yield from (f"  - {fact}" for fact in facts)
    if winner.get(REGISTERS) or any(name in winner and winner[name] > 1 for name in NEUTRAL):
        yield "  - the original has no data race"
    if not promises_of(winner).keeps_bits:
        yield "  - results may differ within the tolerance"
    if not promises_of(winner).is_proven:
        yield "  - the original gives the same result for any work-group size, as the checks found"
    yield ""
    yield "What each rewrite gained, against a trial without it and without those that need it:"
    for names, words in rewrites_in(winner):
        gain = gain_of(names, winner, trials)
        found = _change(gain.without_ms, gain.with_ms) if gain else "not measured by itself"
        found += " (in a similar configuration)" if gain and not gain.is_in_winner else ""
        yield f"  - {words}: {found if gain or names != (PAD,) else 'lets the work-group fit'}"


def _launch(problem: Problem, winner: Parameters, size: Mapping[str, int]) -> Iterator[str]:
    launch, values = problem.launches[0], {**size, **winner}
    grid, group = extents_of(launch, values)
    yield f"Launch it with the global size {_shape(grid)} and the local size {_shape(group)}."
    if winner.get(PAD):
        yield f"Give the unpadded size, {_shape(offset_of(launch, values))}, as the global offset."
    if options := problem.build_options(winner, size):
        yield f"Build it with: {options}"


def facts_of(problem: Problem, assumed: Assumptions) -> Iterator[str]:
    """The assumptions in plain words."""
    arguments = problem.signatures[problem.spec.kernel].parameters
    for first, second in assumed.disjoint:
        yield f"{arguments[first].name} and {arguments[second].name} do not overlap"
    for position, width in assumed.aligned.items():
        yield f"{arguments[position].name} starts at a multiple of {width} bytes"
    values = dict(assumed.sizes)
    for position, digits in assumed.scalars.items():
        is_signed = not (arguments[position].type.scalar or "").startswith("u")
        number = int.from_bytes(bytes.fromhex(digits), "little", signed=is_signed)
        values[arguments[position].name] = number
    if values:
        yield _listed(values)
    if assumed.no_offset:
        yield "the original launch has no global offset"
    if not assumed:
        yield "it is launched as stated above"


def _listed(values: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _shape(extents: tuple[int, ...] | None) -> str:
    return " x ".join(map(str, extents)) if extents else "of the driver's choice"


def _change(before_ms: float, after_ms: float) -> str:
    return f"{before_ms:.4g} ms -> {after_ms:.4g} ms, {before_ms / after_ms:.2f}x"
