"""Our default command, beside Kernel Tuner's script with 200 evaluations of its best strategy.

    python benchmarks/whole_command.py H100 --clblast clblast-1.6.3

Both run from their start to their exit, with empty caches, on the same GEMM and the same space.
Ours also extracts the kernel, checks every output and other sizes, and writes headers and a report.
Afterwards Kernel Tuner times all the winners again, in turns, so one clock judges both sides.

`near_best_seconds` is the time from a command's start until it had measured a configuration within
2% of the best winner of all runs, or infinite if it never did. For that, a run's own times are
scaled so that its winner has the time that the peer gave it.
"""

import argparse
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from cold_runs import kernels_of, parser_for, query, run_ours, run_peer, say

_ROUNDS = 5
_PEER = "peer"
_NEAR_BEST = 1.02
_Side = Callable[..., float]  # like `run_ours`


@dataclass
class Run:
    side: str
    seed: int
    seconds: float
    trials: int
    winner: dict[str, int]
    winner_ms: float  # by its own clock, until all are timed again
    progress: list[tuple[float, float]]  # each trial's second, and its time over the winner's

    def seconds_to_reach(self, time_ms: float) -> float:
        reached = (at for at, ratio in self.progress if ratio * self.winner_ms <= time_ms)
        return min(reached, default=math.inf)

    def say(self, kernel: str, **more: float) -> "Run":
        figures = {"seconds": self.seconds, "trials": self.trials, "winner_ms": self.winner_ms}
        say(f"{kernel}, {self.side}, seed {self.seed}", figures | more)
        return self


def our_progress(folder: Path, start: float, winner: str) -> list[tuple[float, float]]:
    """The search's clock starts with its journal. A time from a final replaces a rougher one."""
    times = dict(query(folder, "SELECT parameters, time_ms FROM trials WHERE time_ms"))
    measured = ((at, times[key]) for at, key in _moments(folder) if key in times)
    return [(at - start, time_ms / times[winner]) for at, time_ms in measured]


def _moments(folder: Path) -> Iterator[tuple[float, str]]:
    journal = min(folder.glob("results/journal/*/*/*.jsonl"))
    moment = int(journal.name.partition("-")[2].partition(".")[0]) / 1e9
    for record in map(json.loads, journal.read_text().splitlines()):
        if record.get("record") == "Trial":
            yield (moment := moment + record["seconds"]), record["parameters"]


def compare(root: Path, kernel: str, asked: argparse.Namespace, sides: dict[str, _Side]) -> None:
    runs, folders = [], {}
    for side, run_side in sides.items():
        for seed in asked.seeds:
            folders[seed] = folder = root / f"{kernel}-{side}-{seed}"
            start, seconds = time.time(), run_side(folder, kernel, asked, seed=seed)
            [(trials,)] = query(folder, "SELECT count(*) FROM trials")
            [(winner, time_ms)] = query(folder, "SELECT parameters, time_ms FROM best")
            found = json.loads(winner), time_ms, our_progress(folder, start, winner)
            runs.append(Run(side, seed, seconds, trials, *found).say(kernel))
    if asked.alone:
        return

    def search_by_peer(seed: int) -> Run:
        search = {"strategy": asked.strategy, "evaluations": asked.evaluations, "seed": seed}
        start, (seconds, trials) = time.time(), run_peer(folders[seed], asked.match, **search)
        timed = [each for each in trials if each["time_ms"]]
        best = min(timed, key=lambda each: each["time_ms"])
        progress = [(each["moment"] - start, each["time_ms"] / best["time_ms"]) for each in timed]
        found = best["parameters"], best["time_ms"], progress
        return Run(_PEER, seed, seconds, len(trials), *found).say(kernel)

    with ThreadPoolExecutor(len(asked.seeds) if asked.peers_at_once else 1) as threads:
        runs += threads.map(search_by_peer, asked.seeds)
    winners = [run.winner for run in runs]
    _, trials = run_peer(folder, asked.match, configurations=winners * _ROUNDS, seed=0)
    print("With the winners timed again by the peer:")
    for run in runs:
        run.winner_ms = median(
            each["time_ms"] for each in trials if each["parameters"] == run.winner
        )
    near_ms = _NEAR_BEST * min(run.winner_ms for run in runs)
    for run in runs:
        run.say(kernel, near_best_seconds=run.seconds_to_reach(near_ms))
    peer_seconds, peer_ms, peer_near = _medians(runs, _PEER, near_ms)
    for side in sides:
        seconds, winner_ms, near = _medians(runs, side, near_ms)
        times = {"seconds": seconds, "peer_seconds": peer_seconds}
        times |= {"near_best_seconds": near, "peer_near_best_seconds": peer_near}
        ratios = {"times_as_fast": peer_seconds / seconds, "winner_over_peers": winner_ms / peer_ms}
        say(f"{kernel}, {side}, medians", times | ratios)


def _medians(runs: list[Run], side: str, near_ms: float) -> Iterator[float]:
    own = (run for run in runs if run.side == side)
    figures = ((run.seconds, run.winner_ms, run.seconds_to_reach(near_ms)) for run in own)
    return map(median, zip(*figures, strict=True))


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
