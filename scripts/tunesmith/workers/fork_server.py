"""The process that workers are forked from. It imports what they need, and loads no driver."""

import multiprocessing
import os
from multiprocessing import forkserver

from tunesmith.opencl.drivers import driver_environment

PROCESSES = multiprocessing.get_context("forkserver")

# Compilers make millions of small allocations. Keeping freed memory at hand, in huge pages, takes a
# tenth off a build. Only a process that starts with these reads them, and only on glibc.
_ALLOCATOR = {
    "tcache_count": 2000,
    "mmap_threshold": 1 << 25,
    "top_pad": 1 << 26,
    "trim_threshold": 1 << 28,
    "hugetlb": 1,
}


def start_server() -> None:
    """Returns at once, so the caller's own imports run beside the server's."""
    environment = driver_environment()
    tunables = (f"glibc.malloc.{name}={value}" for name, value in _ALLOCATOR.items())
    environment.setdefault("GLIBC_TUNABLES", ":".join(tunables))
    os.environ.clear()
    os.environ.update(environment)
    PROCESSES.set_forkserver_preload(["tunesmith.tuning.running.services"])
    forkserver.ensure_running()
