"""Time the import and merge of many devices' tuning databases, through the real workflow.

    python benchmarks/merge_scale.py [--devices 200] [--kernels 50] [--trials 200]

`--trials` is per device and kernel. The yardstick is the least that any merge in pandas does: read
every trial, rank them, and write them to one database.
"""

import argparse
import itertools
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from costs import TUNESMITH, cost_of

from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS

VENDORS = ("NVIDIA", "AMD", "Intel", "ARM", "Qualcomm")
VALUES = {
    **dict.fromkeys(("TILE_M", "TILE_N", "TILE_K", "GROUP_X", "GROUP_Y"), (8, 16, 32, 64)),
    **dict.fromkeys(("PAD", "PREFETCH", "STAGE_A", "STAGE_B"), (0, 1)),
}
SIZE = {"m": 1024, "n": 1024}
INSERT = """INSERT INTO trials (device, kernel, version, size, parameters, status, time_ms,
                                spread_ms, runs, local_memory, sequence, seed, tunesmith, in_final)
            VALUES (?, ?, ?, ?, ?, ?, ?, 0.01, 5, 4096, 1, 0, '0.1.0', 0)"""
YARDSTICK = """
import sqlite3, pandas as pd
from pathlib import Path
files = map(sqlite3.connect, Path("in").iterdir())
trials = pd.concat(pd.read_sql("SELECT * FROM trials", file) for file in files)
best = trials.groupby(["device", "version", "size"]).time_ms.transform("min")
trials["slowdown"] = trials.time_ms / best
trials.groupby(["version", "size", "parameters"]).slowdown.mean().groupby(level=[0, 1]).idxmin()
trials.to_sql("trials", sqlite3.connect("yardstick.db"), index=False)
"""


class Contributions:
    """Each device's times are a common landscape, plus its vendor's, plus noise."""

    def __init__(self, kernels: int, trials: int) -> None:
        self._trials = trials
        rows = list(itertools.product(*VALUES.values()))
        self._texts = [canonical_json(dict(zip(VALUES, row, strict=True))) for row in rows]
        self._features = np.log2(np.array(rows) + 1.0)
        spec = {"parameters": VALUES, "sizes": [SIZE], "constraints": ["TILE_M * TILE_N <= m * n"]}
        spec |= {"baseline": dict(zip(VALUES, rows[0], strict=True)), "global": ["m", "n"]}
        self._problems = [
            Problem.model_validate(
                {"id": name, "name": name, "origin": f"{name}.cl"}
                | {"signatures": {name: {"parameters": []}}}
                | {"code": f"kernel void {name}() {{}}", "spec": {"kernel": name, **spec}}
            )
            for name in (f"kernel_{index}" for index in range(kernels))
        ]

    def write(self, folder: Path, number: int) -> None:
        vendor = number % len(VENDORS)
        device = Device(
            type="gpu",
            vendor=VENDORS[vendor],
            architecture=f"generation {number % 40}",
            name=f"device {number}",
            driver="1",
        )
        random = np.random.default_rng(number)
        with write_database(folder / f"{number}.db", RESULTS) as database:
            described = {**device.identity._asdict(), "description": device.model_dump_json()}
            database.table("devices").insert_all([{"device": "gpu", **described}])
            kernels = (
                {"version": each.version, "kernel": each.name, "problem": each.model_dump_json()}
                for each in self._problems
            )
            database.table("kernels").insert_all(kernels)
            for index, problem in enumerate(self._problems):
                shared = [np.random.default_rng([index, n]) for n in (len(VENDORS), vendor)]
                slopes = sum(each.normal(0, 0.1, len(VALUES)) for each in (*shared, random))
                tried = random.choice(len(self._texts), self._trials, replace=False)
                times = np.exp(self._features[tried] @ slopes + random.normal(0, 0.05, len(tried)))
                outcomes = [
                    ("ok", t) if t else ("launch_error", None)
                    for t in times * (random.random(len(tried)) > 0.02)
                ]
                case = ("gpu", problem.name, problem.version, canonical_json(SIZE))
                database.conn.executemany(
                    INSERT,
                    (
                        (*case, self._texts[i], *each)
                        for i, each in zip(tried, outcomes, strict=True)
                    ),
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=200)
    parser.add_argument("--kernels", type=int, default=50)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--short", action="store_true", help="only the first merge")
    arguments = parser.parse_args()
    contributions = Contributions(arguments.kernels, arguments.trials)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(arguments.devices):
            contributions.write(folder / "in", number)
        (folder / "config.yaml").write_text("imports: [in]\n")
        workflow = (*TUNESMITH, "--cores", "all", "results/defaults.db")
        ours = cost_of(*workflow, folder=folder)
        print(f"import, merge and choose: {ours}")
        with closing(sqlite3.connect(folder / "results" / "defaults.db")) as connection:
            for table in ("devices", "trials", "defaults"):
                [(count,)] = connection.execute(f"SELECT count(*) FROM {table}")
                print(f"  {table}: {count}")
        if arguments.short:
            return
        yardstick = cost_of(sys.executable, "-c", YARDSTICK, folder=folder)
        print(f"yardstick: {yardstick}; ratio {ours.seconds / yardstick.seconds:.2f}")
        contributions.write(folder / "in", arguments.devices)
        print(f"with one more device: {cost_of(*workflow, folder=folder)}")
        print(f"  {(folder / 'results/logs/import_results.log').read_text().split(maxsplit=2)[2]}")


if __name__ == "__main__":
    main()
