"""Set the gain that tuning predicts for each kernel beside the one that `tunesmith compare` finds.

    python benchmarks/predicted_gains.py [SUITE | PROGRAM ...] [--polybench DIR]

The programs are those of programs.py, whose `--folder` it can take up with `--already-tuned`.
It counts the kernels that were tuned and whose plain launch takes over 50 µs. `error` is the
predicted gain over the one found, less 1. `caches` is the state in which tuning timed the kernel.
"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from costs import TUNESMITH, cost_of
from programs_catalog import (
    Program,
    add_program_options,
    chosen_programs,
    environment_of_programs,
    tune,
)
from tabulate import tabulate

from tunesmith.comparing.findings import Comparison
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

LEAST_MS, TARGET = 0.05, 0.15
HEADERS = ("program", "kernel", "ms a launch", "caches", "predicted", "found", "error")
_Row = tuple[str, str, float, str, float, float, float]


def compared(program: Program, folder: Path, runs: int) -> Iterator[_Row]:
    words = "compare", "--json", "--runs", runs, "--name", program.name, "--", *program.command
    found = Comparison.model_validate_json(cost_of(*TUNESMITH, *words, folder=folder).output)
    with read_database(folder / "results/defaults.db", RESULTS) as database:
        query = "SELECT kernel, group_concat(DISTINCT caches) FROM best GROUP BY kernel"
        caches = dict(database.execute(query).fetchall())
    for each in found.kernels:
        each_ms, predicted = each.plain_ms / each.launches, each.predicted_gain
        if predicted and each.gain and each_ms > LEAST_MS:
            gains = predicted, each.gain, predicted / each.gain - 1
            yield program.name, each.kernel, each_ms, caches[each.kernel], *gains


def measure(folder: Path, asked: argparse.Namespace) -> list[_Row]:
    programs = chosen_programs(asked, folder)
    os.environ.update(environment_of_programs(asked.driver, asked.small))
    if not asked.already_tuned:
        for each in programs:
            cost_of(*TUNESMITH, "record", "--name", each.name, "--", *each.command, folder=folder)
        tune(folder, asked.device, {"seconds": asked.seconds})
    return [row for each in programs for row in compared(each, folder, asked.runs)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_program_options(parser, ["polybench"])
    parser.add_argument("--seconds", type=float, default=4, help="as `tune.seconds`")
    parser.add_argument("--runs", type=int, default=3, help="as for `tunesmith compare`")
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        (folder := (asked.folder or Path(temporary)).absolute()).mkdir(exist_ok=True)
        rows = measure(folder, asked)
    if not (errors := [abs(row[-1]) for row in rows]):
        sys.exit("No kernel of over 50 µs was tuned.")
    print(tabulate(rows, HEADERS, floatfmt=".3f"))
    counts = {"kernels": len(errors), "within_15_percent": sum(e <= TARGET for e in errors)}
    print(json.dumps(counts | {"median_error": round(median(errors), 3)}))


if __name__ == "__main__":
    main()
