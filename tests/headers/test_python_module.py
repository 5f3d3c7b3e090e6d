"""`python/<namespace>.py`, on a real device and without tunesmith."""

import sys

import pytest
from cpp_programs import run
from headers.fleets import PROGRAMS
from headers.launchable import write_launchable


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """One process runs all the scenarios, since starting a driver is slow."""
    folder = write_launchable(tmp_path_factory.mktemp("module")).parent / "python"
    (folder / "tunesmith.py").rename(folder / "tuned.py")
    return run(sys.executable, PROGRAMS / "use_module.py", environment={"PYTHONPATH": str(folder)})


@pytest.mark.parametrize(
    "scenario",
    ["launches", "mistakes", "fallbacks", "rewritten", "spec_kinds", "threads", "stands_alone"],
)
def test_scenario(outcomes, scenario):
    assert f"{scenario} passed" in outcomes
