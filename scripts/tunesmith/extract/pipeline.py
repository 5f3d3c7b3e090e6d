"""The order of work on a batch of families: every file as it is, then specs, then siblings."""

from collections.abc import Iterator, Sequence

from tunesmith.errors import InputError
from tunesmith.extract.families import Family, Task, borrow, run
from tunesmith.extract.messy_text.salvage import salvage
from tunesmith.extract.parsing.answers import Answers
from tunesmith.extract.records import FileRecord, KernelRecord
from tunesmith.extract.siblings import Siblings
from tunesmith.extract.spec_binding import SpecFile, bind, check_arguments, fitted, unbound
from tunesmith.specs.spec import Spec
from tunesmith.syntax.includes import Document


def extract_batch(
    families: Sequence[Family], specs: Sequence[SpecFile], defines: dict[str, str], answers: Answers
) -> Iterator[KernelRecord | FileRecord]:
    plain = _survey(families, defines, answers)
    specified = _specify(plain, specs, _refused(families, plain), answers) if specs else {}
    borrow([*plain, *(task for tasks in specified.values() for task in tasks)], answers)
    salvaged = salvage(plain, answers)
    for family in families:
        yield from (part for part in family.parts if not isinstance(part, Document))
    for index, tasks in specified.items():
        yield from _with_specs(specs[index], tasks)
    for task in plain:
        yield from task.records.values()
    yield from salvaged


def _survey(families: Sequence[Family], defines: dict[str, str], answers: Answers) -> list[Task]:
    tasks = {}
    for family in families:
        family.documents = [part for part in family.parts if isinstance(part, Document)]
        tasks[family] = [Task(family, index, defines) for index in range(len(family.documents))]
    flat = [task for each in tasks.values() for task in each]
    results = dict(zip(flat, run(flat, answers), strict=True))
    for family, own in tasks.items():
        if family.may_borrow:
            family.siblings = Siblings(family.documents, [results[task] for task in own])
    return flat


def _refused(families: Sequence[Family], plain: Sequence[Task]) -> list[KernelRecord]:
    parts = [part for family in families for part in family.parts]
    parts += [record for task in plain for record in task.records.values()]
    return [part for part in parts if isinstance(part, KernelRecord) and not part.name]


def _specify(
    plain: Sequence[Task],
    specs: Sequence[SpecFile],
    refused: Sequence[KernelRecord],
    answers: Answers,
) -> dict[int, list[Task]]:
    """A task for each variant of each spec. The kernels that they cover leave `plain`."""
    documents = [task.document for task in plain]
    kernels = [{name: each.origin for name, each in task.records.items()} for task in plain]
    known = {name for names in kernels for name in names if name}
    specified: dict[int, list[Task]] = {}
    owners: dict[tuple[Task, str], SpecFile] = {}
    for number, file in enumerate(specs):
        index = bind(file, documents, kernels)
        if index is None:
            if not file.is_optional:
                raise unbound(file, known, refused)
            continue
        host, spec = plain[index], file.spec
        if (rival := owners.setdefault((host, spec.kernel), file)) is not file:
            raise InputError(
                file.path, f"kernel: {rival.path} is for `{spec.kernel}` too; remove one"
            )
        variants = {name: spec.for_variant(name) for name in spec.variants} or {"": spec}
        wanted = {spec.kernel: spec.entry_points}
        specified[number] = [
            Task(host.family, host.index, host.defines, each, variant, wanted)
            for variant, each in variants.items()
        ]
    neighbours = []
    for host in dict.fromkeys(host for host, _ in owners):
        own = [file.spec for (task, _), file in owners.items() if task is host]
        _remove_covered(host, own, plain)
        host.records.pop("", None)
        if host.records and (shipped := _shipped_values(own)):
            host.defines = host.defines | shipped
            neighbours.append(host)
    run([*neighbours, *(task for tasks in specified.values() for task in tasks)], answers)
    for host in neighbours:
        host.records = {
            name: each for name, each in host.records.items() if name not in host.covered
        }
    for number, tasks in specified.items():
        records = [record for task in tasks for record in task.records.values()]
        if all(each.status == "disabled" and not each.code for each in records):
            raise unbound(specs[number], known, refused)
    return specified


def _with_specs(file: SpecFile, variants: Sequence[Task]) -> Iterator[KernelRecord]:
    records = [task.records[file.spec.kernel] for task in variants]
    check_arguments(file, [record.signatures for record in records])
    for task, record in zip(variants, records, strict=True):
        spec = fitted(file, task.spec or file.spec, record.signatures)
        text = spec.model_dump_json(by_alias=True, exclude_defaults=True)
        yield record.model_copy(update={"spec": text})


def _remove_covered(host: Task, specs: Sequence[Spec], plain: Sequence[Task]) -> None:
    """Also where another file includes the same text."""
    for name in {name for spec in specs for name in spec.entry_points}:
        host.covered.add(name)
        if covered := host.records.pop(name, None):
            for task in plain:
                other = task.records.get(name)
                if other and (other.origin, other.line) == (covered.origin, covered.line):
                    del task.records[name]
                    task.covered.add(name)


def _shipped_values(specs: Sequence[Spec]) -> dict[str, str]:
    """The macros that a file is built with today, for its kernels that have no spec."""
    values: dict[str, set[str]] = {}
    for spec in specs:
        for name, value in (spec.defines | spec.baseline).items():
            values.setdefault(name, set()).add(str(value))
    return {name: agreed.pop() for name, agreed in values.items() if len(agreed) == 1}
