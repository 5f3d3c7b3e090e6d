"""Record programs at one size, tune them, and run them at ten others on data of three scales.

    python benchmarks/same_bits.py [--kernels 200] [--polybench DIR] [--driver LIBRARY]

No output may differ from a plain run's. Passing every launch through would achieve that too, so
the share of launches that were tuned is printed as well.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from costs import TUNESMITH
from programs_catalog import (
    HELPERS,
    add_device_options,
    compile_polybench,
    environment_of_programs,
    tune,
)
from same_bits_kernels import random_kernel
from tabulate import tabulate

from tunesmith.cores import usable_cores
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

Command = Sequence[object]

SCALES = ("1", "0.003", "50")
# Width, height and the length of a loop. The first is recorded. PolyBench takes only the width.
SIZES = (
    *((192, 128, 128), (100, 100, 100), (256, 192, 192), (127, 127, 127), (320, 64, 64)),
    *((130, 70, 33), (250, 250, 7), (64, 300, 128), (333, 3, 200), (17, 500, 19), (384, 256, 260)),
)
_EXTENTS = ("N", "M", "NI", "NJ", "NK", "NX", "NY", "NQ", "NP")
_WRAPPED = {
    "main": "program_main",
    "clCreateBuffer": "create_cleared",
    "clEnqueueWriteBuffer": "write_rescaled",
}
_COLUMNS = ("kernels", "with a gain", "outputs", "differ", "launches", "tuned")


def random_kernels(seeds: range, sizes: int, folder: Path) -> list[Command]:
    """The command to record, and then those to compare."""
    (folder / "kernels.json").write_text(json.dumps([*map(random_kernel, seeds)]))
    program = sys.executable, HELPERS / "launch_random_kernels.py"
    recorded, *others = ("x".join(map(str, size)) for size in SIZES[: sizes + 1])
    thrice = ",".join(SCALES[:1] * 3)  # a first launch may include a build
    return [(*program, thrice, recorded), (*program, ",".join(SCALES), *others)]


def polybench_program(kernels: Path, sizes: int, folder: Path) -> list[Command]:
    commands: list[Command] = []
    for extent, _, _ in SIZES[: sizes + 1]:
        macros = _WRAPPED | dict.fromkeys(_EXTENTS, extent) | {"NR": 4, "TMAX": 10, "TSTEPS": 1}
        flags = [f"-D{name}={value}" for name, value in macros.items()]
        program = folder / f"program{extent}"
        compile_polybench(kernels, program, "-O0", *flags, HELPERS / "rescale_inputs.c")
        commands.append((program, *SCALES[: len(SCALES) if commands else 1]))
    return commands


def measure(commands: list[Command], folder: Path, asked: argparse.Namespace) -> Counter[str]:
    environment = environment_of_programs(asked.driver) | {"TUNESMITH_LOAD_ALL": "1"}
    environment["MALLOC_PERTURB_"] = "255"  # new memory holds zeros

    def run(*command: object) -> str:
        words = [*map(str, command)]
        done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{words} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    run(*TUNESMITH, "record", "--name", "program", "--", *commands[0])
    budget = {"seconds": asked.seconds, "evaluations": asked.evaluations}
    locks = {"TUNESMITH_LOCK_DIR": str(folder)}  # other projects may disturb its timings freely
    tune(folder, asked.device, budget, max(usable_cores() // asked.jobs, 1), **locks)
    with read_database(folder / "results/defaults.db", RESULTS) as defaults:
        named = "SELECT count(*) FROM (SELECT kernel FROM kernels UNION SELECT kernel FROM skipped)"
        kernels = defaults.execute(named).fetchone()[0]
        gains = "SELECT count(DISTINCT version) FROM best WHERE parameters != baseline"
        counts = Counter({"kernels": kernels, "with a gain": defaults.execute(gains).fetchone()[0]})
    with ThreadPoolExecutor(2) as threads:
        plain_runs = threads.map(lambda command: run(*command), commands[1:])
        tuned_runs = [run(*TUNESMITH, "run", "--statistics", "--", *each) for each in commands[1:]]
    for command, plain, tuned in zip(commands[1:], plain_runs, tuned_runs, strict=True):
        outputs = (re.findall(r"(?m)^output .*", each) for each in (plain, tuned))
        for want, got in zip(*outputs, strict=True):
            counts.update(outputs=1, differ=int(got != want))
            if got != want:
                print(f"differs: {folder.name} {Path(str(command[0])).name} {want}", flush=True)
        for served, launches in re.findall(r"(\d+) of (\d+) launches were tuned", tuned):
            counts.update(tuned=int(served), launches=int(launches))
    return counts


def suites(asked: argparse.Namespace) -> Iterator[tuple[str, str, partial[list[Command]]]]:
    """Each project's suite, its name, and what writes its programs into a folder."""
    seeds = range(asked.seed, asked.seed + asked.kernels)
    programs = sorted(asked.polybench.glob("*/*.cl")) if asked.polybench else []
    shares = min(max(asked.jobs - len(programs), 1), asked.kernels)
    for index in range(shares):
        yield "random", f"random{index}", partial(random_kernels, seeds[index::shares], asked.sizes)
    for kernels in programs:
        yield "PolyBench", kernels.parent.name, partial(polybench_program, kernels, asked.sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=200, help="random ones")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    parser.add_argument("--polybench", type=Path, help="PolyBench/GPU's folder of OpenCL programs")
    parser.add_argument("--sizes", type=int, default=10, choices=range(1, len(SIZES)))
    add_device_options(parser)
    parser.add_argument("--seconds", type=float, default=20, help="as `tune.seconds`")
    parser.add_argument("--evaluations", type=int, default=16, help="as `tune.evaluations`")
    parser.add_argument("--jobs", type=int, default=1, help="projects that share the device")
    parser.add_argument("--folder", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    if asked.driver:
        os.environ["OCL_ICD_VENDORS"] = asked.driver
    totals: dict[str, Counter[str]] = {}
    with TemporaryDirectory() as temporary, ThreadPoolExecutor(asked.jobs) as threads:

        def project(suite: tuple[str, str, partial[list[Command]]]) -> tuple[str, Counter[str]]:
            folder = (asked.folder or Path(temporary)).absolute() / suite[1]
            folder.mkdir(parents=True, exist_ok=True)
            counts = measure(suite[2](folder), folder, asked)
            print(suite[1], {column: counts[column] for column in _COLUMNS}, flush=True)
            return suite[0], counts

        for suite, counts in threads.map(project, suites(asked)):
            totals.setdefault(suite, Counter()).update(counts)
    rows = [
        [suite, *(it[column] for column in _COLUMNS), f"{it['tuned'] / it['launches']:.1%}"]
        for suite, it in totals.items()
    ]
    print(tabulate(rows, ["", *_COLUMNS, "share"]))
    if any(each["differ"] for each in totals.values()):
        sys.exit("Some outputs differ from those of a plain run.")


if __name__ == "__main__":
    main()
