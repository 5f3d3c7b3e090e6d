"""Run whole commands, each with empty driver caches, on a copy of the bundled kernels."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from costs import ROOT, TUNESMITH, Cost, cost_of

from tunesmith.opencl.drivers import driver_environment
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

TUNING = Path("results/tuning/device/bundled.db")


def run_cold(command: Sequence[object], folder: Path) -> Cost:
    """PyOpenCL, PoCL and NVIDIA each get a new, empty cache."""
    with tempfile.TemporaryDirectory() as caches:
        places = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        variables = {name: f"{caches}/{name}" for name in places}
        if vendors := driver_environment().get("OCL_ICD_VENDORS"):
            variables["OCL_ICD_VENDORS"] = vendors
        return cost_of(*command, folder=folder, **variables)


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
    return run_cold([*TUNESMITH, "--cores", "all", TUNING], folder).seconds


def query(folder: Path, sql: str, *arguments: object) -> list[Any]:
    with read_database(folder / TUNING, RESULTS) as database:
        return database.execute(sql, arguments).fetchall()
