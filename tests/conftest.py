import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _snakemake(folder, *arguments, ok=True):
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "2"]
    run = subprocess.run(
        [*command, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert (run.returncode == 0) == ok, run.stdout
    assert "Traceback" not in run.stdout, run.stdout
    return run.stdout


@pytest.fixture(scope="session")
def snakemake():
    """Runs the real workflow in a folder and returns what it printed."""
    return _snakemake
