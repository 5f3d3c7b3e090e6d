"""A script that calls `tunesmith.tune`, beside Kernel Tuner's script with 200 evaluations.

    python benchmarks/python_script.py H100 --clblast clblast-1.6.3

Both run from their start to their exit, with empty caches, on the same GEMM and the same space.
Ours has its default budget, and checks every output. Afterwards Kernel Tuner times all the winners
again, in turns, so one clock judges both sides.
"""

import argparse
import sys
from pathlib import Path

import whole_command
from cold_runs import HERE, files_of, run_cold


def run_script(folder: Path, kernel: str, asked: argparse.Namespace, **tune: object) -> float:
    folder.mkdir(parents=True)
    files = sorted((each.resolve() for each in files_of(kernel, asked)), key=lambda p: p.name)
    words = [asked.match, asked.size, tune["seed"], *files]
    cost = run_cold([sys.executable, HERE / "python_user.py", *words], folder)
    if asked.timeline:
        print(cost.output, flush=True)
    return cost.seconds


if __name__ == "__main__":
    whole_command.main(run_script, __doc__)
