"""Measure what `tunesmith run` adds to a program that has next to nothing to gain.

python benchmarks/run_start.py [--runs 15] [--driver LIBRARY] [--device MATCH]
"""

import argparse
import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from costs import Cost, cost_of
from programs_catalog import add_device_options, environment_of_programs
from programs_overhead import tuned_helper

RUN = (shutil.which("tunesmith", path=Path(sys.executable).parent) or "tunesmith", "run", "--")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    add_device_options(parser)
    asked = parser.parse_args()
    plain = environment_of_programs(asked.driver)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        program, under = tuned_helper("launch_once", folder, plain, asked.device)
        costs: dict[str, list[Cost]] = {}
        for run in range(asked.runs):
            sides: dict[str, tuple[list[object], dict[str, str]]] = {
                "`true`": (["true"], plain),
                "`true` under `tunesmith run`": ([*RUN, "true"], plain),
                "an idle Python": ([sys.executable, "-c", ""], plain),
                "the program": ([program], plain),
                "with the library": ([program], under),
                "with an empty cache": ([program], under | {"XDG_CACHE_HOME": f"{folder}/{run}"}),
                "with every form loaded": ([program], under | {"TUNESMITH_LOAD_ALL": "1"}),
                "under `tunesmith run`": ([*RUN, program], plain),
            }
            for name, (command, environment) in sides.items():
                costs.setdefault(name, []).append(cost_of(*command, folder=folder, **environment))
    for name, runs in costs.items():
        line = f"{name}: {median(each.seconds for each in runs) * 1000:.1f} ms"
        if runs[0].output:
            line += f", {median(float(each.output) for each in runs):.1f} ms from its first build"
        print(line)


if __name__ == "__main__":
    main()
