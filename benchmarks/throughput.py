"""Configurations per second, beside Kernel Tuner, on the same random GEMM configurations.

Ours is the whole command, with every output checked. The peer measures a random share of the same
configurations; its start-up is counted once, and its time per configuration is scaled up.
"""

import argparse
import json
import random
import statistics
import tempfile
from pathlib import Path

from cold_runs import query, tune_cold
from peer import run_peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("--configurations", type=int, default=1000)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--peer-share", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (asked.keep or Path(temporary)).resolve()
        sizes = {"gemm": dict.fromkeys("mnk", asked.size)}
        tune = {"strategy": "random", "evaluations": asked.configurations, "seed": asked.seed}
        seconds = tune_cold(folder, asked.match, sizes, tune | {"seconds": 3600})
        trials = query(folder, "SELECT parameters, status, time_ms FROM trials ORDER BY parameters")
        sample = random.Random(asked.seed).sample(trials, round(len(trials) * asked.peer_share))
        [(problem,)] = query(folder, "SELECT problem FROM kernels")
        listed = [json.loads(trial["parameters"]) for trial in sample]
        peer = run_peer(folder, asked.match, problem, configurations=listed)
    measuring = sum(trial["seconds"] for trial in peer["trials"])
    peer_seconds = peer["seconds"] + measuring * (len(trials) / len(sample) - 1)
    agreement = [
        ours["time_ms"] / theirs["time_ms"]
        for ours, theirs in zip(sample, peer["trials"], strict=True)
        if ours["time_ms"] and theirs["time_ms"]
    ]
    low, *_, high = statistics.quantiles(agreement, n=20)
    figures = {
        "configurations": len(trials),
        "ok": sum(trial["status"] == "ok" for trial in trials),
        "seconds": seconds,
        "per_second": len(trials) / seconds,
        "peer_per_second": len(trials) / peer_seconds,
        "ratio": peer_seconds / seconds,
        "time_over_peers_p5": low,
        "time_over_peers_median": statistics.median(agreement),
        "time_over_peers_p95": high,
    }
    print(f"tunesmith     {figures['per_second']:7.2f} configurations/s")
    print(f"Kernel Tuner  {figures['peer_per_second']:7.2f} configurations/s")
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
