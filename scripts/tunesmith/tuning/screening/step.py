"""The step that screens a source without tuning it, and writes `screening/<source>.db`."""

from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.digests import canonical_json
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.kernel import Kernel
from tunesmith.storage.databases import Format, create_database
from tunesmith.tuning.screening.gate import screen, verdict_of
from tunesmith.tuning.screening.verdicts import Subject
from tunesmith.tuning.workload import workload_of
from tunesmith.workers.worker import die_with_parent

if TYPE_CHECKING:
    from sqlite_utils import Database

_COLUMNS = ("kernel_id", "kernel", "origin", "size", "verdict", "reason", "device", "left_alone")


def _create_tables(database: "Database") -> None:
    database.table("verdicts").create(dict.fromkeys((*_COLUMNS, "spec"), str))


SCREENING = Format("screening", int.from_bytes(b"TSsc"), (_create_tables,))


def screen_kernels(corpus: Path, target: Path, settings: TuneSettings, cores: int) -> None:
    """Give a verdict to each kernel that rests on guesses. Tuning reuses them."""
    die_with_parent()
    workload = workload_of(corpus, settings)
    completions = [*workload.guesses.values(), *workload.left_alone]
    subjects = [Subject(each, size) for each in completions for size in each.problem.spec.sizes]
    screen(subjects, cores)
    rows = [
        _names(kernel) | {"verdict": unfit.verdict, "reason": unfit.reason}
        for kernel, unfit in workload.left_out
    ]
    for subject in subjects:
        problem = subject.completion.problem
        guess = {
            "size": canonical_json(subject.size),
            "left_alone": subject.completion.left_alone,
            "spec": problem.spec.model_dump_json(by_alias=True, exclude_defaults=True),
        }
        rows.append(_names(problem) | guess | verdict_of(subject).model_dump(exclude={"format"}))
    with create_database(target, SCREENING) as database:
        database.table("verdicts").insert_all(rows, alter=True)


def _names(kernel: Kernel) -> dict[str, str | None]:
    return {"kernel_id": kernel.id, "kernel": kernel.name, "origin": kernel.origin}
