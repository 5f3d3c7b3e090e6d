"""The memory of a whole run, with all its workers, as its trials pile up."""

import argparse
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml
from costs import TUNESMITH

KERNEL = """
kernel void scale(global const float* x, global float* y, int unused) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)] + 0 * BUILT;
}
"""
SPEC = {
    "kernel": "scale",
    "parameters": {"BUILT": [*range(100)], "PASSED": [*range(1000)]},
    "sizes": [{"n": 4096}],
    "global": "n",
    "local": 64,
    "arguments": {"x": {"count": "n"}, "y": {"count": "n"}, "unused": {"value": "PASSED"}},
}


def megabytes(run: psutil.Process) -> float:
    total = 0
    for process in (run, *run.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("--trials", type=int, default=10_000)
    asked = parser.parse_args()
    config = {
        "sources": {"mine": {"path": "scale.cl"}},
        "devices": {"device": {"match": asked.match}},
        "tune": {"evaluations": asked.trials, "seconds": 3600},
    }
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "scale.cl").write_text(KERNEL)
        (folder / "scale.tune.yaml").write_text(yaml.safe_dump(SPEC))
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        command = [*TUNESMITH, "results/tuning/device/mine.db", "--cores", "all", "--quiet", "all"]
        peaks: dict[int, float] = {}
        with subprocess.Popen(command, cwd=folder) as run:
            process = psutil.Process(run.pid)
            while run.poll() is None:
                journals = folder.glob("results/journal/*/*/*.jsonl")
                trials = sum(path.read_bytes().count(b'"record": "Trial"') for path in journals)
                tenth = min(10, 1 + 10 * trials // asked.trials)
                peaks[tenth] = max(peaks.get(tenth, 0), megabytes(process))
                time.sleep(0.5)
    for tenth, peak in peaks.items():
        print(f"up to trial {asked.trials * tenth // 10}: {peak:.0f} MB")
    raise SystemExit(run.returncode)


if __name__ == "__main__":
    main()
