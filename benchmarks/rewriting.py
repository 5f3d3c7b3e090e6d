"""Rewrite every kernel of five real packages that runs clean, and count those that then differ.

    python benchmarks/rewriting.py [--packages NAME...] [--device MATCH] [--keep FOLDER]

Each kernel runs on its guessed arguments as written, and in up to four rewritten forms that
between them use every rewrite that it is offered. Outputs are compared bit for bit. A kernel
whose result OpenCL leaves undefined on the guesses, as after a stray read, may differ too. One
with atomics whose order matters is compared in a single work-group, since groups run in any order.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from codebases import CODEBASES, DEFAULT_FOLDER, source_settings
from without_specs import query, run_workflow, spelt

from tunesmith import rewrites
from tunesmith.devices.slots import Slot
from tunesmith.inference.completion import is_indifferent
from tunesmith.opencl.discovery import full_name, listed_slots, working_devices
from tunesmith.outcomes import Failure, Unfit
from tunesmith.rewrites.built_ins import ATOMICS, habits_in
from tunesmith.rewrites.moves import Moves
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.space import Space
from tunesmith.syntax.lexing import WORD
from tunesmith.tuning.building.programs import Candidate, Parameters, program_alone
from tunesmith.tuning.processes.driver_server import start_driver_server
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.workload import workload_of
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import WorkerLost

SECONDS = 60  # for one launch
REPEATS = 8  # of an original, to see whether it differs from itself
_X, _Y, _Z = rw.ITEMS
_LOADS = dict.fromkeys((rw.RESTRICT, rw.REGISTERS, rw.FULL_UNROLL, rw.PREFETCH, rw.VECTORS), 1)
FOR_ANY_SIZE = (
    _LOADS | {_X: 2, _Y: 2, _Z: 2, rw.MERGE: 1, rw.STRIDED: 1, rw.UNROLL: 2},
    {rw.RESTRICT: 1, _X: 4, rw.SWAP: 1, rw.UNROLL: 4, rw.FIXED_GROUP: 1},
    {rw.RESTRICT: 1, rw.SPREAD: 32},
)
FOR_THESE_VALUES = _LOADS | {rw.CONSTANTS: 1, rw.UNROLL: 4, _X: 4, rw.MERGE: 1}


def forms_of(problem: Problem) -> Iterator[tuple[Problem, Parameters]]:
    """Guesses are never built in, so for the last form they count as stated."""
    stated = problem.model_copy(update={"inferred": False, "guessed": ()}).amended()
    size, texts = problem.spec.sizes[0], {problem.code}
    for plain, wishes in ((problem, FOR_ANY_SIZE), (stated, [FOR_THESE_VALUES])):
        offered = rewrites.offer(plain)
        space = Space(offered.spec.parameters, offered.spec.constraints, size)
        for wish in wishes if offered.spec.rewriting else ():
            if found := Moves(offered, space, size).nearest_to(wish):
                parameters = space.parameters_of(found)
                if (text := rewrites.text_of(offered, parameters, size)) not in texts:
                    texts.add(text)
                    yield offered, parameters


def outputs_of(measurer: Measurer, problem: Problem, parameters: Parameters) -> list[bytes]:
    size = problem.spec.sizes[0]
    candidate = Candidate(parameters, program_alone(problem, parameters, size))
    return [each.tobytes() for each in measurer.outputs(problem, size, candidate, SECONDS).values()]


def has_ordered_atomics(problem: Problem) -> bool:
    return ATOMICS in habits_in(WORD.findall(problem.code)) and not is_indifferent(problem)


def in_one_group(problem: Problem) -> Problem:
    """Its guessed sizes are its global size."""
    size = problem.spec.sizes[0]
    _, group = extents_of(problem.launches[0], size | problem.spec.baseline)
    return problem.amended(sizes=(dict(zip(size, group, strict=True)),)) if group else problem


def compare(measurer: Measurer, problem: Problem) -> tuple[str, str]:
    """What became of one kernel, and in which form."""
    problem = in_one_group(problem) if has_ordered_atomics(problem) else problem
    if not (forms := list(forms_of(problem))):
        return "left as written", ""
    try:
        expected = outputs_of(measurer, problem, problem.spec.baseline)
    except (Failure, Unfit) as error:
        return "does not run as written", str(error)
    for offered, parameters in forms:
        try:
            if outputs_of(measurer, offered, parameters) != expected:
                baseline = problem.spec.baseline
                again = (outputs_of(measurer, problem, baseline) for _ in range(REPEATS))
                is_steady = all(each == expected for each in again)
                return "differs" if is_steady else "varies as written", rewrites.describe(
                    parameters
                )
        except (Failure, Unfit) as error:
            return "fails", f"{rewrites.describe(parameters)}: {error}"
    return "same", ""


def clean_problems(name: str, work: Path) -> list[Problem]:
    sql = "SELECT kernel_id FROM verdicts WHERE verdict = 'clean'"
    clean = {each for (each,) in query(work / f"results/screening/{name}.db", sql)}
    workload = workload_of(work / f"results/corpus/{name}.db", TuneSettings(rewrites=False))
    problems = workload.problems + [each.problem for each in workload.left_alone]
    return [problem for problem in problems if problem.id in clean]


def compare_all(names: list[str], work: Path, slot: Slot) -> Counter[str]:
    from rewriting import compare  # the workers find it by its module's name

    total: Counter[str] = Counter()
    with (
        start_driver_server(["rewriting"]) as server,
        WorkerPool(server, len(os.sched_getaffinity(0)), Measurer, slot) as pool,
    ):
        for name in names:
            problems, counts = clean_problems(name, work), Counter[str]()
            for index, reply in pool.map(compare, problems):
                result, detail = ("fails", str(reply)) if isinstance(reply, WorkerLost) else reply
                counts[result] += 1
                if detail:
                    print(f"  {problems[index].name} {result}: {detail[:300]}", flush=True)
            print(f"{name}: {len(problems)} clean kernels: {spelt(counts)}", flush=True)
            total += counts
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", nargs="+", default=[*CODEBASES], choices=[*CODEBASES])
    parser.add_argument(
        "--device", default="", help="part of its name; absent: the first CPU device"
    )
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="of unpacked packages")
    parser.add_argument("--keep", type=Path, help="work here, so that a second run screens nothing")
    asked = parser.parse_args()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    slots = [each for each in listed_slots() if asked.device or each.device.type == "cpu"]
    working = working_devices(
        [s for s in slots if asked.device.lower() in full_name(s.device).lower()]
    )
    slot = next(each for each in slots if each.device == working[0])
    with TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = scratch  # workers are killed, and cannot tidy up
        work, folder = asked.keep or Path(scratch), asked.folder.resolve()
        sources = {name: source_settings(name, folder) | {"tune": False} for name in asked.packages}
        run_workflow(work, {"sources": sources}, *(f"results/screening/{n}.db" for n in sources))
        total = compare_all(asked.packages, work, slot)
    differing = total["differs"] + total["fails"]
    print(
        f"On {slot.device.name}: {total.total()} clean kernels, {total['same'] + differing} "
        f"rewritten, {differing} of which then differed or failed. The target is 0."
    )


if __name__ == "__main__":
    main()
