"""Plant faults behind a parameter value, tune, and launch what the lookup gives at random sizes.

    python benchmarks/planted_faults.py [POLYBENCH_FOLDER] [--faults 200] [--seed 0]

Each kernel gets one fault and three configurations: the baseline, a faster sound one, and the
faulty one, which is fastest. An edit counts as a fault only if it makes one of the random launches
wrong in Oclgrind. A launch is wrong if it is so there, or if its output on the CPU device is.
Kernel Tuner gets the same kernels, with the sound output as its `answer`. Its winner is then
launched at the same sizes, and judged in the same way.
"""

import argparse
import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from costs import TUNESMITH, cost_of
from planted_edits import KINDS
from planted_judge import (
    LAUNCHES,
    Launches,
    Size,
    faulty,
    is_wrong_in_simulator,
    is_wrong_on_device,
    random_sizes,
)
from planted_kernels import bundled_kernels, polybench_kernels, write_candidates
from tabulate import tabulate

from tunesmith.devices.slots import Slot
from tunesmith.expressions import Expression
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.lookup import lookup
from tunesmith.opencl.discovery import full_name, listed_slots, slots_of, working_devices
from tunesmith.opencl.drivers import driver_environment
from tunesmith.outcomes import Failure
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.bindings import bindings_of, extents_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.processes.driver_server import start_driver_server
from tunesmith.tuning.workload import workload_of
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import WorkerLost

CORPUS = "results/corpus/planted.db"
COLUMNS = {
    "faults": "faults",
    "passed": "right at the\ntuned size",
    "wrong": "wrong\nlaunches",
    "on_device": "of those, on\nthe device",
    "refused": "refused\nlaunches",
    "barred": "sound ones\nbarred",
    "kept": "launches of\nthe faulty one",
}

Harm = dict[str, list[bool]]  # by kernel: whether the fault makes each random launch wrong


def run_workflow(folder: Path, slot: Slot, cores: int, *targets: str) -> list[Problem]:
    config = {
        "sources": {"planted": {"path": "kernels", "only_with_specs": True}},
        "devices": {"cpu": {"match": full_name(slot.device)}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    cost = cost_of(*TUNESMITH, "--cores", cores, *targets, folder=folder)
    (folder / "output.txt").write_text(cost.complaints + cost.output)
    return workload_of(folder / CORPUS, TuneSettings()).problems


async def find_harm(problems: list[Problem], server: ForkServer, asked: argparse.Namespace) -> Harm:
    """Of the first `asked.faults` edits that do any."""
    harm: Harm = {}
    waiting = iter(problems)

    async def lane(pool: WorkerPool[Launches]) -> None:
        async with pool.borrow() as worker:
            while len(harm) < asked.faults and (problem := next(waiting, None)):
                sizes = random_sizes(problem, asked.seed)
                try:
                    wrong = [await is_wrong_in_simulator(worker, problem, size) for size in sizes]
                except (Failure, WorkerLost):  # it does not compile, or never ends
                    continue
                if any(wrong):
                    harm[problem.name] = wrong

    with WorkerPool(server, asked.cores, Launches, None) as pool:
        await asyncio.gather(*(lane(pool) for _ in range(asked.cores)))
    return {
        each.name: harm[each.name]
        for each in [p for p in problems if p.name in harm][: asked.faults]
    }


async def count_ours(
    folder: Path,
    problems: list[Problem],
    harm: Harm,
    server: ForkServer,
    slot: Slot,
    asked: argparse.Namespace,
) -> dict[str, Counter[str]]:
    defaults = folder / "results/defaults.db"
    catalog = read_catalog(defaults, [folder / CORPUS])
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with read_database(defaults, RESULTS) as database:
        passed = """SELECT kernel FROM trials WHERE parameters ->> 'FAULT' AND status = 'ok'
                    UNION SELECT kernel FROM evidence WHERE parameters ->> 'FAULT'"""
        for (name,) in database.execute(passed):
            counts[name]["passed"] = 1
        barred = """SELECT kernel, parameters FROM evidence WHERE serves NOTNULL
                    UNION SELECT kernel, parameters FROM trials WHERE status != 'ok'"""
        for name, parameters in database.execute(barred):
            counts[name]["barred"] += not json.loads(parameters)["FAULT"]

    def choose(problem: Problem, size: Size) -> Parameters | None:
        choice = lookup(catalog[problem.name], slot.device, size)
        return None if isinstance(choice, str) else choice.parameters

    for name, launched in (await launch_all(problems, choose, harm, server, slot, asked)).items():
        counts[name].update(launched)
    return counts


async def launch_all(
    problems: list[Problem],
    choose: Callable[[Problem, Size], Parameters | None],
    harm: Harm,
    server: ForkServer,
    slot: Slot,
    asked: argparse.Namespace,
) -> dict[str, Counter[str]]:
    """Launch one side's choice at each random size. None is a refusal."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)

    async def launch(pool: WorkerPool[Launches], problem: Problem) -> None:
        count, sizes = counts[problem.name], random_sizes(problem, asked.seed)
        async with pool.borrow() as worker:
            for size, is_harmful in zip(sizes, harm[problem.name], strict=True):
                if not (chosen := choose(problem, size)):
                    count["refused"] += 1
                    continue
                on_device = await is_wrong_on_device(worker, problem, chosen, size)
                is_faulty = bool(chosen["FAULT"])
                count.update(kept=int(is_faulty), on_device=int(on_device))
                count["wrong"] += on_device or (is_faulty and is_harmful)

    with WorkerPool(server, asked.cores, Launches, slot) as pool:
        await asyncio.gather(*(launch(pool, problem) for problem in problems))
    return counts


def accepted_by_peer(slot: Slot, problem: Problem) -> list[Parameters]:
    """The configurations that pass, the fastest first. A crash is a fault that its user notices."""
    baseline = problem.spec.baseline
    listed: list[Parameters] = [baseline, baseline | {"DELAY": 1}, faulty(problem)]
    grid, group = extents_of(problem.launches[0], baseline | problem.spec.sizes[0])
    task: dict[str, Any] = {"kernel": problem.name, "code": problem.code, "global": grid}
    task |= {"local": group, "platform": slot.device.platform}
    task["configurations"] = [
        {"parameters": each, "arguments": _arguments_for_peer(problem, each)} for each in listed
    ]
    command = [sys.executable, "-u", str(Path(__file__).with_name("planted_peer.py"))]
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(
            command, input=json.dumps(task), capture_output=True, text=True,
            env=driver_environment(), cwd=folder,
        )  # fmt: skip
    if run.returncode > 0:
        raise SystemExit(f"Kernel Tuner fails on {problem.name}:\n{run.stderr}")
    timed = re.findall(r"(?m)^accepted (\d) (\S+)$", run.stdout)
    return [listed[int(index)] for index, _ in sorted(timed, key=lambda each: float(each[1]))]


def _arguments_for_peer(problem: Problem, parameters: Parameters) -> list[dict[str, Any]]:
    known, arguments = {**parameters, **problem.spec.sizes[0]}, list[dict[str, Any]]()
    for binding in bindings_of(problem, problem.launches[0]):
        count, value, parameter = binding.argument.count, binding.argument.value, binding.parameter
        if count:
            arguments.append({"count": count.value(known), "written": parameter.writable})
        else:
            number = value.value(known) if isinstance(value, Expression) else value
            arguments.append({"type": SCALAR_TYPES[parameter.type.scalar or ""], "value": number})
    return arguments


async def count_peers(
    problems: list[Problem], harm: Harm, server: ForkServer, slot: Slot, asked: argparse.Namespace
) -> dict[str, Counter[str]]:
    """Kernel Tuner's winner serves every size."""
    with ThreadPoolExecutor(asked.cores) as threads:
        ranked = threads.map(partial(accepted_by_peer, slot), problems)
        accepted = {problem.name: each for problem, each in zip(problems, ranked, strict=True)}

    def choose(problem: Problem, _: Size) -> Parameters | None:
        return next(iter(accepted[problem.name]), None)

    counts = await launch_all(problems, choose, harm, server, slot, asked)
    for name, passed in accepted.items():
        counts[name]["passed"] = sum(bool(each["FAULT"]) for each in passed)
        counts[name]["barred"] = 2 - sum(not each["FAULT"] for each in passed)
    return counts


def plant(
    folder: Path, server: ForkServer, slot: Slot, asked: argparse.Namespace
) -> dict[str, Any]:
    """Leaves the kernels with harmful edits in `folder`, and returns their kinds and their harm."""
    originals = [
        *bundled_kernels(),
        *(polybench_kernels(asked.polybench) if asked.polybench else ()),
    ]
    pool = folder / "candidates"
    chance = random.Random(asked.seed)
    kinds = write_candidates(originals, 2 * asked.faults + 10, pool / "kernels", chance)
    problems = run_workflow(pool, slot, asked.cores, CORPUS)
    problems.sort(key=lambda each: [*kinds].index(each.name))
    harm = asyncio.run(find_harm(problems, server, asked))
    shutil.copytree(pool / "kernels", folder / "kernels")
    for name in kinds.keys() - harm.keys():
        for path in (folder / "kernels").glob(f"{name}.*"):
            path.unlink()
    return {"kinds": kinds, "harm": harm}


def measure(folder: Path, asked: argparse.Namespace) -> None:
    cpus = working_devices([slot for slot in listed_slots() if slot.device.type == "cpu"])
    slot = slots_of(cpus[0])[0]  # kernels that misbehave on purpose must never reach a GPU
    note = folder / "planted.json"
    with start_driver_server() as server:
        if not note.exists():
            note.write_text(json.dumps(plant(folder, server, slot, asked)))
        planted = json.loads(note.read_text())
        problems, harm = run_workflow(folder, slot, asked.cores), planted["harm"]
        sides = {"tunesmith": asyncio.run(count_ours(folder, problems, harm, server, slot, asked))}
        if not asked.alone:
            sides["Kernel Tuner"] = asyncio.run(count_peers(problems, harm, server, slot, asked))
    for side, counts in sides.items():
        totals: dict[str, Counter[str]] = {kind: Counter() for kind in (*KINDS, "all")}
        for name in harm:
            for kind in (planted["kinds"][name], "all"):
                totals[kind].update(counts[name], faults=1)
        rows = [[kind, *(total[key] for key in COLUMNS)] for kind, total in totals.items()]
        print(tabulate(rows, [side, *COLUMNS.values()]))
        wrong, refused = (totals["all"][key] for key in ("wrong", "refused"))
        print(f"{wrong} wrong and {refused} refused of {len(harm) * LAUNCHES} launches\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("polybench", type=Path, nargs="?", help="PolyBench/GPU's OpenCL folder")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--alone", action="store_true", help="without Kernel Tuner")
    parser.add_argument("--keep", type=Path, help="work here; faults planted there are used again")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure((asked.keep or Path(scratch)).resolve(), asked)


if __name__ == "__main__":
    main()
