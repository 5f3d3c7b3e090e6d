"""The step that gives a source's kernels the replacements in the user's folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tunesmith.errors import InputError, TunesmithError
from tunesmith.extract.parsing.answers import open_answers
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.records import FileRecord, KernelRecord, read_records, write_records
from tunesmith.extract.replacements import originals_of, replacements_for, with_replacement
from tunesmith.logs import logger
from tunesmith.replacements.files import Submission, read_submission, submitted_files


def add_replacements(extracted: Path, others: list[Path], folder: Path, target: Path) -> None:
    """One that does not fit is left out with a warning, since its original may have changed.

    `others` are all the sources' kernels. The first source warns of a name that none of them has.
    """
    kernels, files = split_records(extracted)
    cache = target.parent.parent / "cache" / "replacements" / target.with_suffix(".db").name
    with open_answers(cache, processes=1) as answers:
        for path in submitted_files(folder):
            try:
                submission = read_submission(path)
                kernels = with_submission(kernels, submission, answers)
                if extracted == others[0] and not _is_known(submission, others):
                    cause = f"no recording or spec has a kernel `{submission.kernels[0]}`"
                    raise InputError(path, cause)
            except TunesmithError as error:
                logger.warning("This replacement is left out: %s", error)
    write_records(target, [*files, *kernels])


def split_records(path: Path) -> tuple[list[KernelRecord], list[FileRecord]]:
    records = [*read_records(path)]
    return [it.kernel for it in records if it.kernel], [it.file for it in records if it.file]


def with_submission(
    kernels: Sequence[KernelRecord], submission: Submission, answers: Answerer
) -> list[KernelRecord]:
    fitting = replacements_for(originals_of(submission, kernels), submission, answers)
    changed = {id(pair[0]): with_replacement(*pair) for pair in fitting}
    return [changed.get(id(each), each) for each in kernels]


def _is_known(submission: Submission, extracted: Iterable[Path]) -> bool:
    return any(originals_of(submission, split_records(path)[0]) for path in extracted)
