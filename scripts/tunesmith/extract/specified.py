"""Read each kernel that has a spec, once for each variant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tunesmith.errors import InputError
from tunesmith.expressions import Expression
from tunesmith.extract.excerpts import narrow
from tunesmith.extract.families import Family, Task, run
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.programs import ProgramError
from tunesmith.extract.spec_binding import Binder, SpecFile, check_arguments, fitted, unbound
from tunesmith.specs.spec import Spec

Specified = tuple[SpecFile, list[Task]]


def read_with_specs(
    families: Sequence[Family],
    plain: Sequence[Task],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
    answers: Answerer,
) -> list[Specified]:
    """`plain` are the readings without specs. The kernels that the specs cover leave them."""
    known = {name for task in plain for name in task.records if name}
    parts = [part for family in families for part in family.parts]
    parts += [record for task in plain for record in task.records.values()]
    refused = [part for part in parts if isinstance(part, KernelRecord) and not part.name]
    by_host: dict[Task, list[Specified]] = defaultdict(list)
    specified = []
    for file, host in _hosts(families, plain, specs, defines):
        if host:
            specified.append((file, _variants(file.spec, host)))
            by_host[host].append(specified[-1])
        elif not file.is_optional:
            raise unbound(file, known, refused)
    for host, own in by_host.items():
        narrow(host, [task for _, tasks in own for task in tasks], answers)
    run_specified([task for _, tasks in specified for task in tasks], answers)
    for file, tasks in specified:
        records = [record for task in tasks for record in task.records.values()]
        if all(each.status == "disabled" and not each.code for each in records):
            raise unbound(file, known, refused)
    _leave_out_covered(by_host, plain, answers)
    return specified


def run_specified(tasks: Sequence[Task], answers: Answerer) -> None:
    """A size that the code uses as a macro is passed as one."""
    run(tasks, answers)
    again = []
    for task in tasks:
        assert task.spec
        missing = task.records[task.spec.kernel].missing
        if sizes := {name: Expression(name) for name in missing if name in task.spec.size_names}:
            task.spec = task.spec.model_copy(update={"size_macros": task.spec.size_macros | sizes})
            again.append(task)
    run(again, answers)


def records_of(file: SpecFile, variants: Sequence[Task]) -> Iterator[KernelRecord]:
    records = [task.records[file.spec.kernel] for task in variants]
    check_arguments(file, [record.signatures for record in records])
    for task, record in zip(variants, records, strict=True):
        spec = fitted(file, task.spec or file.spec, record)
        text = spec.model_dump_json(by_alias=True, exclude_defaults=True)
        yield record.model_copy(update={"spec": text})


def _hosts(
    families: Sequence[Family],
    plain: Sequence[Task],
    specs: Sequence[SpecFile],
    defines: dict[str, str],
) -> Iterator[tuple[SpecFile, Task | None]]:
    """Each spec with the reading, without specs, of the text that it is for."""
    origins = [{name: each.origin for name, each in task.records.items()} for task in plain]
    binder = Binder([task.document for task in plain], origins)
    programs: dict[tuple[str, ...], Task | None] = {}
    owners: dict[tuple[Task, str], SpecFile] = {}
    for file in specs:
        if program := file.spec.program:
            if program not in programs:
                programs[program] = _program(file, families, defines)
            host = programs[program]
        else:
            host = None if (index := binder.bind(file)) is None else plain[index]
        if host and (rival := owners.setdefault((host, file.spec.kernel), file)) is not file:
            cause = f"{rival.path} is for `{file.spec.kernel}` too; remove one"
            raise InputError(file.path, f"kernel: {cause}")
        yield file, host


def _program(file: SpecFile, families: Sequence[Family], defines: dict[str, str]) -> Task | None:
    cause = "the source has no files"
    for family in (each for each in families if each.may_borrow):
        try:
            family.documents.append(family.program_files.joined(file.spec.program))
        except ProgramError as error:
            cause = str(error)
        else:
            return Task(family, len(family.documents) - 1, defines)
    if not file.is_optional:
        raise InputError(file.path, f"program: {cause}")
    return None


def _variants(spec: Spec, host: Task) -> list[Task]:
    spec = spec.model_copy(update={"variants": spec.variants or host.family.source.variants})
    variants = {name: spec.for_variant(name) for name in spec.variants} or {"": spec}
    wanted = {spec.kernel: spec.entry_points}
    return [
        Task(host.family, host.index, host.defines, each, variant, wanted)
        for variant, each in variants.items()
    ]


def _leave_out_covered(
    by_host: dict[Task, list[Specified]], plain: Sequence[Task], answers: Answerer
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
    for task in plain:
        for name, each in [*task.records.items()]:
            if (name, each.origin, each.line) in places or (
                name,
                task.document.origin,
            ) in in_programs:
                del task.records[name]
                task.covered.add(name)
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
