"""Replay the default search on spaces that were measured in full.

    python benchmarks/replay_search.py FOLDER --seeds 10

FOLDER holds `<kernel>/<device>.csv.gz`: a column per parameter, then `time_ms` and `status`.

cold_evals     evaluations until a time is within 5% of the optimum; 401 if 400 do not suffice
batch16_evals  the same when 16 are proposed before any of their results is known
warm_evals     as cold_evals, with 200 evaluations from each other device as hints
share_at_100   the optimum over the best time of the first 100 evaluations
stop_evals     where a search in batches of 16 stops by itself, if each evaluation lasts 25 ms
share_at_stop  its share of the optimum then

Counts are medians over seeds, then geometric means over spaces. Shares are plain means. The last
line printed is JSON.
"""

import argparse
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import fmean, geometric_mean, median

import pandas as pd

from tunesmith.search import Hints, Strategy, create_search
from tunesmith.search.ending import Ending
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.listed_space import ListedSpace
from tunesmith.specs.space import Configuration

BUDGET = 400
MARGIN = 1.05
HINT_EVALUATIONS = 200
SHARE_EVALUATIONS = 100
BATCH = 16
EVALUATION_SECONDS = 0.025

Result = tuple[Configuration, float | None]
Figures = dict[str, float]


@dataclass(frozen=True)
class Recording:
    space: ListedSpace
    times: dict[Configuration, float | None]
    optimum: float

    def replay(
        self, seed: int, hints: Hints = (), batch: int = 1, strategy: Strategy = "auto"
    ) -> Iterator[Result]:
        """The search learns nothing of a batch until it has proposed all of it."""
        search = create_search(strategy, self.space, seed, hints)
        while proposals := search.propose(batch):
            for configuration in proposals:
                search.observe(configuration, self.times[configuration])
                yield configuration, self.times[configuration]

    def arrival(self, results: Iterable[Result]) -> int:
        for count, (_, time_ms) in enumerate(islice(results, BUDGET), 1):
            if time_ms is not None and time_ms <= MARGIN * self.optimum:
                return count
        return BUDGET + 1

    def until_stopped(self, seed: int) -> Figures:
        """As the engine searches under the default budget."""
        usual, search = TuneSettings(), create_search("auto", self.space, seed)
        ending = Ending(self.space, usual.evaluations, usual.seconds)
        tried: dict[Configuration, float] = {}
        while ending.patience_spent < 1 and (count := min(BATCH, usual.evaluations - len(tried))):
            near = ending.due()[:count]
            if not (batch := dict.fromkeys([*near, *search.propose(count - len(near))])):
                break
            for configuration in batch:
                time_ms = self.times[configuration]
                search.observe(configuration, time_ms)
                ending.observe(configuration, time_ms)
                ending.count(time_ms, EVALUATION_SECONDS)
                tried[configuration] = time_ms or math.inf
        return {"stop_evals": len(tried), "share_at_stop": self.optimum / min(tried.values())}


def read_kernel(folder: Path) -> dict[str, Recording]:
    """Parameters come in one order on every device, and words such as `float4` get numbers."""
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    if not files:
        return {}
    table = pd.concat({file.name.partition(".csv")[0]: pd.read_csv(file) for file in files})
    names = [name for name in table.columns if name not in ("time_ms", "status", "compile_ms")]
    for name in names:
        if not pd.api.types.is_integer_dtype(table[name]):
            table[name] = pd.factorize(table[name], sort=True)[0]
    table["time_ms"] = pd.to_numeric(table["time_ms"].where(table["status"] == "ok"))
    recordings = {}
    for device, rows in table.groupby(level=0):
        results = zip(rows[names].to_numpy().tolist(), rows["time_ms"], strict=True)
        times = {tuple(row): time_ms if time_ms > 0 else None for row, time_ms in results}
        if measured := [time_ms for time_ms in times.values() if time_ms is not None]:
            recordings[str(device)] = Recording(ListedSpace(names, times), times, min(measured))
    return recordings


def replay_kernel(
    recordings: dict[str, Recording], seed: int, hints_by: Strategy
) -> dict[str, Figures]:
    figures, hints = {}, {}
    for device, recording in recordings.items():
        run = recording.replay(seed)
        start = list(islice(run, HINT_EVALUATIONS))
        best = min(time_ms or math.inf for _, time_ms in start[:SHARE_EVALUATIONS])
        figures[device] = {
            "cold_evals": recording.arrival(chain(start, run)),
            "batch16_evals": recording.arrival(recording.replay(seed, batch=BATCH)),
            "share_at_100": recording.optimum / best,
            **recording.until_stopped(seed),
        }
        source = start if hints_by == "auto" else recording.replay(seed, strategy=hints_by)
        hints[device] = dict(islice(source, HINT_EVALUATIONS))
    for device, recording in recordings.items():
        others = [hint for other, hint in hints.items() if other != device]
        figures[device]["warm_evals"] = recording.arrival(recording.replay(seed, others))
    return figures


def summarise(runs: Sequence[Figures], over_spaces: bool = False) -> Figures:
    middle = geometric_mean if over_spaces else median
    return {
        name: (middle if name.endswith("_evals") else fmean)([run[name] for run in runs])
        for name in runs[0]
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--hints-by", choices=["auto", "random"], default="auto")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if not seeds:
        parser.error("--seeds must be at least 1")
    spaces = {}
    for folder in sorted(arguments.folder.glob("*/")):
        recordings = read_kernel(folder)
        runs = [replay_kernel(recordings, seed, arguments.hints_by) for seed in seeds]
        for device in recordings:
            spaces[f"{folder.name}/{device}"] = figures = summarise([run[device] for run in runs])
            shown = "  ".join(f"{name} {value:<6.4g}" for name, value in figures.items())
            print(f"{folder.name + '/' + device:36}{shown}", flush=True)
    if not spaces:
        parser.error(f"{arguments.folder} holds no <kernel>/<device>.csv.gz with a measured time")
    overall = summarise(list(spaces.values()), over_spaces=True)
    rounded = {name: round(value, 4) for name, value in overall.items()}
    print(json.dumps(rounded | {"spaces": len(spaces), "seeds": len(seeds)}))


if __name__ == "__main__":
    main()
