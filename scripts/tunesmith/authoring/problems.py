"""From extracted kernels to the problems that the engine runs, with nothing but replacements."""

from collections.abc import Mapping, Sequence

from tunesmith.authoring.originals import UnknownKernelError, extract_forms, fresh_answers
from tunesmith.digests import digest
from tunesmith.errors import InputError
from tunesmith.extract.parsing.requests import Answerer
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.replacements import originals_of, replacements_for, spec_of, with_replacement
from tunesmith.replacements.files import Submission
from tunesmith.settings.sources import Source
from tunesmith.settings.tuning import KernelSettings, TuneSettings
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.problem import Problem
from tunesmith.tuning.verification.dataflow import dataflow_of
from tunesmith.tuning.workload import workload_from


def problem_of(record: KernelRecord, settings: TuneSettings) -> Problem:
    own = settings.kernels.get(record.name, KernelSettings()).model_copy(update={"rewrites": False})
    fields = record.model_dump(include={"name", "variant", "origin", "code", "symbols"})
    kernel = Kernel(
        id=digest([record.code]), signatures=record.signatures, spec=spec_of(record), **fields
    )
    workload = workload_from([kernel], settings.model_copy(update={"kernels": {record.name: own}}))
    if workload.guesses or not workload.problems:
        remedy = "record its program, or give every argument in its spec"
        raise InputError(record.origin, f"the launch of `{record.name}` is guessed; {remedy}")
    problem = workload.problems[0]
    flow = dataflow_of(problem, problem.spec.baseline, problem.spec.sizes[0])
    return problem.model_copy(update=flow.of_buffers if flow else {})


def problems_with(
    submission: Submission,
    records: Sequence[KernelRecord],
    answers: Answerer,
    settings: TuneSettings,
) -> list[Problem]:
    """One for each form of the kernel that it fits, with no other replacement."""
    fitting = replacements_for(originals_of(submission, records), submission, answers)
    return [problem_of(with_replacement(*pair, alone=True), settings) for pair in fitting]


def find_problems(
    submission: Submission, sources: Mapping[str, Source], settings: TuneSettings
) -> list[Problem]:
    try:
        with fresh_answers() as answers:
            records = extract_forms(submission.kernels, sources, answers)
            return problems_with(submission, records, answers, settings)
    except UnknownKernelError as error:
        raise InputError(submission.path, str(error)) from None
