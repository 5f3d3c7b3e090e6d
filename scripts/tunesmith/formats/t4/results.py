"""T4, the tuners' shared results format. What it has no room for goes under `tunesmith`."""

import json
from collections.abc import Iterator
from statistics import fmean
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from tunesmith.devices.identity import Device
from tunesmith.formats.json_files import JsonFile, Lenient, Location
from tunesmith.formats.records import (
    MAX_TIME_MS,
    MIN_TIME_MS,
    Batch,
    ForeignKernel,
    ForeignTrial,
    KernelDetails,
    Origin,
    Parameters,
    batches_of,
    milliseconds_per,
    timed,
)
from tunesmith.logs import logger
from tunesmith.outcomes import Status

_TIME_NAMES = ("time", "totalduration", "kernelduration", "runtime", "duration")

_Time = Annotated[float, Field(gt=MIN_TIME_MS, lt=MAX_TIME_MS)]
_Figure = Annotated[float, Field(ge=0, lt=MAX_TIME_MS)]
_Invalidity = Literal["correct", "correctness", "compile", "runtime", "constraints", "timeout"]
_STATUSES: dict[_Invalidity, Status] = {
    "correct": "ok",
    "correctness": "wrong",
    "compile": "compile_error",
    "constraints": "launch_error",
    "runtime": "launch_error",
    "timeout": "timeout",
}
_INVALIDITIES = {status: name for name, status in _STATUSES.items()} | {
    "out_of_bounds": "correctness",
    "crash": "runtime",
}


class _Measurement(Lenient):
    name: str = ""
    value: Any = None
    unit: str | None = None


class _Times(Lenient):
    runtimes: list[float] = []


class _OwnTrial(Lenient):
    status: Status
    spread_ms: _Figure | None = None
    runs: int | None = Field(None, ge=0, lt=2**63)
    local_memory: int | None = Field(None, ge=0, lt=2**63)


class _T4Result(Lenient):
    configuration: Parameters
    invalidity: Annotated[_Invalidity, BeforeValidator(lambda value: str(value).lower())]
    correctness: float = 1
    times: _Times = Field(default_factory=_Times)
    objectives: list[str] = []
    measurements: list[_Measurement] = []
    tunesmith: _OwnTrial | None = None


class _Best(Lenient):
    parameters: Parameters
    time_ms: _Time
    spread_ms: _Figure | None = None
    baseline: Parameters | None = None
    baseline_ms: _Time | None = None
    baseline_spread_ms: _Figure | None = None
    gflops: _Figure | None = None
    gbps: _Figure | None = None


class _OwnFile(Lenient):
    model_config = ConfigDict(str_strip_whitespace=False)  # or a device would come back as another

    format: Literal[1]
    device: Device
    device_details: dict[str, str] | None = None
    kernel: str
    variant: str = ""
    version: str | None = None
    details: KernelDetails = Field({})
    size: dict[str, int]
    best: _Best | None = None


class _T4Metadata(Lenient):
    timeunit: str = ""
    device_name: str = Field("", validation_alias=AliasChoices("device_name", "device"))
    kernel_name: str = ""
    tunesmith: _OwnFile | None = None


class _T4File(Lenient):
    metadata: _T4Metadata = Field(default_factory=_T4Metadata)
    results: list[_T4Result]


def is_t4(content: dict[str, Any]) -> bool:
    results = content.get("results")
    first = results[0] if isinstance(results, list) and results else None
    named = isinstance(first, dict) and bool(first.keys() & {"configuration", "invalidity"})
    return named or {"schema_version", "results"} <= content.keys()


def read_t4(file: JsonFile, origin: Origin) -> Iterator[Batch]:
    parsed = file.checked(_T4File)
    metadata = parsed.metadata
    unit = metadata.timeunit or _implied_unit(file, parsed.results)
    trials = [_trial(file, index, result, unit) for index, result in enumerate(parsed.results)]
    if own := metadata.tunesmith:
        kernel = ForeignKernel(own.kernel, own.variant, own.details, own.version)
        best = own.best.model_dump() if own.best else None
        yield Batch(own.device, kernel, own.size, trials, None, best, own.device_details)
        return
    kernel = ForeignKernel(origin.kernel_name(metadata.kernel_name), "", {"format": "t4"})
    yield from batches_of(origin.device(metadata.device_name), kernel, {}, trials)


def _implied_unit(file: JsonFile, results: list[_T4Result]) -> str:
    """For times without a unit: the one that the others have. Empty if they have several."""
    units = {
        milliseconds_per(each.unit): each.unit for result in results for each in result.measurements
    }
    first, *others = [unit for scale, unit in units.items() if scale] or [None]
    if not first:
        logger.warning("%s gives no unit of time; its times are taken as milliseconds", file.name)
    return "" if others else first or "ms"


def _trial(file: JsonFile, index: int, result: _T4Result, file_unit: str) -> ForeignTrial:
    status, own = _STATUSES[result.invalidity], result.tunesmith
    if status == "ok" and not result.correctness:
        status = "wrong"
    if status == "ok":
        time = _time_ms(file, ("results", index), result, file_unit)
        trial = timed(result.configuration, time, len(result.times.runtimes) or None)
    else:
        exact = own.status if own and own.status != "ok" else status
        trial = ForeignTrial(result.configuration, exact)
    if own:
        return trial._replace(spread_ms=own.spread_ms, runs=own.runs, local_memory=own.local_memory)
    return trial


def _time_ms(file: JsonFile, where: Location, result: _T4Result, file_unit: str) -> float:
    """An objective that is a time, else a measurement called so, else the mean of the runs."""
    times = [
        each
        for each in result.measurements
        if each.name.lower() in _TIME_NAMES
        or (each.name in result.objectives and milliseconds_per(each.unit))
    ]
    chosen = min(times, key=lambda each: each.name not in result.objectives, default=None)
    unit = (chosen.unit if chosen else "") or file_unit
    if not unit:
        raise file.fault(where, "its time has no unit; add one, or `metadata.timeunit`")
    values = chosen.value if chosen else result.times.runtimes
    if (scale := milliseconds_per(unit)) is None:
        raise file.fault(where, f"`{unit}` is no unit of time; use s, ms, us or ns")
    try:
        return fmean(map(float, values if isinstance(values, list) else [values])) * scale
    except (TypeError, ValueError, OverflowError):
        raise file.fault(where, f"is marked correct, but its time is {values!r:.60}") from None


def t4_text(batch: Batch) -> str:
    """One result a line. Neither the kernel's text nor its build logs are given away."""
    kernel = batch.kernel
    own = _OwnFile(
        format=1,
        device=batch.device,
        device_details=dict(batch.device_details) if batch.device_details else None,
        kernel=kernel.name,
        variant=kernel.variant,
        version=kernel.version,
        details=dict(kernel.details),
        size=dict(batch.size),
        best=_Best(**batch.best) if batch.best else None,
    )
    metadata = {"timeunit": "milliseconds", "tunesmith": own.model_dump(exclude_none=True)}
    results = ",\n".join(json.dumps(_result(trial)) for trial in batch.trials)
    head = f'{{"schema_version": "1.0.0",\n"metadata": {json.dumps(metadata)},\n'
    return f'{head}"results": [\n{results}\n]}}\n'


def _result(trial: ForeignTrial) -> dict[str, Any]:
    passed = trial.status == "ok"
    own = {name: getattr(trial, name) for name in _OwnTrial.model_fields}
    return {
        "configuration": trial.parameters,
        "times": {"runtimes": [trial.time_ms] if passed else []},
        "invalidity": _INVALIDITIES[trial.status],
        "correctness": int(passed),
        "objectives": ["time"],
        "measurements": [{"name": "time", "value": trial.time_ms, "unit": "ms"}] if passed else [],
        "tunesmith": {name: value for name, value in own.items() if value is not None},
    }
