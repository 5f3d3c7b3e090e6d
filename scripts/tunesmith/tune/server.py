"""The process that workers are forked from. It imports what they need, and loads no driver."""

import multiprocessing
import os
from multiprocessing import forkserver

from tunesmith.devices.drivers import driver_environment

PROCESSES = multiprocessing.get_context("forkserver")


def start_server() -> None:
    """Returns at once, so the caller's own imports run beside the server's."""
    environment = driver_environment()
    os.environ.clear()
    os.environ.update(environment)
    PROCESSES.set_forkserver_preload(["tunesmith.tune.device.services"])
    forkserver.ensure_running()
