import os
import signal

import pytest
from hypothesis import settings
from projects import finish, start_snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Tests disturb each other's timing, and many expect a second run to have nothing to do.
os.environ["TUNESMITH_REMEASURE"] = "0"
# A shell's background job ignores Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def snakemake():
    """Runs the real workflow in a folder and returns what it printed."""
    return lambda folder, *arguments, ok=True: finish(start_snakemake(folder, *arguments), ok)
