"""Record, tune and run unmodified programs, and compare them with plain runs.

    python benchmarks/programs.py [SUITE | PROGRAM ...] [--polybench DIR]

The suites are polybench, applications (arrays, video, clesperanto, convnet, water), unseen
(volumes, scattering), short (openmm, clblast), ffmpeg, opencv and pyfai.

The programs take their loader's first device. `--driver libnvidia-opencl.so.1` makes that a GPU,
and `--device` names the same one for tuning. Kernel time is the sum of all launches' events, as
the recorder sees them when it stores nothing. Wall time is taken in other runs, without it, and so
are processor time and work, which is what a program times itself. Drivers' caches are warm.
"""

import argparse
import math
import os
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from costs import ROOT, TUNESMITH, cost_of
from programs_catalog import (
    Program,
    add_program_options,
    chosen_programs,
    environment_of_programs,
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
MEASURES = ("kernel ms", "work ms", "wall s", "processor s")
SIDES = ("plain", "tuned")  # the latter by the library's variables, without Python
TINY_PROGRAM = Program("", "tiny", (sys.executable, str(ROOT / "examples/program/multiply.py")))


class Runs:
    """Runs one program, and remembers each distinct output."""

    def __init__(self, program: Program, folder: Path) -> None:
        self.program, self.folder = program, folder
        self.outputs: dict[str, set[str]] = {side: set() for side in SIDES}
        self.printed = ""

    def once(self, environment: Environment, before: Sequence[object] = ()) -> dict[str, float]:
        variables = environment.items() - os.environ.items()
        cost = cost_of(*before, *self.program.command, folder=self.folder, **dict(variables))
        self.printed = cost.output + cost.complaints
        if not (output := re.search(r"(?m)^(output|SHA256).*", self.printed)):
            sys.exit(f"{self.program.name} printed no digest:\n{self.printed}")
        has_library = before or "OPENCL_LAYERS" in environment
        self.outputs["tuned" if has_library else "plain"].add(output[0])
        work = re.search(r"(?m)(?:^work|GPU Time in seconds:)\s*([\d.]+)", self.printed)
        return {
            "work ms": float(work[1]) * 1000 if work else math.nan,
            "wall s": cost.seconds,
            "processor s": cost.processor_seconds,
        }

    def verdict(self) -> str:
        if len(self.outputs["plain"]) > 1:
            return "varies by itself"
        return "same" if self.outputs["tuned"] == self.outputs["plain"] else "DIFFERENT"

    def kernel_ms(self, environment: Environment) -> dict[str, float]:
        timing = self.folder / "timing"
        shutil.rmtree(timing, ignore_errors=True)
        prepare(timing)
        self.once(with_interposer(environment, recorder_library()) | recorder_variables(timing, 0))
        recording = read_recording(timing)
        if not recording.device_ms:
            sys.exit(f"{self.program.name} launched no kernel:\n{self.printed}")
        by_kernel: dict[str, float] = defaultdict(float)
        for each in recording.unrecorded:
            by_kernel[each.name] += each.device_ms
        return by_kernel


def compare(runs: Runs, plain: Environment, asked: argparse.Namespace) -> dict[str, float]:
    """The first tuned run, and then the medians of interleaved runs."""
    runs.once(plain)  # fills the caches of the driver and the program
    first = runs.once(plain | {"TUNESMITH_STATISTICS": "1"}, [*TUNESMITH, "run", "--"])
    statistics = runs.printed[runs.printed.find("tunesmith:") :].rstrip()
    sides = {"plain": plain, "tuned": with_interposer(plain, runs.folder / "results" / LIBRARY)}
    samples = defaultdict(list)
    by_kernel: dict[str, float] = {}
    for label in SIDES * (asked.runs if asked.kernel_runs is None else asked.kernel_runs):
        by_kernel = runs.kernel_ms(sides[label])
        samples[f"{label} kernel ms"].append(sum(by_kernel.values()))
        for name, ms in by_kernel.items():
            samples[f"{label} of {name}"].append(ms)
    for label in SIDES * (asked.runs if asked.wall_runs is None else asked.wall_runs):
        for measure, value in runs.once(sides[label]).items():
            samples[f"{label} {measure}"].append(value)
    it = defaultdict(lambda: math.nan, {name: median(each) for name, each in samples.items()})
    it |= {f"first {measure}": value for measure, value in first.items()}
    if asked.details:
        print(statistics)
        for name in by_kernel:
            before, after = (it[f"{label} of {name}"] for label in SIDES)
            print(f"  {name}: {before:.3f} -> {after:.3f} ms")
    return it


def print_savings(folder: Path) -> None:
    query = "select saving, plain_ms, time_ms, settings from savings"
    with read_database(folder / "results/defaults.db", RESULTS) as database:
        for saving, plain_ms, time_ms, settings in database.execute(query):
            print(f"{saving}: {plain_ms:.2f} -> {time_ms:.2f} ms, {settings or 'off'}")


def print_winners(folder: Path) -> None:
    query = "select kernel, size, baseline_ms, time_ms, parameters from best order by kernel"
    for path in folder.glob("results/tuning/*/programs.db"):
        with read_database(path, RESULTS) as database:
            for kernel, size, baseline_ms, time_ms, parameters in database.execute(query):
                grid = "x".join(re.findall(r'"global_.": ?(\d+)', size))
                chosen = " ".join(map("=".join, re.findall(r'"(\w+)": ?([1-9]\d*)', parameters)))
                print(f"{kernel} {grid}: {baseline_ms:.4f} -> {time_ms:.4f} ms {chosen}")


def record_and_tune(
    programs: list[Program], folder: Path, plain: Environment, asked: argparse.Namespace
) -> None:
    recorder_library()  # compiled once for each machine
    for each in [TINY_PROGRAM] if asked.savings_only else programs:
        record = [*TUNESMITH, "record", "--name", each.name, "--", *each.command]
        print(f"Recording {each.name} took {cost_of(*record, folder=folder, **plain)}.", flush=True)
    budget = {name: getattr(asked, name) for name in ("seconds", "evaluations")}
    settings = {name: value for name, value in budget.items() if value}
    seconds = tune(folder, asked.device, settings | {"rewrites": not asked.work_groups_only})
    print(f"Tuning took {seconds:.0f} s.", flush=True)


def measure(folder: Path, asked: argparse.Namespace) -> None:
    programs = chosen_programs(asked, folder)
    plain = environment_of_programs(asked.driver, asked.small)
    if not asked.already_tuned:
        record_and_tune(programs, folder, plain, asked)
    print_savings(folder)
    if asked.details:
        print_winners(folder)

    print(" " * 15 + "".join(f"{each:>27}" for each in MEASURES) + f"{'first `run`':>18}")
    headings = [*SIDES, "gain"] * len(MEASURES) + ["work ms", "wall s"]
    print(f"{'program':15}" + "".join(f"{name:>9}" for name in headings), " output")
    gains: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    every = [Runs(program, folder) for program in programs]
    for runs in every:
        it = compare(runs, plain, asked)
        figures: list[float] = []
        for each in MEASURES:
            before, after = (it[f"{side} {each}"] for side in SIDES)
            figures += before, after, before / after
            gains[runs.program.suite][each].append(before / after)
        figures += it["first work ms"], it["first wall s"]
        spelt = (f"{each:9.0f}" if each >= 1000 else f"{each:9.4g}" for each in figures)
        cells = "".join(spelt).replace("nan", "  -")
        print(f"{runs.program.name:15}{cells}  {runs.verdict()}", flush=True)
    for suite, by_measure in gains.items():
        known = {name: each for name, each in by_measure.items() if not math.isnan(sum(each))}
        means = (f"{name.split()[0]} {geometric_mean(each):.2f}" for name, each in known.items())
        print(f"{suite}, geometric means of the gains: {', '.join(means)}")
    if any(each.verdict() == "DIFFERENT" for each in every):
        sys.exit("Some outputs differ from those of a plain run.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_options(parser, ["polybench", "ffmpeg", "opencv", "pyfai"])
    parser.add_argument("--work-groups-only", action="store_true", help="rewrite nothing")
    parser.add_argument("--seconds", type=float, help="as `tune.seconds`")
    parser.add_argument("--evaluations", type=int, help="as `tune.evaluations`")
    parser.add_argument("--savings-only", action="store_true", help="tune none of their kernels")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--kernel-runs", type=int, help="if not as many as --runs")
    parser.add_argument("--wall-runs", type=int, help="if not as many as --runs")
    parser.add_argument("--details", action="store_true", help="show each kernel and its winner")
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = (asked.folder or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        # So that the first tuned run finds no binaries from an earlier benchmark.
        os.environ.update(program_environment(), XDG_CACHE_HOME=str(folder / "cache"))
        measure(folder, asked)


if __name__ == "__main__":
    main()
