"""Our default command, beside Kernel Tuner's script with 200 evaluations of its best strategy.

    python benchmarks/whole_command.py H100 --clblast clblast-1.6.3

Both run from their start to their exit, with empty caches, on the same GEMM and the same space.
Ours also extracts the kernel, checks every output and other sizes, and writes headers and a report.
Afterwards Kernel Tuner times all the winners again, in turns, so one clock judges both sides.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from cold_runs import kernels_of, parser_for, query, run_ours, run_peer

_ROUNDS = 5
_Side = Callable[..., float]  # like `run_ours`


def compare(
    root: Path, kernel: str, asked: argparse.Namespace, run_our_side: _Side
) -> list[dict[str, Any]]:
    runs, winners = [], []
    for seed in asked.seeds:
        folder = root / f"{kernel}-{seed}"
        run: dict[str, Any] = {
            "seed": seed,
            "seconds": run_our_side(folder, kernel, asked, seed=seed),
        }
        [(run["trials"],)] = query(folder, "SELECT count(*) FROM trials")
        [(winner, run["winner_ms"])] = query(folder, "SELECT parameters, time_ms FROM best")
        print(f"{kernel}, seed {seed}: {run['seconds']:.2f} s", file=sys.stderr)
        if not asked.alone:
            search = {"strategy": asked.strategy, "evaluations": asked.evaluations, "seed": seed}
            run["peer_seconds"], trials = run_peer(folder, asked.match, **search)
            run["peer_trials"] = len(trials)
            best = min((each for each in trials if each["time_ms"]), key=lambda t: t["time_ms"])
            winners += [json.loads(winner), best["parameters"]]
        runs.append(run)
    if winners:
        _, trials = run_peer(folder, asked.match, configurations=winners * _ROUNDS, seed=0)
        times = [
            [each["time_ms"] for each in trials[i :: len(winners)]] for i in range(len(winners))
        ]
        for run, ours, theirs in zip(runs, times[::2], times[1::2], strict=True):
            run |= {"winner_ms": median(ours), "peer_winner_ms": median(theirs)}
    return runs


def main(ours: _Side = run_ours, description: str | None = __doc__) -> None:
    parser = parser_for(description)
    parser.add_argument("--strategy", default="adaptive_tabu_greywolf", help="the peer's")
    parser.add_argument("--evaluations", type=int, default=200, help="the peer's")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for kernel in kernels_of(asked):
            runs = compare((asked.keep or Path(temporary)).resolve(), kernel, asked, ours)
            medians = {key: median(run[key] for run in runs) for key in runs[0] if key != "seed"}
            if not asked.alone:
                medians["times_as_fast"] = medians["peer_seconds"] / medians["seconds"]
                medians["winner_over_peers"] = medians["winner_ms"] / medians["peer_winner_ms"]
            for title, figures in (*((kernel, run) for run in runs), (f"{kernel} median", medians)):
                rounded = {name: round(value, 4) for name, value in figures.items()}
                print(title, json.dumps(rounded), flush=True)


if __name__ == "__main__":
    main()
