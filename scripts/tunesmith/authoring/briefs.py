"""What the author of a replacement needs to know of a kernel. It holds no buffer's contents."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Environment, StrictUndefined

from tunesmith.authoring.history import verdicts_of
from tunesmith.authoring.launches import scalars_of
from tunesmith.authoring.limits import MeasuredLimits, limits_file, measure_limits
from tunesmith.authoring.verdicts import spelt
from tunesmith.devices.identity import Device
from tunesmith.outcomes import Unfit
from tunesmith.rewrites import describe
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import read_database
from tunesmith.storage.files import replace_text
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.building.programs import Candidate
from tunesmith.tuning.cases import Case, cases_of
from tunesmith.tuning.processes.device_workers import DeviceWorkers
from tunesmith.tuning.running.comparison_on_other_data import sharing
from tunesmith.tuning.running.services import Measurer

_MOST_LISTED = 5  # of the trials, and of the verdicts
_TRIALS = """SELECT parameters, status, time_ms FROM trials JOIN kernels USING (version)
    WHERE kernels.kernel = ? AND size = ? AND json_extract(problem, '$.code') = ?
    ORDER BY time_ms"""


@dataclass
class _Launch:
    title: str
    lines: list[str]
    tried: list[str]


@dataclass(frozen=True)
class Briefing:
    """All that a brief says but the verdicts, which grow with each of a proposer's rounds."""

    problems: Sequence[Problem]
    launches: Sequence[Sequence[_Launch]]
    device: Device
    limits: MeasuredLimits
    journal: Path

    def __str__(self) -> str:
        template = files(__package__).joinpath("brief.md.j2").read_text()
        environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        name = self.problems[0].name
        return environment.from_string(template).render(
            name=name,
            forms=[*zip(self.problems, self.launches, strict=True)],
            device=self.device,
            limits=self.limits,
            verdicts=[*verdicts_of(self.journal, name)][-_MOST_LISTED:],
        )


async def briefing_for(
    problems: Sequence[Problem], workers: DeviceWorkers, journal: Path
) -> Briefing:
    """It times each launch. `journal` is the device's folder among the workflow's results."""
    device, launches = workers.slot.device, []
    limits = await _limits(workers, limits_file(journal, device.key))
    databases = sorted((journal.parent.parent / "tuning" / journal.name).glob("*.db"))
    with TemporaryDirectory(prefix="tunesmith-") as scratch:
        for problem in problems:
            cases = cases_of(problem, TuneSettings(), device, Path(scratch))
            launches.append([await _launch(case, workers, limits, databases) for case in cases])
    return Briefing(problems, launches, device, limits, journal)


async def _limits(workers: DeviceWorkers, file: Path) -> MeasuredLimits:
    if not file.exists():
        async with workers.cpu_exclusion.measuring():
            measured = await workers.measurer.worker.call(measure_limits)
        replace_text(file, measured.model_dump_json())
    return MeasuredLimits.model_validate_json(file.read_bytes())


async def _launch(
    case: Case, workers: DeviceWorkers, limits: MeasuredLimits, databases: Sequence[Path]
) -> _Launch:
    problem, size = case.problem, case.size
    grid, group = extents_of(problem.launches[0], {**case.baseline, **size})
    title = f"global {_extents(grid)}, local {_extents(group) if group else 'chosen by the driver'}"
    lines = [f"sizes: {spelt(size)}"] * bool(size)
    lines += [f"other scalars: {spelt(it)}" for it in [scalars_of(problem, size)] if it]
    if problem.spec.recorded and (recorded := problem.spec.recorded.launch_at(size)):
        took = f"{recorded.device_ms:.4g} ms, {recorded.share:.1%} of the program's device time"
        lines.append(f"recorded: {recorded.launches} launches took {took}")
    try:
        await workers.prepare(
            case, built := await workers.compile_pool.build_alone(case, case.baseline)
        )
        assert isinstance(built, Candidate)
        async with workers.cpu_exclusion.measuring():
            outcome = await workers.measurer.run(Measurer.measure, built, math.inf)
        if not outcome.time_ms:
            raise outcome.as_baseline_fault()
        buffers = await workers.measurer.worker.call(_buffers)
        lines += [*(words for words, _ in buffers)]
        lines += _speed(case, outcome.time_ms, sum(nbytes for _, nbytes in buffers), limits)
    except Unfit as unfit:
        lines.append(f"no replacement can be checked here: {unfit.reason}")
    return _Launch(title, lines, [*_tried(case, databases)])


def _buffers(measurer: Measurer) -> list[tuple[str, int]]:
    """Each in words, with the bytes that reading and writing it once would move."""
    checker, found = measurer.runner.checker, []
    arguments = checker.arguments
    for name, memory in arguments.memory.items():
        is_updated = name in checker.results and name not in checker.overwritten
        use = "updated" if is_updated else "written" if name in checker.results else "only read"
        names = " and ".join(sorted(sharing(checker, name)))
        element = arguments.shared[name].parameter.type
        count = (
            f"{memory.nbytes // element.size} {element.spelling}" if element.size else "an image"
        )
        found.append(
            (f"{names}: {count}, {memory.nbytes} bytes, {use}", memory.nbytes << is_updated)
        )
    return found


def _speed(case: Case, time_ms: float, nbytes: int, limits: MeasuredLimits) -> Iterator[str]:
    spec = case.problem.spec
    nbytes = spec.bytes.value(case.size) if spec.bytes else nbytes
    floors = {"moving its bytes once": nbytes / limits.gbps / 1e6}
    if spec.flops:
        floors["its arithmetic"] = spec.flops.value(case.size) / limits.gflops / 1e6
    yield f"time: {time_ms:.4g} ms for one launch"
    for what, floor_ms in floors.items():
        if floor_ms:
            distance = f"{time_ms / floor_ms:.1f}x as long"
            yield f"limit: {what} takes {floor_ms:.3g} ms, and the kernel {distance}"
    if not spec.flops:
        yield f"limit: in that time the device could do {time_ms * limits.gflops * 1e6:.2g} FLOP"


def _tried(case: Case, databases: Sequence[Path]) -> Iterator[str]:
    problem, rows = case.problem, list[sqlite3.Row]()
    for path in databases:
        with read_database(path, RESULTS) as database:
            rows += database.execute(_TRIALS, [problem.name, case.size_key, problem.code])
    if counts := Counter(status for _, status, _ in rows):
        yield "tuning's trials: " + ", ".join(f"{n} {status}" for status, n in counts.items())
    for parameters, _, time_ms in [row for row in rows if row["time_ms"]][:_MOST_LISTED]:
        words = describe(json.loads(parameters), bool(problem.spec.recorded))
        yield f"{time_ms:.4g} ms: {words or 'as written'}"


def _extents(extents: Sequence[int]) -> str:
    return " x ".join(map(str, extents))
