"""Our default command, beside Kernel Tuner's script with 200 evaluations of its best strategy.

    python benchmarks/whole_command.py H100 --clblast clblast-1.6.3

Both run from their start to their exit, with empty caches, on the same GEMM and the same space.
Ours also extracts the kernel, checks every output and other sizes, and writes headers and a report.
Afterwards Kernel Tuner times all the winners again, in turns, so one clock judges both sides.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from cold_runs import kernels_of, parser_for, query, run_ours, run_peer, say

_ROUNDS = 5
_PEER = "peer"
_Side = Callable[..., float]  # like `run_ours`


@dataclass
class Run:
    side: str
    seed: int
    seconds: float
    trials: int
    winner: dict[str, int]
    winner_ms: float  # by its own clock, until all are timed again

    def say(self, kernel: str) -> "Run":
        figures = {"seconds": self.seconds, "trials": self.trials, "winner_ms": self.winner_ms}
        say(f"{kernel}, {self.side}, seed {self.seed}", figures)
        return self


def compare(root: Path, kernel: str, asked: argparse.Namespace, sides: dict[str, _Side]) -> None:
    runs, folders = [], {}
    for side, run_side in sides.items():
        for seed in asked.seeds:
            folders[seed] = folder = root / f"{kernel}-{side}-{seed}"
            seconds = run_side(folder, kernel, asked, seed=seed)
            [(trials,)] = query(folder, "SELECT count(*) FROM trials")
            [(winner, time_ms)] = query(folder, "SELECT parameters, time_ms FROM best")
            runs.append(Run(side, seed, seconds, trials, json.loads(winner), time_ms).say(kernel))
    if asked.alone:
        return

    def search_by_peer(seed: int) -> Run:
        search = {"strategy": asked.strategy, "evaluations": asked.evaluations, "seed": seed}
        seconds, trials = run_peer(folders[seed], asked.match, **search)
        best = min((each for each in trials if each["time_ms"]), key=lambda each: each["time_ms"])
        return Run(_PEER, seed, seconds, len(trials), best["parameters"], best["time_ms"]).say(
            kernel
        )

    with ThreadPoolExecutor(len(asked.seeds) if asked.peers_at_once else 1) as threads:
        runs += threads.map(search_by_peer, asked.seeds)
    winners = [run.winner for run in runs]
    _, trials = run_peer(folder, asked.match, configurations=winners * _ROUNDS, seed=0)
    print("With the winners timed again by the peer:")
    for run in runs:
        run.winner_ms = median(
            each["time_ms"] for each in trials if each["parameters"] == run.winner
        )
        run.say(kernel)
    peer_seconds, peer_ms = _medians(runs, _PEER)
    for side in sides:
        seconds, winner_ms = _medians(runs, side)
        times = {"seconds": seconds, "peer_seconds": peer_seconds}
        ratios = {"times_as_fast": peer_seconds / seconds, "winner_over_peers": winner_ms / peer_ms}
        say(f"{kernel}, {side}, medians", times | ratios)


def _medians(runs: list[Run], side: str) -> tuple[float, float]:
    own = [run for run in runs if run.side == side]
    return median(run.seconds for run in own), median(run.winner_ms for run in own)


def main(script: _Side | None = None, description: str | None = __doc__) -> None:
    """`script` takes the place of our command."""
    parser = parser_for(description)
    parser.add_argument("--strategy", default="adaptive_tabu_greywolf", help="the peer's")
    parser.add_argument("--evaluations", type=int, default=200, help="the peer's")
    parser.add_argument(
        "--peers-at-once",
        action="store_true",
        help="run the peer's seeds side by side: quicker, but they share the device",
    )
    if script:
        parser.add_argument("--with-command", action="store_true", help="compare our command too")
    asked = parser.parse_args()
    sides: dict[str, _Side] = {"script": script} if script else {}
    if not script or asked.with_command:
        sides["command"] = run_ours
    with tempfile.TemporaryDirectory() as temporary:
        for kernel in kernels_of(asked):
            compare((asked.keep or Path(temporary)).resolve(), kernel, asked, sides)


if __name__ == "__main__":
    main()
