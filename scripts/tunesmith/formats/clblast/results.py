"""CLBlast's tuner files of every generation, and its `database.json`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from tunesmith.devices.identity import Device, Identity
from tunesmith.formats.clblast.names import device_of, fields_of
from tunesmith.formats.json_files import JsonFile, Lenient
from tunesmith.formats.records import (
    Batch,
    ForeignKernel,
    Origin,
    batches_of,
    plain_values,
    timed,
)

_SCORED_KERNEL = "gemm_kernel_selection"  # its "time" is a penalty, which may round to zero
_LEAST_SCORE = 0.0005
_FAILURE_TIME = 3.4028234663852886e38
_SCALARS = {"2.00": "2.000000", "2.00+0.50i": "2+0.5i"}  # today's spelling, and the database's
_NOT_OF_THE_DEVICE = ("arg_", "best_")


class _TunerRun(Lenient):
    model_config = ConfigDict(extra="allow")

    kernel_family: str
    precision: str

    @property
    def fields(self) -> dict[str, str]:
        """The arguments, and the description of the device."""
        extra = sorted((self.model_extra or {}).items())
        return {key: str(value) for key, value in extra if value is not None}

    @model_validator(mode="after")
    def _describes_a_device(self) -> Self:
        device_of(self.fields)
        return self


class _TunerResult(Lenient):
    kernel: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    time: float
    parameters: dict[str, Annotated[int, Field(gt=-(2**64), lt=2**64)]]


class _TunerFile(_TunerRun):
    results: list[_TunerResult]


class _Section(_TunerRun):
    kernel: str
    parameter_names: list[str]
    results: list[tuple[str, float]]


class _Database(Lenient):
    sections: list[_Section]


def is_tuner_file(content: dict[str, Any]) -> bool:
    return "kernel_family" in content or {"device_vendor", "results"} <= content.keys()


def is_database(content: dict[str, Any]) -> bool:
    return "sections" in content


def escaped_tuner_files(text: str) -> Iterator[str]:
    """The tuner writes strings without escaping them, and numbers as `printf` does."""
    if '"kernel_family"' in text:
        field = r'(?m)^(\s*"(?:clblast_device|device|platform)\w*": )"(.*)"(?=,\r?$)'
        text = re.sub(field, lambda match: match[1] + json.dumps(match[2]), text)
        yield re.sub(r'("time": )-?(inf|nan)\b', r"\1NaN", text)


def read_tuner_file(file: JsonFile, origin: Origin) -> Iterator[Batch]:
    run = file.checked(_TunerFile)
    family = re.sub(r"_\d+", "", run.kernel_family)  # the tuner numbers its passes
    for kernel in dict.fromkeys(result.kernel for result in run.results):
        results = ((each.parameters, each.time) for each in run.results if each.kernel == kernel)
        yield from _batches(run, family, kernel, results, origin)


def read_database(file: JsonFile, origin: Origin) -> Iterator[Batch]:
    for number, section in enumerate(file.checked(_Database).sections):
        names, results = section.parameter_names, []
        for index, (values, time) in enumerate(section.results):
            try:
                numbers = map(int, values.split(",") if values else ())
                results.append((plain_values(dict(zip(names, numbers, strict=True))), time))
            except ValueError:
                cause = f"should hold {len(names)} integers, not {values!r:.60}"
                raise file.fault(("sections", number, "results", index), cause) from None
        yield from _batches(section, section.kernel_family, section.kernel, results, origin)


def _batches(
    run: _TunerRun,
    family: str,
    name: str,
    results: Iterable[tuple[dict[str, int], float]],
    origin: Origin,
) -> Iterator[Batch]:
    fields = run.fields
    arguments = {key[4:]: value.strip() for key, value in fields.items() if key.startswith("arg_")}
    size = {
        key: int(value)
        for key, value in arguments.items()
        if key not in ("alpha", "beta") and re.fullmatch(r"-?[0-9]{1,18}", value)
    }
    scalars = {key: _SCALARS.get(v, v) for key, v in arguments.items() if key not in size}
    details = {"format": "clblast", "family": family, "scalars": scalars}
    scored = name == _SCORED_KERNEL
    kernel = ForeignKernel(name, run.precision, details | ({"score": True} if scored else {}))
    trials = (
        timed(
            {key: value for key, value in parameters.items() if key != "PRECISION"},
            _LEAST_SCORE if scored and time == 0 else time,
        )
        for parameters, time in results
    )
    words = {key: value for key, value in fields.items() if not key.startswith(_NOT_OF_THE_DEVICE)}
    words |= _supplied(device_of(words), origin)
    device = device_of(words)
    for batch in batches_of(device, kernel, size, trials):
        yield replace(batch, device_details=words)


def _supplied(device: Device, origin: Origin) -> dict[str, str]:
    """The device fields that the file lacks and its entry has."""
    lacking = {field for field in Identity._fields if getattr(device, field) in ("", "other")}
    given = {field for field in lacking if getattr(origin.entry, field, None) or not device.name}
    fields = fields_of(origin.device(device.name))
    return {f"clblast_device_{field}": fields[f"clblast_device_{field}"] for field in sorted(given)}


def section_of(
    batch: Batch, family: str, precision: str, device: Mapping[str, str]
) -> dict[str, Any]:
    """A section of `database.json`. A failure has the largest float for a time, as in 2016."""
    names = sorted(batch.trials[0].parameters)
    arguments = {**batch.size, **batch.kernel.details.get("scalars", {})}
    return {
        **device,
        **{f"arg_{name}": str(value) for name, value in arguments.items()},
        "kernel_family": family,
        "kernel": batch.kernel.name,
        "precision": precision,
        "parameter_names": names,
        "results": [
            [",".join(str(trial.parameters[n]) for n in names), trial.time_ms or _FAILURE_TIME]
            for trial in batch.trials
        ],
    }
