"""Kernel Tuner's cache files."""

import re
from collections.abc import Iterator
from typing import Any

from tunesmith.formats.json_files import JsonFile, Lenient, Location
from tunesmith.formats.records import (
    Batch,
    ForeignKernel,
    ForeignTrial,
    Origin,
    batches_of,
    plain_values,
    timed,
)
from tunesmith.outcomes import Status

_FAILURES: dict[str, Status] = {
    "InvalidConfig": "launch_error",  # past the device's limits, or against the restrictions
    "CompilationFailedConfig": "compile_error",
    "RuntimeFailedConfig": "launch_error",
}


class _Cache(Lenient):
    device_name: str = ""
    kernel_name: str = ""
    problem_size: Any = None
    tune_params_keys: list[str]
    tune_params: dict[str, list[Any]] = {}
    objective: str | list[str] = "time"
    cache: dict[str, dict[str, Any]]


def is_cache(content: dict[str, Any]) -> bool:
    return "tune_params_keys" in content


def closed_caches(text: str) -> Iterator[str]:
    """An interrupted run leaves its file open, perhaps in the middle of a row."""
    rows = re.search(r'"cache"\s*:\s*\{', text)
    if not rows or '"tune_params_keys"' not in text:
        return
    text = text.rstrip().removesuffix(",")
    yield text + "}}"
    yield text + "}"
    if not re.search(r"\}\s*\}$", text[-20:]):
        yield text[: max(text.rfind("},") + 1, rows.end())] + "}}"


def read_cache(file: JsonFile, origin: Origin) -> Iterator[Batch]:
    cache = file.checked(_Cache)
    extents = _extents(file, cache.problem_size)
    numeric = len(extents) <= 3 and all(type(extent) is int for extent in extents)
    details = {
        "format": "kernel_tuner",
        # A parameter with one value is often part of the problem, such as a filter's width.
        "fixed": _fixed(file, cache),
        "problem_size": None if numeric else extents,
    }
    return batches_of(
        origin.device(cache.device_name),
        ForeignKernel(origin.kernel_name(cache.kernel_name), "", details),
        dict(zip("xyz", extents, strict=False)) if numeric else {},
        (_trial(file, cache, key) for key in cache.cache),
    )


def _extents(file: JsonFile, problem_size: object) -> list[Any]:
    """Integers, or expressions over the parameters."""
    if problem_size is None:
        return []
    extents = problem_size if isinstance(problem_size, list) else [problem_size]
    return list(_plain(file, ["problem_size"], {"problem_size": extents})["problem_size"])


def _fixed(file: JsonFile, cache: _Cache) -> dict[str, Any]:
    single = {name: each[0] for name, each in cache.tune_params.items() if len(each) == 1}
    return _plain(file, ["tune_params"], single)


def _plain(file: JsonFile, where: Location, values: dict[str, Any]) -> dict[str, Any]:
    try:
        return plain_values(values)
    except ValueError as error:
        raise file.fault(where, str(error)) from None


def _trial(file: JsonFile, cache: _Cache, key: str) -> ForeignTrial:
    row = cache.cache[key]
    try:
        parameters = _plain(file, ("cache", key), {n: row[n] for n in cache.tune_params_keys})
    except KeyError as error:
        raise file.fault(("cache", key), f"the parameter {error} is missing") from None
    objectives = [cache.objective] if isinstance(cache.objective, str) else cache.objective
    for field in ("__error__", *objectives, "time"):
        failure = str(row.get(field))
        if failure in _FAILURES or (field == "__error__" and row.get(field)):
            return ForeignTrial(parameters, _FAILURES.get(failure, "launch_error"), detail=failure)
    time, times = row.get("time"), row.get("times")
    if type(time) not in (int, float):
        raise file.fault(("cache", key, "time"), f"should be a time or a failure, not {time!r:.60}")
    return timed(parameters, row["time"], len(times) if isinstance(times, list) else None)
