import os
from pathlib import Path

import pytest
from running.measuring import Device

from tunesmith.tuning.processes.driver_server import start_driver_server


@pytest.fixture(scope="session")
def server():
    """Its workers can import these tests' own functions."""
    tests = Path(__file__).parent.parent
    folders = [str(tests), *filter(None, [os.environ.get("PYTHONPATH")])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(folders))
        started = start_driver_server()
    with started:
        yield started


@pytest.fixture(scope="session")
def device(server):
    return Device(server)
