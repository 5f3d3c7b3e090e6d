"""Rewritten kernels give the same bits under Oclgrind, with no race and no stray access."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tunesmith.opencl.drivers import simulator_environment
from tunesmith.specs.rewriting import ITEMS, NEUTRAL, REGROUP, RELAXED


@pytest.mark.parametrize("seeds", [(0, 19), pytest.param((20, 99), marks=pytest.mark.slow)])
def test_rewriting_keeps_the_meaning(seeds):
    if not (simulator := simulator_environment()):
        pytest.skip("Oclgrind is not installed")
    checks = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_NUM_THREADS": "1", "PYOPENCL_NO_CACHE": "1"}
    checks["OCLGRIND_BUILD_OPTIONS"] = "-cl-opt-disable"  # it miscomputes some optimised code
    run = subprocess.run(
        [sys.executable, "-W", "ignore", "-m", "rewrites.compare_random_kernels", *map(str, seeds)],
        cwd=Path(__file__).parents[1],
        env=os.environ | simulator | checks,
        capture_output=True,
        text=True,
    )
    assert re.sub(r"\d+ warnings? generated.\n", "", run.stderr) == ""
    found = json.loads(run.stdout)
    assert found["platform"] == "Oclgrind"
    assert found["differing"] == []
    assert NEUTRAL.keys() - found["used"].keys() == {ITEMS[2], RELAXED, REGROUP}
