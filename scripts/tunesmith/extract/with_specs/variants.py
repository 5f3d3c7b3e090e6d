"""Read each kernel that has a spec, once for each variant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tunesmith.errors import InputError
from tunesmith.expressions import Expression
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.readings import DocumentSet, Reading, run
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.programs import ProgramError
from tunesmith.extract.with_specs.binding import Binder, check_arguments, fitted, unbound
from tunesmith.extract.with_specs.excerpts import narrow
from tunesmith.extract.with_specs.files import SpecFile
from tunesmith.extract.with_specs.idle_parameters import warn_of_idle_parameters
from tunesmith.specs.spec import Spec

Specified = tuple[SpecFile, list[Reading]]


def read_with_specs(
    document_sets: Sequence[DocumentSet],
    plain: Sequence[Reading],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
    answers: Answerer,
) -> list[Specified]:
    """`plain` are the readings without specs. The kernels that the specs cover leave them."""
    known = {name for reading in plain for name in reading.records if name}
    parts = [part for document_set in document_sets for part in document_set.parts]
    parts += [record for reading in plain for record in reading.records.values()]
    refused = [part for part in parts if isinstance(part, KernelRecord) and not part.name]
    by_host: dict[Reading, list[Specified]] = defaultdict(list)
    specified = []
    for file, host in _hosts(document_sets, plain, specs, defines):
        if host:
            specified.append((file, _variants(file, host)))
            by_host[host].append(specified[-1])
        elif not file.is_optional:
            raise unbound(file, known, refused)
    for host, own in by_host.items():
        narrow(host, [reading for _, readings in own for reading in readings], answers)
    run_specified([reading for _, readings in specified for reading in readings], answers)
    for file, readings in specified:
        records = [record for reading in readings for record in reading.records.values()]
        if all(each.status == "disabled" and not each.code for each in records):
            raise unbound(file, known, refused)
    _leave_out_covered(by_host, plain, answers)
    return specified


def run_specified(readings: Sequence[Reading], answers: Answerer) -> None:
    """A size that the code uses as a macro is passed as one."""
    run(readings, answers)
    again = []
    for reading in readings:
        assert reading.spec
        missing = reading.records[reading.spec.kernel].missing
        if sizes := {name: Expression(name) for name in missing if name in reading.spec.size_names}:
            reading.spec = reading.spec.model_copy(
                update={"size_macros": reading.spec.size_macros | sizes}
            )
            again.append(reading)
    run(again, answers)


def records_of(file: SpecFile, variants: Sequence[Reading]) -> Iterator[KernelRecord]:
    records = [reading.records[file.spec.kernel] for reading in variants]
    check_arguments(file, [record.signatures for record in records])
    code = "\n".join(record.code for record in records)
    warn_of_idle_parameters(file.path, file.spec, code, records[0].signatures)
    for reading, record in zip(variants, records, strict=True):
        spec = fitted(file, reading.spec or file.spec, record)
        text = spec.model_dump_json(by_alias=True, exclude_defaults=True)
        yield record.model_copy(update={"spec": text})


def _hosts(
    document_sets: Sequence[DocumentSet],
    plain: Sequence[Reading],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
) -> Iterator[tuple[SpecFile, Reading | None]]:
    """Each spec with the reading, without specs, of the text that it is for."""
    origins = [{name: each.origin for name, each in reading.records.items()} for reading in plain]
    binder = Binder([reading.document for reading in plain], origins)
    programs: dict[tuple[str, ...], Reading | None] = {}
    owners: dict[tuple[Reading, str], SpecFile] = {}
    for file in specs:
        if program := file.spec.program:
            if program not in programs:
                programs[program] = _program(file, document_sets, defines)
            host = programs[program]
        else:
            host = None if (index := binder.bind(file)) is None else plain[index]
        if host and (rival := owners.setdefault((host, file.spec.kernel), file)) is not file:
            cause = f"{rival.path} is for `{file.spec.kernel}` too; remove one"
            raise InputError(file.path, f"kernel: {cause}")
        yield file, host


def _program(
    file: SpecFile, document_sets: Sequence[DocumentSet], defines: dict[str, str]
) -> Reading | None:
    cause = "the source has no files"
    for document_set in (each for each in document_sets if each.may_borrow):
        try:
            document_set.documents.append(document_set.program_files.joined(file.spec.program))
        except ProgramError as error:
            cause = str(error)
        else:
            return Reading(document_set, len(document_set.documents) - 1, defines)
    if not file.is_optional:
        raise InputError(file.path, f"program: {cause}")
    return None


def _variants(file: SpecFile, host: Reading) -> list[Reading]:
    source = host.document_set.source
    spec = file.spec.model_copy(update={"variants": file.spec.variants or source.variants})
    tables = [*source.device_defines.values(), *spec.device_defines.values()]
    tables += (variant.defines for variant in spec.variants.values())
    for name in (name for table in tables for name in table if name in spec.parameters):
        cause = "is also a define of a variant or of a device; remove one of them"
        raise InputError(file.path, f"parameters.{name}: {cause}")
    variants = {name: spec.for_variant(name) for name in spec.variants} or {"": spec}
    wanted = {spec.kernel: spec.entry_points}
    return [
        Reading(host.document_set, host.index, host.defines, each, variant, wanted)
        for variant, each in variants.items()
    ]


def _leave_out_covered(
    by_host: dict[Reading, list[Specified]], plain: Sequence[Reading], answers: Answerer
) -> None:
    """Also where another file includes the same text. A host's other kernels are read again."""
    places = set()
    for host, own in by_host.items():
        for name in {name for file, _ in own for name in file.spec.entry_points}:
            host.covered.add(name)
            if covered := host.records.pop(name, None):
                places.add((name, covered.origin, covered.line))
        host.records.pop("", None)
    in_programs = {
        (name, part.origin)
        for host in by_host
        for part in host.document.parts
        for name in host.covered
    }
    for reading in plain:
        for name, each in [*reading.records.items()]:
            is_joined = (name, reading.document.origin) in in_programs
            if is_joined or (name, each.origin, each.line) in places:
                del reading.records[name]
                reading.covered.add(name)
    neighbours = []
    for host, own in by_host.items():
        if host.records and (shipped := _shipped_values([file.spec for file, _ in own])):
            host.defines = host.defines | shipped
            neighbours.append(host)
    run(neighbours, answers)
    for host in neighbours:
        host.records = {k: each for k, each in host.records.items() if k not in host.covered}


def _shipped_values(specs: Sequence[Spec]) -> dict[str, str]:
    """The macros that a file is built with today, for its kernels that have no spec."""
    values: dict[str, set[str]] = {}
    for spec in specs:
        for name, value in (spec.defines | spec.baseline).items():
            values.setdefault(name, set()).add(str(value))
    return {name: agreed.pop() for name, agreed in values.items() if len(agreed) == 1}
