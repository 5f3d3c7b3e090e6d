"""Run whole commands, each with empty driver caches, on a copy of the bundled kernels."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from tunesmith.devices.drivers import driver_environment
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

ROOT = Path(__file__).resolve().parent.parent
TUNING = Path("results/tuning/device/bundled.db")


def run_cold(command: Sequence[object], folder: Path) -> tuple[float, str]:
    """Wall seconds and output. PyOpenCL, PoCL and NVIDIA each get a new, empty cache."""
    with tempfile.TemporaryDirectory() as caches:
        places = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        environment = dict(os.environ) | {name: f"{caches}/{name}" for name in places}
        if vendors := driver_environment().get("OCL_ICD_VENDORS"):
            environment["OCL_ICD_VENDORS"] = vendors
        start = time.perf_counter()
        run = subprocess.run(
            [*map(str, command)], cwd=folder, env=environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    if run.returncode:
        sys.exit(run.stdout + run.stderr)
    return seconds, run.stdout


def tune_cold(
    folder: Path, match: str, sizes: dict[str, dict[str, int]], tune: dict[str, object]
) -> float:
    """Seconds from the command's start, with no results, to the tuning database."""
    for name in sizes:
        for path in (ROOT / "kernels").glob(f"{name}.*"):
            if not (folder / "kernels" / path.name).exists():
                (folder / "kernels").mkdir(parents=True, exist_ok=True)
                shutil.copy(path, folder / "kernels")
    config = {
        "sources": {"bundled": {"path": "kernels"}},
        "devices": {"device": {"match": match}},
        "tune": {**tune, "kernels": {name: {"sizes": [size]} for name, size in sizes.items()}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
    return run_cold([*snakemake, "--cores", "all", TUNING], folder)[0]


def query(folder: Path, sql: str, *arguments: object) -> list[Any]:
    with read_database(folder / TUNING, RESULTS) as database:
        return database.execute(sql, arguments).fetchall()
