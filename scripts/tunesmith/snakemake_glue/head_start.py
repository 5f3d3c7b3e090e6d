"""What a run starts ahead of its jobs, so that it overlaps Snakemake's imports and plan.

Jobs find the servers through environment variables. This module imports in no time.
"""

import atexit
import os
import socket
import subprocess
import sys
from functools import cache
from typing import TYPE_CHECKING
from uuid import uuid4

from tunesmith.cores import usable_cores
from tunesmith.snakemake_glue.locations import script_of
from tunesmith.snakemake_glue.step_client import SERVER_VARIABLE

if TYPE_CHECKING:
    from tunesmith.workers.fork_server import ForkServer

DRIVER_SERVER_VARIABLE = "TUNESMITH_DRIVER_SERVER"
# Threads would make forking unsafe. NumPy starts some on import, and so do pyarrow's allocator and
# numexpr, which pandas imports wherever they are installed. A job gets its own variables.
NO_THREADS = {
    "OPENBLAS_NUM_THREADS": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "NUMEXPR_MAX_THREADS": "1",
}
_USUAL_STEPS = (
    "extract_kernels",
    "build_corpus",
    "tune_kernels",
    "pick_defaults",
    "write_headers",
    "write_report",
    "write_rewrites",
)


def has_spare_cores() -> bool:
    """On fewer, work that may prove needless would hold up the plan."""
    return usable_cores() > 2


def start_servers(devices_are_here: bool) -> None:
    start_step_server()
    if devices_are_here and has_spare_cores():
        share_driver_server()


def share_driver_server() -> None:
    """Only with jobs on this machine: a cluster's would inherit the variable too."""
    os.environ[DRIVER_SERVER_VARIABLE] = str(driver_server().folder)


@cache
def driver_server() -> "ForkServer":
    """One for all of a run's jobs, so that they open each device once."""
    from tunesmith.tuning.processes.driver_server import start_driver_server

    server = start_driver_server()
    atexit.register(server.close)
    return server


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
            env=os.environ | NO_THREADS,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    os.environ[SERVER_VARIABLE] = name
    atexit.register(server.wait)
    atexit.register(server.kill)
