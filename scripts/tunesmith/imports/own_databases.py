"""Copy the results of a tunesmith database from another machine, after checking them."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, TypeAdapter, ValidationError

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.formats.records import IMPOSSIBLE_TIME, MAX_TIME_MS, MIN_TIME_MS, KernelDetails
from tunesmith.outcomes import Status
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import attached, file_of, read_database
from tunesmith.storage.results import RESULTS

HEADER_BYTES = 100

_OBJECT = "json_valid({0}) AND {0} GLOB '{{*'"
_FIGURE = f"({{0}} ISNULL OR {{0}} BETWEEN 0 AND {MAX_TIME_MS})"
_FIGURES = ("spread_ms", "baseline_ms", "baseline_spread_ms", "gflops", "gbps")
_ENERGIES = ("energy_mj", "baseline_energy_mj")
_TIMES = ("plain_ms", "time_ms")
_CASE = "device, version, size"
_HAS_DEVICE = ("device IN (SELECT device FROM devices)", "names a device that the file lacks")
_HAS_STATUS = (f"status IN {get_args(Status)}", "has an unknown status")
_CASE_CHECKS = (
    _HAS_DEVICE,
    ("version IN (SELECT version FROM kernels) AND kernel NOTNULL", "names an unknown kernel"),
    (_OBJECT.format("size"), "has a size that is no JSON object"),
    (_OBJECT.format("parameters"), "has parameters that are no JSON object"),
)
_CHECKS = {
    "trials": (
        *_CASE_CHECKS,
        _HAS_STATUS,
        (
            "'text' NOT IN (typeof(runs), typeof(local_memory), typeof(sequence))",
            "has text for a number",
        ),
    ),
    "best": (
        *_CASE_CHECKS,
        (
            f"baseline ISNULL OR {_OBJECT.format('baseline')}",
            "has a baseline that is no JSON object",
        ),
        (
            f"({_CASE}) IN (SELECT DISTINCT {_CASE} FROM trials)",
            "has no trials; send the whole file",
        ),
        *((_FIGURE.format(name), f"has an impossible {name}") for name in _FIGURES),
        *(
            (f"{name} ISNULL OR {name} BETWEEN 1e-12 AND 1e15", "has an impossible energy")
            for name in _ENERGIES
        ),
    ),
    "choices": _CASE_CHECKS,
    "checks": (*_CASE_CHECKS, _HAS_STATUS),
    "evidence": (
        *(check for check in _CASE_CHECKS if "size" not in check[1]),
        (
            f"failing_size ISNULL OR {_OBJECT.format('failing_size')}",
            "has a size that is no JSON object",
        ),
        ("'blob' NOT IN (typeof(serves), typeof(reason))", "has bytes for text"),
    ),
    "skipped": (
        _HAS_DEVICE,
        (f"size ISNULL OR {_OBJECT.format('size')}", "has a size that is no JSON object"),
    ),
    "savings": (
        _HAS_DEVICE,
        ("typeof(settings) = 'text' AND settings NOT GLOB '*[^a-z0-9=,]*'", "has unknown settings"),
        ("typeof(reported_platform) = 'text' AND typeof(reported_name) = 'text'", "has no names"),
        *((f"{name} BETWEEN 0 AND {MAX_TIME_MS}", f"has an impossible {name}") for name in _TIMES),
    ),
}
_POSSIBLE = f"ifnull(time_ms > {MIN_TIME_MS} AND time_ms < {MAX_TIME_MS}, 0)"
_IMPOSSIBLE = f"status = 'ok' AND NOT {_POSSIBLE}"
_MENDED_TRIAL = {
    "status": f"iif({_IMPOSSIBLE}, 'launch_error', status)",
    "time_ms": f"iif(status = 'ok' AND {_POSSIBLE}, time_ms, NULL)",
    "detail": f"iif({_IMPOSSIBLE}, '{IMPOSSIBLE_TIME}', detail)",
}


def _complete(problem: Problem) -> Problem:
    """The headers need a launch, and the signature of each function that is launched."""
    if not (problem.spec.global_size or problem.spec.launches):
        raise ValueError("its spec has no launch")
    if lacking := {*problem.spec.entry_points} - problem.signatures.keys():
        raise ValueError(f"it has no signature for `{min(lacking)}`")
    return problem


_CompleteProblem = Annotated[Problem, AfterValidator(_complete)]


def is_sqlite(header: bytes) -> bool:
    return header.startswith(b"SQLite format 3\0")


def holds_results(header: bytes) -> bool:
    return int.from_bytes(header[68:72]) == RESULTS.application_id


def copy_results(path: Path, name: str, target: sqlite3.Connection, prefix: str) -> None:
    """Device labels get `prefix`, and the kernels go to `kernels_by_file` under it."""
    try:
        # SQLite lets both run at once. A fault that the check finds discards the whole target.
        with read_database(path, RESULTS) as source, ThreadPoolExecutor(1) as executor:
            checked = executor.submit(_check_file, file_of(source), name)
            try:
                with attached(source, target):
                    _copy(target, prefix)
            finally:
                checked.result()
    except InputError as error:
        raise InputError(name, error.cause) from None


def _check_file(path: Path, name: str) -> None:
    with read_database(path, RESULTS) as source:
        _check(source, name)


def _copy(target: sqlite3.Connection, prefix: str) -> None:
    for table in ("devices", *_CHECKS):
        columns = [row[1] for row in target.execute(f"PRAGMA main.table_info({table})")]
        changed = {"device": ":prefix || device"} | (_MENDED_TRIAL if table == "trials" else {})
        values = ", ".join(changed.get(column, column) for column in columns)
        wanted = _POSSIBLE if table == "best" else "1"
        target.execute(
            f"INSERT INTO main.{table} SELECT {values} FROM source.{table} WHERE {wanted}",
            {"prefix": prefix},
        )
    target.execute("INSERT INTO kernels_by_file SELECT ?, * FROM source.kernels", [prefix])


@lru_cache(maxsize=4096)  # every contributor sends the same kernels
def _fault(model: Any, text: str) -> str | None:
    try:
        TypeAdapter(model).validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        return "".join(f".{key}" for key in first["loc"]) + f": {cause}"
    return None


def _check(source: sqlite3.Connection, name: str) -> None:
    described: list[tuple[str, str, Any, str]] = [
        ("devices", "description", Device, "1"),
        ("devices", "details", dict[str, str], "details NOTNULL"),
        ("kernels", "problem", _CompleteProblem, "problem NOTNULL"),
        ("kernels", "details", KernelDetails, "details NOTNULL"),
        ("evidence", "constraints", list[str], "constraints NOTNULL"),
    ]
    for table, column, model, given in described:
        for row, text in source.execute(f"SELECT rowid, {column} FROM {table} WHERE {given}"):
            if fault := _fault(model, text or ""):
                raise InputError(name, f"row {row} of `{table}`: {column}{fault}")
    for table, checks in _CHECKS.items():
        causes = " ".join(f"WHEN ({test}) IS NOT 1 THEN {n}" for n, (test, _) in enumerate(checks))
        query = f"SELECT rowid, CASE {causes} END AS cause FROM {table} WHERE cause NOTNULL"
        if fault := source.execute(query).fetchone():
            raise InputError(name, f"row {fault[0]} of `{table}` {checks[fault[1]][1]}")
