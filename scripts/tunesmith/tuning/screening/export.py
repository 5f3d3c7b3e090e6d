"""Write `screening/<source>.db`, which lists a source's verdicts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.digests import canonical_json
from tunesmith.specs.kernel import Kernel
from tunesmith.storage.databases import Format, write_database
from tunesmith.tuning.screening.verdicts import Subject
from tunesmith.tuning.workload import Workload

if TYPE_CHECKING:
    from sqlite_utils import Database


def _create_table(database: "Database") -> None:
    about = ("kernel_id", "kernel", "origin", "size")
    found = ("verdict", "reason", "device", "left_alone", "spec")
    database.table("verdicts").create(dict.fromkeys((*about, *found), str))


SCREENING = Format("screening", int.from_bytes(b"TSsc"), (_create_table,))


def export_verdicts(target: Path, workload: Workload, subjects: Sequence[Subject]) -> None:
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
        rows.append(_names(problem) | guess | subject.verdict().model_dump(exclude={"format"}))
    with write_database(target, SCREENING) as database:
        database.table("verdicts").insert_all(rows)


def _names(kernel: Kernel) -> dict[str, str | None]:
    return {"kernel_id": kernel.id, "kernel": kernel.name, "origin": kernel.origin}
