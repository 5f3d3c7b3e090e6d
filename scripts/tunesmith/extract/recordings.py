"""A recording as a source: each launched kernel, with a spec made of its real launches."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tunesmith.build_options import defined_by, read_options
from tunesmith.documents import read_yaml, suggestion
from tunesmith.errors import InputError
from tunesmith.expressions import LIMIT
from tunesmith.extract.parsing.answers import Answers
from tunesmith.extract.readings import DocumentSet, Reading, run
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.with_specs.idle_parameters import warn_of_idle_parameters
from tunesmith.record.recording import RecordedKernel, Recording
from tunesmith.settings.sources import Source
from tunesmith.specs.loading import spec_from
from tunesmith.specs.recorded import (
    GLOBAL_SIZES,
    GROUP_SIZES,
    Recorded,
    RecordedArgument,
    RecordedLaunch,
)
from tunesmith.specs.signature import SCALAR_TYPES, Parameter
from tunesmith.specs.spec import Spec
from tunesmith.syntax.includes import Document, Headers
from tunesmith.syntax.lexing import normalise

_FROM_THE_RECORDING = ("sizes", "launches", "variants", "defines", "recorded")
_Amendments = Mapping[str, tuple[Path, dict[str, Any]]]


def extract_recordings(
    recordings: Sequence[Recording], source: Source, specs: Sequence[Path], answers: Answers
) -> Iterator[KernelRecord]:
    kernels = [(each.folder, kernel) for each in recordings for kernel in each.kernels]
    names = Counter(kernel.name for _, kernel in kernels)
    amendments = _amendments(specs, [*names])
    readable = [(folder, kernel, reading_of(folder, kernel, source)) for folder, kernel in kernels]
    run([reading for _, _, reading in readable], answers)
    for folder, kernel, reading in readable:
        # A program builds one kernel with several sets of options.
        reading.variant = kernel.program.key[:6] if names[kernel.name] > 1 else ""
        yield _with_launches(reading, folder, kernel, amendments, answers)
    for recording in recordings:
        for each in recording.unrecorded:
            reason, origin = f"it was not recorded: {each.reason}", recording.folder.name
            yield KernelRecord(name=each.name, status="refused", reason=reason, origin=origin)


def _amendments(specs: Sequence[Path], kernels: Sequence[str]) -> _Amendments:
    """By kernel. They are validated later, with the sizes that their expressions use."""
    found: dict[str, tuple[Path, dict[str, Any]]] = {}
    for path in specs:
        data = read_yaml(path)
        if not isinstance(data, dict) or not data.get("kernel"):
            remedy = f"add a line such as `kernel: {next(iter(kernels), 'NAME')}`"
            raise InputError(path, f"kernel: this key is required; {remedy}")
        if (name := str(data["kernel"])) not in kernels:
            remedy = suggestion(name, kernels)[:400]
            raise InputError(path, f"kernel: the recording has no kernel `{name}`; {remedy}")
        if name in found:
            raise InputError(path, f"kernel: {found[name][0]} is for `{name}` too; remove one")
        for key in data.keys() & {*_FROM_THE_RECORDING}:
            raise InputError(path, f"{key}: this comes from the recording; remove it")
        found[name] = path, data
    return found


def reading_of(folder: Path, kernel: RecordedKernel, source: Source) -> Reading:
    """Its macros become part of the code, where all drivers read them alike."""
    program = kernel.program
    given = read_options([program.options])
    unportable = {each.name for each in given if each.flag == "-D" and not each.is_portable}
    moved = [each for each in given if each.flag in ("-D", "-U") and each.name not in unportable]
    defines = defined_by(each.text for each in moved)
    options = tuple(each.text for each in given if each not in moved)
    document = Document(f"{folder.name}/{program.key[:12]}", normalise(program.source))
    document_set = DocumentSet(
        [document], Headers(None, source), may_borrow=False, documents=[document]
    )
    spec = Spec(kernel=kernel.name, options=options)
    return Reading(document_set, 0, defines, spec, wanted={kernel.name: (kernel.name,)})


def _with_launches(
    reading: Reading,
    folder: Path,
    kernel: RecordedKernel,
    amendments: _Amendments,
    answers: Answers,
) -> KernelRecord:
    assert reading.spec
    record = reading.records[kernel.name].model_copy(update={"variant": reading.variant})
    if record.status != "ok":
        return record
    parameters = record.signatures[kernel.name].parameters
    if reason := _mismatch(parameters, kernel.launches):
        return record.model_copy(update={"status": "refused", "reason": reason})
    launches = _with_scalars(parameters, [_with_nulls(parameters, x) for x in kernel.launches])
    dimensions = len(launches[0].size.keys() & {*GLOBAL_SIZES})
    stated = {
        "kernel": kernel.name,
        "sizes": [each.size for each in launches],
        "global": GLOBAL_SIZES[:dimensions],
        "local": GROUP_SIZES[:dimensions],
        "options": reading.spec.options,
    }
    spec = Spec.model_validate(stated)
    if kernel.name in amendments:
        reading.spec = spec = _amended(stated, *amendments[kernel.name], reading)
        run([reading], answers)
        record = reading.records[kernel.name]
        warn_of_idle_parameters(amendments[kernel.name][0], spec, record.code, record.signatures)
    steady = {parameters[position].name for position in kernel.steady_arguments}
    recorded = Recorded(
        folder=str(folder),
        programs=(kernel.program.key,),
        launches=launches,
        steady=tuple(sorted(steady | kernel.steady_sizes)),
    )
    spec = spec.model_copy(update={"recorded": recorded})
    text = spec.model_dump_json(by_alias=True, exclude_defaults=True)
    return record.model_copy(update={"spec": text})


def _mismatch(parameters: Sequence[Parameter], launches: Sequence[RecordedLaunch]) -> str:
    """The driver may have read the text otherwise, or been given memory that we never saw."""
    for launch in launches:
        if len(launch.arguments) != len(parameters):
            counts = f"{len(launch.arguments)} arguments, but its text takes {len(parameters)}"
            return f"it was launched with {counts}"
        for parameter, argument in zip(parameters, launch.arguments, strict=True):
            given = bytes.fromhex(argument.value or "")
            if parameter.kind == "value" and len(given) != parameter.type.size:
                return f"`{parameter.name}` was given {len(given)} bytes, not {parameter.type.size}"
            if parameter.kind != "value" and any(given):
                return f"`{parameter.name}` is an object that OpenCL shares with another interface"
    return ""


def _with_nulls(parameters: Sequence[Parameter], launch: RecordedLaunch) -> RecordedLaunch:
    """Without the signature, the interposer takes a null buffer for a scalar or a local array."""
    arguments = tuple(
        RecordedArgument() if p.kind in ("global", "constant") and it.allocation is None else it
        for p, it in zip(parameters, launch.arguments, strict=True)
    )
    return launch.model_copy(update={"arguments": arguments})


def _with_scalars(
    parameters: Sequence[Parameter], launches: Sequence[RecordedLaunch]
) -> tuple[RecordedLaunch, ...]:
    """With the integer scalars as sizes. Launches that are then of one size become one."""
    columns = {}
    for position, parameter in enumerate(parameters):
        scalar = SCALAR_TYPES.get(parameter.type.scalar or "", "")
        if parameter.kind == "value" and parameter.type.lanes == 1 and "int" in scalar:
            given = (bytes.fromhex(each.arguments[position].value or "") for each in launches)
            values = [int.from_bytes(each, "little", signed=scalar[0] == "i") for each in given]
            if max(map(abs, values)) < LIMIT and parameter.name not in GLOBAL_SIZES + GROUP_SIZES:
                columns[parameter.name] = values
    by_size: dict[tuple[int, ...], RecordedLaunch] = {}
    for index, launch in enumerate(launches):
        if launch.size.keys() != launches[0].size.keys():
            continue  # a spec has one number of dimensions, so such launches stay as they are
        size = launch.size | {name: values[index] for name, values in columns.items()}
        if same := by_size.get(key := tuple(size.values())):
            totals = ("launches", "device_ms", "share")
            launch = same.model_copy(
                update={name: getattr(same, name) + getattr(launch, name) for name in totals}
            )
        by_size[key] = launch.model_copy(update={"size": size})
    return tuple(by_size.values())


def _amended(stated: dict[str, Any], path: Path, data: dict[str, Any], reading: Reading) -> Spec:
    """A user's parameters on top. The baseline is what the program itself builds."""
    spec = spec_from(stated | data, path)
    own: dict[str, object] = {}
    for name, values in spec.parameters.items():
        written = re.findall(rf"(?m)^\s*#\s*define\s+{name}\s+(\S+)", reading.document.text)
        texts = {reading.defines[name]} if name in reading.defines else {*written}
        if len(texts) == 1:
            text = texts.pop()
            number = int(text) if re.fullmatch(r"-?(?:0|[1-9]\d*)", text) else text
            own[name] = next((each for each in values if str(each) == text), number)
            if name in data.get("baseline", ()) and spec.baseline[name] != own[name]:
                raise InputError(path, f"baseline.{name}: the program builds it as {text}")
    options = [*stated["options"], *(spec.options if "options" in data else ())]
    baseline = data.get("baseline", {}) | own
    return spec_from(stated | data | {"baseline": baseline, "options": options}, path)
