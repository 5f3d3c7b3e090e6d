"""The processes that a run starts ahead of its jobs, so that their imports overlap Snakemake's.

Jobs find them through environment variables. This module imports in no time.
"""

import atexit
import os
import socket
import subprocess
import sys
from functools import cache
from uuid import uuid4

from tunesmith.snakemake_glue.locations import script_of
from tunesmith.snakemake_glue.step_client import SERVER_VARIABLE

BRIEF_VARIABLE = "TUNESMITH_BRIEF"
_USUAL_STEPS = (
    "extract_kernels",
    "build_corpus",
    "tune_kernels",
    "pick_defaults",
    "write_headers",
    "write_report",
)


def has_spare_cores() -> bool:
    """Work that may prove needless would otherwise hold up the plan and the list of devices."""
    return len(os.sched_getaffinity(0)) > 2


@cache
def start_step_server() -> None:
    name = f"tunesmith-{uuid4().hex}"
    expected = map(script_of, _USUAL_STEPS if has_spare_cores() else ())
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{name}")
        listener.listen()
        words = ["-m", "tunesmith.snakemake_glue.step_server", listener.fileno(), *expected]
        server = subprocess.Popen(
            [sys.executable, "-P", *map(str, words)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # threads would make forking unsafe
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    os.environ[SERVER_VARIABLE] = name
    atexit.register(server.wait)
    atexit.register(server.kill)
