"""Measure tuning without specs on real code bases.

    python benchmarks/without_specs.py [clean] [darktable] [--device MATCH] [--folder FOLDER]

`clean` screens every package on a CPU device, and counts the verdicts. `darktable` extracts,
screens and tunes on one device. Packages that FOLDER lacks are downloaded; see codebases.py.
"""

import argparse
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from codebases import CODEBASES, DEFAULT_FOLDER, source_settings
from costs import TUNESMITH

from tunesmith.opencl.discovery import full_name, listed_slots, working_devices
from tunesmith.tuning.screening.judging import NO_INPUT

TARGET = 0.85


def run_workflow(
    work: Path, config: dict[str, object], *targets: str, limit: float | None = None
) -> float:
    """Wall seconds. Each job gives the drivers empty caches of its own."""
    work.mkdir(parents=True, exist_ok=True)
    (work / "config.yaml").write_text(yaml.safe_dump(config))
    command = [*TUNESMITH, "--cores", "all", *targets]
    start = time.perf_counter()
    try:
        run = subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=limit)
        if run.returncode:
            sys.exit(run.stdout + run.stderr)
    except subprocess.TimeoutExpired:  # its jobs die with it, and the journal keeps their work
        print(f"Stopped at the limit of {limit} s.")
    return time.perf_counter() - start


def query(database: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def spelt(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"


def share_clean(names: list[str], folder: Path, work: Path) -> None:
    sources = {name: source_settings(name, folder) | {"tune": False} for name in names}
    targets = {name: f"results/screening/{name}.db" for name in names}
    seconds = run_workflow(work, {"sources": sources}, *targets.values())
    verdicts = {
        name: Counter(
            "no input" if reason == NO_INPUT else verdict
            for verdict, reason in query(work / path, "SELECT verdict, reason FROM verdicts")
        )
        for name, path in targets.items()
    }
    print(f"{'':<10} kernels     clean +no input  +insens.  the others")
    for name, counts in (verdicts | {"all": sum(verdicts.values(), Counter[str]())}).items():
        total, clean = counts.total(), counts.pop("clean", 0)
        sound = clean + counts["no input"]
        faultless = sound + counts["input_insensitive"]
        shares = " ".join(f"{each / total:>9.1%}" for each in (clean, sound, faultless))
        print(f"{name:<10} {total:>7} {shares}  {spelt(counts)}")
    print("clean: it passes every check. +no input: or it takes only an output, and fills it.")
    print("+insens.: or it passes every check but that its output follows its input.")
    print(f"The target is {TARGET:.0%} of all. Extraction and screening took {seconds:.0f} s.")


def darktable(match: str, mode: str, limit: float | None, folder: Path, work: Path) -> None:
    config: dict[str, object] = {
        "sources": {"darktable": source_settings("darktable", folder)},
        "devices": {"device": {"match": match}},
        "tune": {"work_groups": mode},
    }
    verdicts = "results/screening/darktable.db"
    screening = run_workflow(work, config, verdicts)
    print(f"extracted and screened in {screening:.0f} s", flush=True)
    target = "results/tuning/device/darktable.db"
    tuning, results = run_workflow(work, config, target, limit=limit), work / target
    if not results.exists():  # export what the journal has, and measure only the first kernel
        [(first,)] = query(work / verdicts, "SELECT kernel FROM verdicts LIMIT 1")
        run_workflow(work, config | {"only": [first]}, target)
    [(device,)] = query(results, "SELECT name FROM devices")
    screened = Counter(each for (each,) in query(work / verdicts, "SELECT verdict FROM verdicts"))
    skipped = Counter(each for (each,) in query(results, "SELECT verdict FROM skipped"))
    rows = query(results, "SELECT baseline_ms / time_ms, baseline_ms, kernel FROM best ORDER BY 1")
    print(f"darktable on {device}, {mode}:")
    print(f"  extracted {screened.total()}, ran clean {screened['clean']}, tuned {len(rows)}")
    print(f"  not tuned: {spelt(skipped)}")
    print(f"  wall time {screening + tuning:.0f} s, of which {tuning:.0f} s to tune")
    if len(rows) < 2:
        return
    gains = [row[0] for row in rows]
    deciles = statistics.quantiles(gains, n=10, method="inclusive")
    print(
        f"  the driver's choice takes {statistics.median(row[1] for row in rows):.3g} ms (median)"
    )
    print(
        f"  speed-up over it: min {gains[0]:.2f}, median {deciles[4]:.2f}, 90th percentile"
        f" {deciles[8]:.2f}, max {gains[-1]:.2f}, geometric mean"
        f" {statistics.geometric_mean(gains):.2f}"
    )
    counts = (f"{sum(gain >= least for gain in gains)} by {least}x" for least in (1.05, 1.2, 2))
    print(f"  faster, at least: {', '.join(counts)}")
    print(f"  most: {', '.join(f'{name} {gain:.2f}' for gain, _, name in rows[:-6:-1])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="clean, darktable; absent: both")
    parser.add_argument("--device", help="part of a device's name; absent: the first CPU device")
    parser.add_argument("--mode", default="normal", choices=["rapid", "normal", "exhaustive"])
    parser.add_argument("--packages", nargs="+", default=[*CODEBASES], choices=[*CODEBASES])
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="of unpacked packages")
    parser.add_argument("--keep", type=Path, help="work here; a second run is then not cold")
    parser.add_argument("--limit", type=float, help="stop tuning after these seconds, and report")
    asked = parser.parse_args()
    parts, folder = asked.parts or ["clean", "darktable"], asked.folder.resolve()
    if unknown := {*parts} - {"clean", "darktable"}:
        parser.error(f"there is no part {', '.join(unknown)}")
    with TemporaryDirectory() as scratch:
        work = asked.keep or Path(scratch)
        if "clean" in parts:
            share_clean(asked.packages, folder, work / "clean")
        if "darktable" in parts:
            cpus = [slot for slot in listed_slots() if slot.device.type == "cpu"]
            match = asked.device or full_name(working_devices(cpus)[0])
            darktable(match, asked.mode, asked.limit, folder, work / "darktable")


if __name__ == "__main__":
    main()
