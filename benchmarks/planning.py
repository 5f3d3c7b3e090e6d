"""How long a run takes that has nothing to do, and a dry run for 50 devices and 20 sources.

    python benchmarks/planning.py

Each figure is the median of whole `tunesmith` commands, from start to exit.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from costs import ROOT
from tabulate import tabulate

TUNESMITH = Path(sys.executable).with_name("tunesmith")
DEVICES, SOURCES = 50, 20


def run(folder: Path, *arguments: str) -> str:
    done = subprocess.run([TUNESMITH, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout + done.stderr


def timed(repeats: int, expected: str, folder: Path, *arguments: str) -> list[float]:
    """Wall and CPU seconds."""
    samples = []
    for _ in range(repeats):
        start, used = time.perf_counter(), cpu_seconds()
        output = run(folder, *arguments)
        samples.append((time.perf_counter() - start, cpu_seconds() - used))
        if expected not in " ".join(output.split()):
            sys.exit(f"expected `{expected}` in:\n{output[-2000:]}")
    return [*map(statistics.median, zip(*samples, strict=True))]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
        run(Path(example), "init")
        run(Path(example), "--cores", "all", "--config", "tune={evaluations: 2}")
        write_fleet(Path(fleet))
        again = (Path(example), "--cores", "all", "--config", "tune={evaluations: 2}")
        plan = (f"tune_kernels {DEVICES * SOURCES}", Path(fleet), "--dry-run")
        rows = [
            ["nothing to do", *timed(repeats, "Nothing to be done", *again)],
            ["dry run, this machine", *timed(repeats, *plan, "--cores", "all")],
            ["dry run, Slurm", *timed(repeats, *plan, "--profile", "profiles/slurm")],
        ]
    print(tabulate(rows, ["", "wall s", "CPU s"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
