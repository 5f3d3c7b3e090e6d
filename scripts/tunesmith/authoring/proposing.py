"""The step that asks a proposer for replacements. The journal keeps every answer and verdict."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from tunesmith.authoring.answers import ask, submission_in
from tunesmith.authoring.briefs import Briefing, briefing_for
from tunesmith.authoring.history import Round, keep_verdict, read_round, round_file
from tunesmith.authoring.originals import fresh_answers
from tunesmith.authoring.problems import problem_of, problems_with
from tunesmith.authoring.steps import split_records, with_submission
from tunesmith.authoring.trying import judge, rejection
from tunesmith.authoring.verdicts import Verdict
from tunesmith.digests import digest
from tunesmith.errors import InputError, KernelError
from tunesmith.extract.records import KernelRecord, ProposalRecord, write_records
from tunesmith.extract.replacements import MOST_REPLACEMENTS, spec_of
from tunesmith.logs import logger
from tunesmith.opencl.claims import claim
from tunesmith.replacements.files import Submission
from tunesmith.settings.proposer import ProposerSettings
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.storage.files import replace_text
from tunesmith.tuning.assignments import Assignment
from tunesmith.tuning.processes.device_workers import DeviceWorkers, workers_for
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import Worker

_LEAST_SHARE = 0.1  # of a recording's device time, for a kernel that nobody named
_MOST_TUNED = 3  # of a kernel's accepted candidates


async def propose_replacements(
    extracted: Path,
    target: Path,
    folder: Path,
    hardware: Path,
    proposer: ProposerSettings,
    settings: TuneSettings,
    cores: int,
    *,
    server: ForkServer,
) -> None:
    """The candidates are written to `folder`, and the fastest accepted ones go on to be tuned."""
    kernels, files = split_records(extracted)
    assignment = Assignment.model_validate_json(hardware.read_bytes())
    # This process has threads, so another must fork the parsers.
    parser, proposals = Worker(server, object), list[ProposalRecord]()
    try:
        for name, forms in _wanted(kernels, proposer).items():
            rounds = _Rounds(forms, folder, assignment, proposer, settings, cores, server, parser)
            try:
                held = [await rounds.held(number) for number in range(1, proposer.rounds + 1)]
            except KernelError as error:
                logger.warning("The proposer is not asked for `%s`: %s", name, error.reason)
                continue
            proposals += map(_record, held)
            room = MOST_REPLACEMENTS - max(len(spec_of(each).replacements) for each in forms)
            accepted = [each for each in held if each.verdict and each.verdict.accepted]
            accepted.sort(key=lambda each: -((each.verdict and each.verdict.gain) or 0))
            for each in accepted[: min(room, _MOST_TUNED)]:
                kernels = await parser.call(_with_submission, kernels, rounds.submission(each))
    finally:
        parser.release()
    write_records(target, [*files, *kernels, *proposals])


def _wanted(
    kernels: Sequence[KernelRecord], proposer: ProposerSettings
) -> dict[str, list[KernelRecord]]:
    """By name: each form of those that can be replaced, and are named or matter."""
    forms, shares = defaultdict(list), defaultdict[str, float](float)
    for each in (each for each in kernels if each.status == "ok" and each.spec):
        if (spec := spec_of(each)).global_size:
            forms[each.name].append(each)
            shares[each.name] += (
                sum(it.share for it in spec.recorded.launches) if spec.recorded else 1
            )
    wanted = proposer.kernels or [name for name in forms if shares[name] >= _LEAST_SHARE]
    return {name: forms[name] for name in wanted if name in forms}


class _Rounds:
    """Those of one kernel."""

    def __init__(
        self,
        forms: Sequence[KernelRecord],
        folder: Path,
        assignment: Assignment,
        proposer: ProposerSettings,
        settings: TuneSettings,
        cores: int,
        server: ForkServer,
        parser: Worker[object],
    ) -> None:
        self._forms, self._folder, self._assignment = forms, folder, assignment
        self._proposer, self._settings, self._cores = proposer, settings, cores
        self._server, self._parser, self._name = server, parser, forms[0].name
        originals = [(each.code, spec_of(each).sizes) for each in forms]
        self._key = digest([proposer.command, originals])[:8]
        self._briefing: Briefing | None = None
        self._last = ""  # the candidate before, in words

    async def held(self, number: int) -> Round:
        """From the journal as far as it is there. The answer is kept before anything runs it."""
        file = round_file(self._assignment.journal, self._name, self._key, number)
        if not (held := read_round(file)):
            self._briefing = self._briefing or await self._brief()
            answer = ask(self._proposer, f"{self._briefing}{self._last}", self._name, number)
            held = Round(kernel=self._name, number=number, answer=answer)
            replace_text(file, held.model_dump_json())
        if not held.verdict:
            held = held.model_copy(update={"verdict": await self._verdict(held)})
            replace_text(file, held.model_dump_json())
            assert held.verdict
            keep_verdict(self._assignment.journal, held.verdict)
            logger.info("round %d: %s", number, held.verdict.headline)
        self._last = (
            f"\n\n## Your last answer\n\n{held.answer:.20000}\n\n## Its verdict\n\n{held.verdict}\n"
        )
        return held

    def submission(self, held: Round) -> Submission:
        stem = self._folder / f"{self._name[:40]}-{self._key}-{held.number}"
        return submission_in(held.answer, self._name, stem)

    async def _brief(self) -> Briefing:
        problems = await self._parser.call(_originals, self._forms, self._settings)
        async with self._workers() as workers:
            return await briefing_for(problems, workers, self._assignment.journal)

    async def _verdict(self, held: Round) -> Verdict:
        try:
            submission = self.submission(held)
            problems = await self._parser.call(_problems, submission, self._forms, self._settings)
        except InputError as error:
            return rejection(error, self._name)
        async with self._workers() as workers:
            return await judge(submission, problems, workers)

    @asynccontextmanager
    async def _workers(self) -> AsyncIterator[DeviceWorkers]:
        """The device is free while the proposer thinks."""
        with claim(self._assignment.slots()) as slot:
            async with workers_for(self._server, slot.confined(), self._cores) as workers:
                yield workers


def _record(held: Round) -> ProposalRecord:
    assert held.verdict
    outcome = held.verdict.model_dump(include={"file", "accepted", "status", "reason", "gain"})
    return ProposalRecord(kernel=held.kernel, round=held.number, answer=held.answer, **outcome)


def _originals(_: object, forms: Sequence[KernelRecord], settings: TuneSettings) -> list[Problem]:
    try:
        return [problem_of(each, settings) for each in forms]
    except InputError as error:
        raise KernelError("guessed", error.cause) from None


def _problems(
    _: object, submission: Submission, forms: Sequence[KernelRecord], settings: TuneSettings
) -> list[Problem]:
    with fresh_answers() as answers:
        return problems_with(submission, forms, answers, settings)


def _with_submission(
    _: object, kernels: Sequence[KernelRecord], submission: Submission
) -> list[KernelRecord]:
    with fresh_answers() as answers:
        return with_submission(kernels, submission, answers)
