"""Our whole command on 1,000 random GEMM configurations, beside Kernel Tuner on the same ones.

    python benchmarks/throughput.py H100 --clblast clblast-1.6.3

Ours checks every output, and goes on to headers and a report. The peer runs each configuration
seven times and checks nothing. To save time it measures a random share of them: its start-up is
counted once, and the rest is scaled up. `--peer-share 1` has it measure them all.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from statistics import fmean, median, quantiles

from cold_runs import kernels_of, parser_for, query, run_ours, run_peer, say


def compare(folder: Path, kernel: str, seed: int, asked: argparse.Namespace) -> dict[str, float]:
    budget = {"strategy": "random", "evaluations": asked.configurations, "seconds": 3600}
    seconds = run_ours(folder, kernel, asked, seed=seed, **budget)
    trials = query(folder, "SELECT parameters, status, time_ms FROM trials ORDER BY parameters")
    ok = sum(trial["status"] == "ok" for trial in trials)
    figures = {"configurations": len(trials), "ok": ok, "seconds": seconds}
    if asked.alone:
        return figures
    sample = random.Random(seed).sample(trials, round(len(trials) * asked.peer_share))
    listed = [json.loads(trial["parameters"]) for trial in sample]
    peer_seconds, theirs = run_peer(folder, asked.match, configurations=listed, seed=seed)
    usual_seconds = fmean(trial["seconds"] for trial in theirs[1:])  # the first loads the compiler
    peer_seconds += usual_seconds * (len(trials) - len(sample))
    agreement = [
        one["time_ms"] / other["time_ms"]
        for one, other in zip(sample, theirs, strict=True)
        if one["time_ms"] and other["time_ms"]
    ]
    low, *_, high = quantiles(agreement, n=20)
    return figures | {
        "peer_seconds": peer_seconds,
        "times_as_fast": peer_seconds / seconds,
        "time_over_peers_p5": low,
        "time_over_peers_median": median(agreement),
        "time_over_peers_p95": high,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--configurations", type=int, default=1000)
    parser.add_argument("--peer-share", type=float, default=0.1)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        root = (asked.keep or Path(temporary)).resolve()
        for kernel in kernels_of(asked):
            runs = []
            for seed in asked.seeds:
                runs.append(compare(root / f"{kernel}-{seed}", kernel, seed, asked))
                say(f"{kernel}, seed {seed}", runs[-1])
            say(f"{kernel}, medians", {key: median(run[key] for run in runs) for key in runs[0]})


if __name__ == "__main__":
    main()
