"""Record, tune and run unmodified programs, and compare them with plain runs.

    python benchmarks/programs.py [polybench | gemm ...] [ffmpeg] [opencv] [pyfai] --polybench DIR

The programs take their loader's first device. `--driver libnvidia-opencl.so.1` makes that a GPU,
and `--device` names the same one for tuning. Kernel time is the sum of all launches' events, as
the recorder sees them when it stores nothing. Wall time is taken in other runs, without it.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from costs import TUNESMITH
from programs_catalog import (
    Program,
    add_device_options,
    applications,
    environment_of_programs,
    polybench,
    tune,
)

from tunesmith.interposer.compiling import recorder_library
from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.tuned_library import LIBRARY
from tunesmith.opencl.drivers import program_environment
from tunesmith.record.folders import prepare, recorder_variables
from tunesmith.record.recording import read_recording
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

Environment = dict[str, str]
COLUMNS = {
    "plain": "plain ms",
    "tuned": "tuned ms",
    "gain": "gain",
    " plain": "plain s",
    "library": "tuned s",  # enabled by its variables, without Python
    "first run": "first s",  # through `tunesmith run`
    "record": "record s",
    "  plain": "plain stopwatch",
    " first run": "first stopwatch",
}


class Runs:
    """Runs one program, and remembers each distinct output."""

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.outputs: set[str] = set()
        self.printed = ""

    def seconds(self, environment: Environment, before: Sequence[object] = ()) -> float:
        command = [*map(str, before), *self.program.command]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
        seconds = time.perf_counter() - start
        self.printed = (done.stdout + done.stderr).decode(errors="replace")
        output = re.search(r"(?m)^(output|SHA256).*", self.printed)
        if done.returncode or not output:
            sys.exit(f"{self.program.name} ended with {done.returncode}:\n{self.printed}")
        self.outputs.add(output[0])
        return seconds

    def stopwatch(self) -> float:
        """The milliseconds that the latest run timed itself, as PolyBench does."""
        found = re.search(r"GPU Time in seconds:\s*([\d.]+)", self.printed)
        return float(found[1]) * 1000 if found else math.nan

    def kernel_ms(self, environment: Environment) -> dict[str, float]:
        timing = self.folder / "timing"
        shutil.rmtree(timing, ignore_errors=True)
        prepare(timing)
        self.seconds(
            with_interposer(environment, recorder_library()) | recorder_variables(timing, 0)
        )
        recording = read_recording(timing)
        if not recording.device_ms:
            sys.exit(f"{self.program.name} launched no kernel:\n{self.printed}")
        by_kernel: dict[str, float] = defaultdict(float)
        for each in recording.unrecorded:
            by_kernel[each.name] += each.device_ms
        return by_kernel


def compare(runs: Runs, plain: Environment, asked: argparse.Namespace) -> dict[str, float]:
    """The first tuned run, and then the medians of interleaved runs."""
    first = runs.seconds(plain | {"TUNESMITH_STATISTICS": "1"}, [*TUNESMITH, "run", "--"])
    statistics = runs.printed[runs.printed.rfind("tunesmith:") :].rstrip()
    stopwatch = {"first stopwatch": runs.stopwatch()}
    sides = {"plain": plain, "tuned": with_interposer(plain, runs.folder / "results" / LIBRARY)}
    samples = defaultdict(list)
    for label in [*sides] * asked.runs:
        by_kernel = runs.kernel_ms(sides[label])
        samples[f"{label} ms"].append(sum(by_kernel.values()))
        for name, ms in by_kernel.items():
            samples[f"{label} kernel {name}"].append(ms)
    for label in [*sides] * (asked.runs if asked.wall_runs is None else asked.wall_runs):
        samples[f"{label} s"].append(runs.seconds(sides[label]))
        samples[f"{label} stopwatch"].append(runs.stopwatch())
    it = {name: median(values) for name, values in samples.items()} | stopwatch | {"first s": first}
    if asked.details:
        print(statistics)
        for name in by_kernel:
            before, after = (it[f"{label} kernel {name}"] for label in sides)
            print(f"  {name}: {before:.3f} -> {after:.3f} ms")
    return it


def print_winners(folder: Path) -> None:
    query = "select kernel, size, baseline_ms, time_ms, parameters from best order by kernel"
    for path in folder.glob("results/tuning/*/programs.db"):
        with read_database(path, RESULTS) as database:
            for kernel, size, baseline_ms, time_ms, parameters in database.execute(query):
                grid = "x".join(re.findall(r'"global_.": ?(\d+)', size))
                chosen = " ".join(map("=".join, re.findall(r'"(\w+)": ?([1-9]\d*)', parameters)))
                print(f"{kernel} {grid}: {baseline_ms:.4f} -> {time_ms:.4f} ms {chosen}")


def measure(folder: Path, asked: argparse.Namespace) -> None:
    programs = applications(asked.programs)
    if asked.polybench:
        programs = polybench(asked.polybench, asked.dataset, asked.programs, folder) + programs
    if not programs:
        sys.exit("There is no program to run; for PolyBench, give --polybench.")
    plain = environment_of_programs(asked.driver)
    recorder_library()  # compiled once for each machine
    every = [Runs(program, folder) for program in programs]
    recording = [
        each.seconds(plain, [*TUNESMITH, "record", "--name", each.program.name, "--"])
        for each in every
    ]
    budget = {"seconds": asked.seconds} if asked.seconds else {}
    seconds = tune(folder, asked.device, budget | {"rewrites": not asked.work_groups_only})
    print(f"Tuning took {seconds:.0f} s.", flush=True)
    if asked.details:
        print_winners(folder)

    print(f"{'':15}{'kernels, ms':^30}{'wall time, s':^40}{'own stopwatch, ms':^20}")
    print(f"{'program':15}" + "".join(f"{name:>10}" for name in COLUMNS), " output")
    gains = defaultdict(list)
    for runs, recording_seconds in zip(every, recording, strict=True):
        it = compare(runs, plain, asked) | {"record s": recording_seconds}
        it["gain"] = it["plain ms"] / it["tuned ms"]
        gains[runs.program.suite].append(it["gain"])
        cells = "".join(f"{it.get(key, math.nan):10.3f}" for key in COLUMNS.values())
        same = "same" if len(runs.outputs) == 1 else "DIFFERENT"
        print(f"{runs.program.name:15}{cells.replace('nan', '  -')}  {same}", flush=True)
    for suite, values in gains.items():
        print(f"{suite}: kernels {geometric_mean(values):.2f} times as fast (geometric mean)")
    if any(len(each.outputs) > 1 for each in every):
        sys.exit("Some outputs differ from those of a plain run.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["polybench", "ffmpeg", "opencv", "pyfai"])
    parser.add_argument("--polybench", type=Path, help="PolyBench/GPU's folder of OpenCL programs")
    parser.add_argument(
        "--dataset", default="small", choices=["mini", "small", "standard", "large"]
    )
    add_device_options(parser)
    parser.add_argument("--work-groups-only", action="store_true", help="rewrite nothing")
    parser.add_argument("--seconds", type=float, help="as `tune.seconds`")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--wall-runs", type=int, help="if not as many as --runs")
    parser.add_argument("--details", action="store_true", help="show each kernel and its winner")
    parser.add_argument("--folder", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (asked.folder or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        # So that the first tuned run finds no binaries from an earlier benchmark.
        os.environ.update(program_environment(), XDG_CACHE_HOME=str(folder / "cache"))
        measure(folder, asked)


if __name__ == "__main__":
    main()
