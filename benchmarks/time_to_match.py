"""Wall time to match what Kernel Tuner's best strategy has after 200 evaluations.

For each bundled kernel with one launch (the peer cannot tune several as one):

1. The peer searches. Its time is its whole command's.
2. Our engine times the peer's winner, so that both sides are judged by one clock.
3. One cold command of ours searches all the kernels. A kernel is matched by the first trial within
   2% of that time. Our time is the whole command's, less the searching after each match.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import yaml
from cold_runs import query, tune_cold
from costs import ROOT
from peer import run_peer

_EQUAL = 1.02
_SIZES = {
    "gpu": {
        "gemm": dict.fromkeys("mnk", 2048),
        "transpose": dict.fromkeys("wh", 4096),
        "convolution": dict.fromkeys("wh", 4096),
        "gemv": dict.fromkeys("mn", 4096),
        "axpy": {"n": 1 << 24},
    },
    "cpu": {  # the specs' own large sizes
        "gemm": dict.fromkeys("mnk", 512),
        "transpose": dict.fromkeys("wh", 2048),
        "convolution": {"w": 1920, "h": 1080},
        "gemv": dict.fromkeys("mn", 2048),
        "axpy": {"n": 1 << 22},
    },
}


def _times_by_our_clock(
    folder: Path, match: str, sizes: dict[str, dict[str, int]], winners: dict[str, Any]
) -> dict[str, float]:
    (folder / "kernels").mkdir(parents=True)
    for name, winner in winners.items():
        spec = yaml.safe_load((ROOT / "kernels" / f"{name}.tune.yaml").read_text())
        pinned = spec | {"parameters": winner, "baseline": winner}
        (folder / "kernels" / f"{name}.tune.yaml").write_text(yaml.safe_dump(pinned))
    tune_cold(folder, match, sizes, {"evaluations": 1, "seconds": 5})
    return dict(map(tuple, query(folder, "SELECT kernel, time_ms FROM best")))


def _search_of(folder: Path, kernel: str, goal_ms: float) -> dict[str, Any]:
    files = sorted(folder.glob(f"results/journal/*/{kernel}/*.jsonl"))
    records = (json.loads(line) for path in files for line in path.read_text().splitlines())
    trials = [record for record in records if record.get("record") == "Trial"]
    good = (i for i, t in enumerate(trials, 1) if t["time_ms"] and t["time_ms"] <= goal_ms * _EQUAL)
    count = next(good, None)
    [(best_ms,)] = query(folder, "SELECT time_ms FROM best WHERE kernel = ?", kernel)
    return {
        "matched_at": count,
        "seconds_to_match": sum(trial["seconds"] for trial in trials[:count]),
        "seconds_after": sum(trial["seconds"] for trial in trials[count:]) if count else 0,
        "best_ms": best_ms,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("--sizes", choices=_SIZES, default="gpu")
    parser.add_argument("--strategy", default="adaptive_tabu_greywolf")
    parser.add_argument("--evaluations", type=int, default=200, help="the peer's, and our most")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    asked = parser.parse_args()
    sizes = _SIZES[asked.sizes]
    with tempfile.TemporaryDirectory() as temporary:
        root = (asked.keep or Path(temporary)).resolve()
        budget = {"evaluations": asked.evaluations, "seconds": 3600, "seed": asked.seed}
        command_seconds = tune_cold(root / "ours", asked.match, sizes, budget)
        peer_seconds, winners = {}, {}
        for name, problem in query(root / "ours", "SELECT kernel, problem FROM kernels"):
            task = {"strategy": asked.strategy, "evaluations": asked.evaluations}
            peer = run_peer(root, asked.match, problem, **task)
            timed = (trial for trial in peer["trials"] if trial["time_ms"])
            winners[name] = min(timed, key=lambda trial: trial["time_ms"])["parameters"]
            peer_seconds[name] = peer["seconds"]
            print(name, f"{peer['seconds']:.1f} s", len(peer["trials"]), winners[name], flush=True)
        goals = _times_by_our_clock(root / "judge", asked.match, sizes, winners)
        kernels = {
            name: {"peer_seconds": peer_seconds[name], "peer_ms": goal}
            | _search_of(root / "ours", name, goal)
            for name, goal in goals.items()
        }
    seconds = command_seconds - sum(each["seconds_after"] for each in kernels.values())
    for name, figures in kernels.items():
        print(name, figures)
    totals = {
        "seconds": round(seconds, 1),
        "peer_seconds": round(sum(peer_seconds.values()), 1),
        "ratio": round(sum(peer_seconds.values()) / seconds, 2),
        "unmatched": [name for name, each in kernels.items() if not each["matched_at"]],
        "whole_budget_seconds": round(command_seconds, 1),
    }
    print(json.dumps(totals))


if __name__ == "__main__":
    main()
