"""How long a run takes that has nothing to do, and a dry run for 50 devices and 20 sources.

    python benchmarks/planning.py

Each figure is the median of whole `tunesmith` commands, from start to exit.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import yaml
from costs import ROOT, TUNESMITH, cost_of
from tabulate import tabulate

DEVICES, SOURCES = 50, 20


def timed(repeats: int, expected: str, folder: Path, *arguments: str) -> list[float]:
    """Wall and CPU seconds."""
    costs = [cost_of(*TUNESMITH, *arguments, folder=folder) for _ in range(repeats)]
    for printed in (cost.output + cost.complaints for cost in costs):
        if expected not in " ".join(printed.split()):
            sys.exit(f"expected `{expected}` in:\n{printed[-2000:]}")
    return [*map(statistics.median, zip(*(cost[:2] for cost in costs), strict=True))]


def write_fleet(folder: Path) -> None:
    """Every source is a copy of the bundled kernels."""
    for index in range(SOURCES):
        shutil.copytree(ROOT / "kernels", folder / f"kernels{index}")
    config = {
        "sources": {f"source{index}": {"path": f"kernels{index}"} for index in range(SOURCES)},
        "devices": {
            f"gpu{index}": {
                "match": f"Model {index}",
                "resources": {"slurm_partition": f"partition{index}", "gpu": 1},
            }
            for index in range(DEVICES)
        },
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as example, tempfile.TemporaryDirectory() as fleet:
        again = (Path(example), "--cores", "all", "--config", "tune={evaluations: 2}")
        cost_of(*TUNESMITH, "init", folder=again[0])
        cost_of(*TUNESMITH, *again[1:], folder=again[0])
        write_fleet(Path(fleet))
        plan = (f"tune_kernels {DEVICES * SOURCES}", Path(fleet), "--dry-run")
        rows = [
            ["nothing to do", *timed(repeats, "Nothing to be done", *again)],
            ["dry run, this machine", *timed(repeats, *plan, "--cores", "all")],
            ["dry run, Slurm", *timed(repeats, *plan, "--profile", "profiles/slurm")],
        ]
    print(tabulate(rows, ["", "wall s", "CPU s"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
