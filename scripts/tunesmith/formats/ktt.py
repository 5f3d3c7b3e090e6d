"""The JSON that the Kernel Tuning Toolkit (KTT) saves, from version 2.0 on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from tunesmith.formats.json_files import JsonFile, Lenient
from tunesmith.formats.records import (
    Batch,
    ForeignKernel,
    ForeignTrial,
    Origin,
    batches_of,
    milliseconds_per,
    plain_values,
    timed,
)
from tunesmith.outcomes import Status

_Outcome = Literal[
    "Ok", "ValidationFailed", "CompilationFailed", "ComputationFailed", "DeviceLimitsExceeded"
]
_FAILURES: dict[_Outcome, Status] = {
    "ValidationFailed": "wrong",
    "CompilationFailed": "compile_error",
    "ComputationFailed": "launch_error",
    "DeviceLimitsExceeded": "launch_error",
}


class _Pair(Lenient):
    Name: str
    Value: Any


class _KttResult(Lenient):
    KernelName: str = ""
    Status: _Outcome
    TotalDuration: float | None = None
    Configuration: list[_Pair]


class _KttMetadata(Lenient):
    Device: str = ""
    TimeUnit: str


class _KttFile(Lenient):
    Metadata: _KttMetadata
    Results: list[_KttResult]


def is_ktt(content: dict[str, Any]) -> bool:
    return {"Metadata", "Results"} <= content.keys()


def read_ktt(file: JsonFile, origin: Origin) -> Iterator[Batch]:
    saved = file.checked(_KttFile)
    if (scale := milliseconds_per(saved.Metadata.TimeUnit)) is None:
        cause = "is no unit of time; use Nanoseconds, Microseconds, Milliseconds or Seconds"
        raise file.fault(("Metadata", "TimeUnit"), f"`{saved.Metadata.TimeUnit:.40}` {cause}")
    by_kernel = defaultdict(list)
    for index, result in enumerate(saved.Results):
        by_kernel[result.KernelName].append(_trial(file, index, result, scale))
    device = origin.device(saved.Metadata.Device)
    for name, trials in by_kernel.items():
        kernel = ForeignKernel(origin.kernel_name(name), "", {"format": "ktt"})
        yield from batches_of(device, kernel, {}, trials)


def _trial(file: JsonFile, index: int, result: _KttResult, scale: float) -> ForeignTrial:
    try:
        parameters = plain_values({pair.Name: pair.Value for pair in result.Configuration})
    except ValueError as error:
        raise file.fault(("Results", index, "Configuration"), str(error)) from None
    if result.Status != "Ok":
        return ForeignTrial(parameters, _FAILURES[result.Status], detail=result.Status)
    if result.TotalDuration is None:
        raise file.fault(("Results", index), "is marked Ok, but has no TotalDuration")
    return timed(parameters, result.TotalDuration * scale)
