"""Time the report on made-up results of any size, and weigh the file.

    python benchmarks/report_scale.py FOLDER [--devices 2] [--kernels 1000] [--trials 40]

`--trials` is per device and kernel. The results and the report stay in FOLDER, and a second run
reuses the results. The yardstick reads every trial into pandas and finds each case's fastest.
"""

import argparse
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from costs import cost_of, cost_of_step
from merge_scale import Contributions

AS_IF_TUNED = """
UPDATE trials SET sequence = (rowid - 1) % {trials} + 1;
INSERT INTO best (device, kernel, version, size, parameters, time_ms, spread_ms,
                  baseline, baseline_ms, baseline_spread_ms)
SELECT device, kernel, version, size, parameters, min(time_ms), 0.02 * min(time_ms),
       '{{}}', avg(time_ms), 0.02 * avg(time_ms)
FROM trials GROUP BY version;
"""
YARDSTICK = """
import sqlite3, pandas as pd
trials = pd.read_sql("SELECT * FROM trials", sqlite3.connect("defaults.db"))
trials.groupby(["device", "version", "size"]).time_ms.min()
"""


def write_results(folder: Path, devices: int, kernels: int, trials: int) -> None:
    contributions = Contributions(kernels, trials)
    for number in range(devices):
        contributions.write(folder / "in", number)
        with closing(sqlite3.connect(folder / "in" / f"{number}.db")) as connection:
            connection.executescript(AS_IF_TUNED.format(trials=trials))
    first, *others = (f"in/{number}.db" for number in range(devices))
    inputs = ("--tuning", first, "--imported", *others, "--aliases", "{}")
    cost_of_step("pick_defaults", *inputs, "--target", "defaults.db", folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--devices", type=int, default=2)
    parser.add_argument("--kernels", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=40)
    given = parser.parse_args()
    folder = given.folder / f"{given.devices}x{given.kernels}x{given.trials}"
    if not (folder / "defaults.db").exists():
        write_results(folder, given.devices, given.kernels, given.trials)
    arguments = ("--defaults", "defaults.db", "--corpora", "--target", "report.html")
    ours = cost_of_step("write_report", *arguments, folder=folder)
    print(f"report: {ours}; its file has {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
    yardstick = cost_of(sys.executable, "-c", YARDSTICK, folder=folder)
    print(f"yardstick: {yardstick}; ratio {ours.seconds / yardstick.seconds:.2f}")


if __name__ == "__main__":
    main()
